// Seeded words, code and git history.
import { spawnSync } from 'node:child_process';
import { seededRandom } from './recall/data.mjs';

export const word = (n) =>
  [...(n + 400).toString(20)].map((digit) => `${'bcdfghjklmnpqrstvwxz'[Number.parseInt(digit, 20)]}o`).join('');

export function createLanguage(seed) {
  const { next: random } = seededRandom(seed);
  /** From 0 to `count`, the low ones far more often, as with the words of a language. */
  const skewed = (count) => Math.floor((count + 1) ** random()) - 1;
  return { random, skewed, words: (count) => Array.from({ length: count }, () => word(skewed(30_000))).join(' ') };
}

export const sourcePath = (n) => `src/${word(n % 40)}/${word(n)}.js`;

const TERMS = 'cache token retry parser queue invoice session router schema worker upload locale ledger'.split(' ');

export const phrase = (seed, count) =>
  Array.from(
    { length: count },
    (_, n) => TERMS[(seed * 7 + n * ((seed % 5) + 1)) % TERMS.length] + ((seed * n) % 97),
  ).join(' ');

export const sourceFile = (seed, lines) =>
  Array.from(
    { length: lines },
    (_, n) => `  const ${phrase(seed + n, 1)}_${n} = compute(${phrase(seed + n + 1, 2).replace(' ', ', ')});\n`,
  ).join('');

/** Makes `repo` a checkout of these commits, each `{ seconds, message, files }` with `files` as pairs of path and text. */
export function writeHistory(repo, commits) {
  const data = (text) => `data ${Buffer.byteLength(text)}\n${text}\n`;
  const change = ([path, text]) => `M 100644 inline ${path}\n${data(text)}`;
  const commit = ({ seconds, message, files }) =>
    `commit refs/heads/main\ncommitter dev <dev@example.com> ${seconds} +0000\n${data(message)}${files.map(change).join('')}`;
  repo.git('init', '-q');
  spawnSync('git', ['fast-import', '--quiet'], { cwd: repo.dir, env: repo.env, input: commits.map(commit).join('') });
  repo.git('reset', '-q', '--hard');
}
