// False `changed`: of the commits whose added lines `git blame` still gives to them, those whose pins do not hold.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageRoot } from '../../tests/support/sandbox.mjs';
import { allHold, blocksOf, source, tally, textOf } from './pinning.mjs';

const CACHE = join(packageRoot, 'node_modules/.cache/grove-blame');
const BINARY = /\.(?:png|jpe?g|gif|ico|webp|pdf|mp4|woff2?|ttf|zip|gz)$/;

/** The text files of HEAD, without those that the clone lacks. */
export function headFiles({ git }) {
  const paths = git(['ls-tree', '-r', '-z', '--name-only', 'HEAD']).toString().split('\0');
  return paths.filter((path) => path && source.isPinnable(path) && !BINARY.test(path));
}

/** For each commit, the runs of lines that it still has at HEAD: [its path, first line, count, the path at HEAD]. */
function survivors(clone) {
  const file = join(CACHE, `${clone.git(['rev-parse', 'HEAD']).toString().trim()}.json`);
  if (existsSync(file)) return JSON.parse(readFileSync(file, 'utf8'));
  const runs = {};
  for (const path of headFiles(clone)) {
    const blame = clone.git(['blame', '--incremental', 'HEAD', '--', path]).toString();
    for (const [, commit, first, count, then] of blame.matchAll(/^(\w{40}) (\d+) \d+ (\d+)$.*?^filename (.*?)$/gms)) {
      runs[commit] ??= [];
      runs[commit].push([then, Number(first), Number(count), path]);
    }
  }
  mkdirSync(CACHE, { recursive: true });
  writeFileSync(file, JSON.stringify(runs));
  return runs;
}

function addedLines({ start, lines }) {
  return lines.filter((line) => line[0] !== '-').flatMap((line, at) => (line[0] === '+' ? start + at : []));
}

/**
 * Counts whole commits and single hunks, pinned in the commit's own files (`live`), as `grov import --git` does too, and
 * in those of HEAD (`imported`), as an import does when it finds no earlier version.
 */
export function falseChanged(clone, maxCommits = Number.POSITIVE_INFINITY) {
  const { counts, count } = tally();
  const blamed = survivors(clone);
  const read = (commit, path) => textOf(path, clone.git(['cat-file', 'blob', `${commit}:${path}`]).toString());
  const texts = new Map();
  const atHead = (path) => texts.get(path) ?? texts.set(path, read('HEAD', path)).get(path);
  const commits = clone.git(['rev-list', '--no-merges', 'HEAD']).toString().split('\n');
  for (const commit of commits.filter((hash) => blamed[hash]).slice(0, maxCommits)) {
    const diff = clone.git(['diff-tree', '-p', '-M', '-U3', '--root', '--no-commit-id', commit]).toString();
    const changes = source.parseDiffChanges(diff).filter(({ path }) => source.isPinnable(path));
    if (source.isBulk(changes.length, diff.split('\n').length)) continue;
    const fails = { live: false, imported: false };
    let isIntact = true;
    for (const { path: from, movedTo: path = from, hunks } of changes) {
      const runs = blamed[commit].filter(([then]) => then === path);
      const survives = (line) => runs.some(([, first, length]) => line >= first && line < first + length);
      const intact = hunks.filter((hunk) => addedLines(hunk).every(survives));
      isIntact &&= intact.length === hunks.length;
      const now = runs[0]?.[3];
      if (!now || intact.length === 0) continue;
      const files = {
        live: { text: read(commit, path) },
        imported: { text: now === path ? atHead(now) : undefined, isLater: true },
      };
      for (const [mode, file] of Object.entries(files)) {
        for (const hunk of intact) {
          const isWrong = !allHold(atHead(now), blocksOf(path, [hunk], file));
          count(`hunks, ${mode}`, isWrong, { commit, path, now, hunk });
          fails[mode] ||= isWrong;
        }
      }
    }
    for (const mode of isIntact ? Object.keys(fails) : []) count(`commits, ${mode}`, fails[mode], { commit });
  }
  return counts;
}
