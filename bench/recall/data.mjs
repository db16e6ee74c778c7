// The recall benchmark's data: per repository, NAME.memories.jsonl and NAME.queries.jsonl. docs/recall.md has the
// format.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { packageRoot } from '../../tests/support/sandbox.mjs';

export const dataFolder = resolve(process.env.GROVE_RECALL_DATA ?? join(packageRoot, '../shared/recall'));

const readLines = (file) =>
  readFileSync(join(dataFolder, file), 'utf8')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

export function readRepositories() {
  const names = existsSync(dataFolder)
    ? readdirSync(dataFolder).flatMap((file) => file.match(/.*(?=\.memories\.jsonl$)/) ?? [])
    : [];
  if (names.length < 3)
    throw new Error(
      `No recall data for three or more repositories in ${dataFolder}. Set GROVE_RECALL_DATA; see docs/recall.md.`,
    );
  return names.map((name) => ({
    name,
    memories: readLines(`${name}.memories.jsonl`),
    queries: readLines(`${name}.queries.jsonl`),
  }));
}

export function seededRandom(seed) {
  let state = seed;
  const next = () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return state / 2 ** 32;
  };
  const pick = (items) => items[Math.floor(next() * items.length)];
  return { next, pick, some: (items, count) => Array.from({ length: count }, () => pick(items)) };
}

/**
 * Made-up searches for one known memory of any age: about half the words of a short stretch of it, and one of
 * another's. The real queries all follow up recent work, and a ranking fitted to them alone would bury an old memory
 * that is asked for.
 */
export function lookups({ memories }, count, random) {
  const longWords = ({ title, text }) => `${title} ${text}`.match(/[A-Za-z]\w{3,}/g) ?? [];
  const wordy = memories.filter((memory) => longWords(memory).length >= 15);
  return random.some(wordy, count).map((memory) => {
    const from = Math.floor(random.next() * (longWords(memory).length - 9));
    const kept = longWords(memory)
      .slice(from, from + 10)
      .filter((_, at) => at === 0 || random.next() < 0.5);
    return { text: [...kept, random.pick(longWords(random.pick(wordy)))].join(' '), gold: [memory.id] };
  });
}

export const mean = (values) => values.reduce((sum, value) => sum + Number(value), 0) / values.length;

/** The share of the gold in the first ten, and the reciprocal rank of the first. */
export const recallAt10 = (ids, gold) => mean(gold.map((id) => ids.slice(0, 10).includes(id)));
export const reciprocalRank = (ids, gold) => 1 / (ids.findIndex((id) => gold.includes(id)) + 1 || Infinity);

/** A memory of the data as a record for `grov import`. */
export const toRecord = ({ id, time, title, text, files }) => ({
  id,
  task: title,
  reasoning_trace: text ? [text] : [],
  files_touched: files,
  created_at: new Date(time * 1000).toISOString(),
});

export const jsonLines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join('');
