// False `changed` after a formatter's run: stretches of real files are pinned, and the files are then formatted in
// another style than their own.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { allHold, blocksOf, chooser, insertion, tally, textOf } from './pinning.mjs';

const SCRIPTS = /\.[cm]?[jt]sx?$/;
const biome = (...options) => ['biome', 'format', '--write', '--vcs-enabled=false', ...options];
const prettier = (...options) => ['prettier', '--write', '--no-config', ...options];

/** Each is looked for on the PATH, and is given the files as its last arguments. */
export const FORMATTERS = [
  ['prettier', SCRIPTS, prettier()],
  [
    'prettier, 120 wide, no semicolons',
    SCRIPTS,
    prettier('--print-width=120', '--no-semi', '--single-quote', '--use-tabs'),
  ],
  ['prettier on CSS, JSON and YAML', /\.(?:s?css|json|ya?ml)$/, prettier('--tab-width=4', '--single-quote')],
  ['prettier on Markdown', /\.md$/, prettier()],
  ['biome', SCRIPTS, biome('--line-width=100')],
  ['gofmt', /\.go$/, ['gofmt', '-w']],
  ['rustfmt', /\.rs$/, ['rustfmt', '--edition=2021', '--config=max_width=80,hard_tabs=true']],
  ['shfmt', /\.sh$/, ['shfmt', '-w', '-ci', '-sr']],
  ['black', /\.py$/, ['black', '-q', '--fast']],
  ['ruff', /\.py$/, ['ruff', 'format', '--isolated', '--line-length=120', '--config=format.quote-style="single"']],
  [
    'clang-format',
    /\.(?:[ch]|cc|cpp|java)$/,
    ['clang-format', '-i', '--style={BasedOnStyle: LLVM, ReflowComments: false}'],
  ],
];

const STRETCHES_A_FILE = 6;
const MAX_STRETCH = 8;

/** The files as the formatter leaves them. Undefined if it is not installed. */
export function format([program, ...options], files) {
  const folder = mkdtempSync(join(tmpdir(), 'grove-format-'));
  const names = files.map(({ path }, at) => `f${at}-${basename(path)}`);
  for (const [at, name] of names.entries()) writeFileSync(join(folder, name), files[at].content);
  const { error } = spawnSync(program, [...options, ...names], {
    cwd: folder,
    env: { PATH: process.env.PATH, HOME: folder },
  });
  const formatted = names.map((name) => readFileSync(join(folder, name), 'utf8'));
  rmSync(folder, { recursive: true });
  return error ? undefined : formatted;
}

/** `files` are `{ path, content }`. Only those that a formatter changes count. */
export function falseChangedByFormatters(files, maxFiles, run = format) {
  const { counts, count } = tally();
  for (const [name, pattern, command] of FORMATTERS) {
    const fitting = files.filter(({ path }) => pattern.test(path));
    const chosen = fitting.filter((_, at) => at % Math.ceil(fitting.length / maxFiles) === 0);
    const formatted = (chosen.length > 0 && run(command, chosen)) || [];
    const choose = chooser();
    for (const [at, after] of formatted.entries()) {
      const { path, content } = chosen[at];
      if (after === content) continue;
      const [text, now] = [textOf(path, content), textOf(path, after)];
      for (let round = 0; round < STRETCHES_A_FILE; round++) {
        const from = choose(text.lines.length);
        const hunk = insertion(text.lines, from, from + 1 + choose(MAX_STRETCH));
        const blocks = blocksOf(path, [hunk], { text });
        if (blocks.length > 0) count(name, !allHold(now, blocks), { path, hunk, content, after });
      }
    }
  }
  return counts;
}
