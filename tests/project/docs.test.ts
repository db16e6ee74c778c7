import { existsSync, readdirSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { SETTINGS } from '../../src/base/settings';
import { startProvider } from '../fakes/provider.mjs';
import { readPage as read, runShell, shellBlocks, shown } from '../support/manual.mjs';
import { packageRoot } from '../support/sandbox.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

const PAGES = [
  'README.md',
  'CONTRIBUTING.md',
  'CHANGELOG.md',
  ...readdirSync(join(packageRoot, 'docs')).map((file) => `docs/${file}`),
].filter((file) => file.endsWith('.md'));
const codeIn = (page) => [
  ...shellBlocks(page).flatMap((block) => block.split('\n')),
  ...[...read(page).matchAll(/`([^`\n]+)`/g)].map(([, code]) => code),
];

test("the README's commands work as written", async () => {
  const box = sandbox();
  const provider = await startProvider(() => ({ text: 'It is a shop.' }));
  onTestFinished(provider.close);
  const env = { ANTHROPIC_API_KEY: 'dummy', ANTHROPIC_BASE_URL: provider.url };
  const stdout = await runShell(box.repo('shop'), shown('README.md', 'grov remember'), { env });
  expect(stdout).toMatch(/Remembered as [\s\S]*\[Task: Prices are in cents[\s\S]*It is a shop\.\n$/);
});

test('every command, flag and script in the manual exists', () => {
  const box = sandbox();
  const { scripts } = JSON.parse(read('package.json'));
  const helps = new Map();
  function help(name, verbs) {
    const key = `${name} ${verbs}`;
    if (!helps.has(key)) helps.set(key, box.run(name, [...verbs, '--help']).stdout);
    return helps.get(key);
  }
  const missing = PAGES.flatMap((page) =>
    codeIn(page).flatMap((code) => {
      const script = /npm run ([\w:]+)/.exec(code)?.[1];
      if (script) return script in scripts ? [] : `${page}: ${code}`;
      const [, name, rest] = /^(grov|grpvn|gro) ([^#|&;]*)/.exec(code.replace(/"[^"]*"|'[^']*'/g, '')) ?? [];
      if (!name) return [];
      const verbs = name === 'gro' ? undefined : /(?:^| )([a-z][\w-]*(?: [a-z]+)?)(?: |$)/.exec(rest)?.[1];
      const text = help(name, verbs?.split(' ') ?? []);
      const flags = rest.match(/--[a-z][\w-]*/g) ?? [];
      return text && flags.every((flag) => new RegExp(`${flag}(?![\\w-])`).test(text)) ? [] : `${page}: ${code}`;
    }),
  );
  expect(missing).toEqual([]);
  expect(helps.size).toBeGreaterThan(20);
});

test('every link leads to a file, and to a heading in it', () => {
  const headingAnchors = (file) =>
    [...read(file).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  const broken = PAGES.flatMap((page) =>
    [...read(page).matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)].flatMap(([link, path, anchor]) => {
      const target = path ? join(dirname(page), path) : page;
      return existsSync(join(packageRoot, target)) && (!anchor || headingAnchors(target).includes(anchor))
        ? []
        : `${page}: ${link}`;
    }),
  );
  expect(broken).toEqual([]);
});

test('every setting is on the configuration page', () => {
  expect(Object.keys(SETTINGS).filter((name) => !read('docs/configuration.md').includes(`\`${name}\``))).toEqual([]);
});

test("the hosts page's commands work as written", async () => {
  const box = sandbox();
  box.at('.cursor');
  // Not a client of this machine's, which doctor would start.
  symlinkSync(process.execPath, box.at('bin').path('node'));
  const stdout = await runShell(box, shown('docs/hosts.md', 'grov init codex zed'), { env: { PATH: box.path('bin') } });
  expect(stdout).toMatch(
    /Cursor:\n.*added.*Codex:.*Zed:.*Cursor: already wired.*No problems found.*removed.*Your data is still in/s,
  );
  expect(['.codex', '.config', '.cursor/mcp.json'].filter((path) => existsSync(box.path(path)))).toEqual([]);
});

test("the configuration page's commands work as written", async () => {
  const stdout = await runShell(sandbox(), shown('docs/configuration.md', 'grov config'));
  expect(stdout).toMatch(/ wake = on .*\nwake = off\nwake = on\n$/s);
});

test('the source files that the architecture page names exist', () => {
  const named = codeIn('docs/architecture.md').filter((code) => /^[\w/-]+\.ts$/.test(code));
  const exists = (file) => ['src', 'src/runtime'].some((folder) => existsSync(join(packageRoot, folder, file)));
  expect(named.length).toBeGreaterThan(30);
  expect(named.filter((file) => !exists(file))).toEqual([]);
});
