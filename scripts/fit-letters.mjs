// Writes src/base/secrets/letters.json: how many bits each letter of a word costs, given the two before it. The words
// are those of the dependencies' docs and type declarations, and of zod's messages in some fifty languages.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from './npm.mjs';

/** `_` stands before and after a word. */
const LETTERS = [...'_abcdefghijklmnopqrstuvwxyz'];
/** How many sightings a shorter context counts for, against those of a longer one. */
const SMOOTHING = 12;

const frequencies = new Map();
for (const file of readdirSync(join(root, 'node_modules'), { recursive: true, withFileTypes: true })) {
  const path = join(file.parentPath, file.name);
  if (!file.isFile() || !/\.md$|\.d\.ts$|zod.v4.locales.*\.js$/.test(path)) continue;
  // Hashes and base64 would teach it that anything is a word.
  const text = readFileSync(path, 'utf8')
    .normalize('NFD')
    .replace(/\p{M}/gu, '')
    .replace(/[\w+/=-]+/g, (run) => (run.length > 6 && /\d/.test(run) ? '' : run));
  for (const [word] of text.matchAll(/[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])/g))
    frequencies.set(word.toLowerCase(), (frequencies.get(word.toLowerCase()) ?? 0) + 1);
}

const counts = new Map();
const count = (key) => counts.get(key) ?? 0;
for (const [word, frequency] of frequencies) {
  const padded = `__${word}_`;
  for (let at = 2; at < padded.length; at++)
    for (const context of [padded.slice(at - 2, at), padded[at - 1], ''])
      for (const key of [`${context}>`, `${context}>${padded[at]}`])
        counts.set(key, count(key) + Math.log2(1 + frequency));
}

function probability(context, letter) {
  const shorter = context ? probability(context.slice(1), letter) : 1 / LETTERS.length;
  return (count(`${context}>${letter}`) + SMOOTHING * shorter) / (count(`${context}>`) + SMOOTHING);
}

/** In half bits, as a letter from `a` for 0. */
const cost = (context, letter) => LETTERS[1 + Math.min(25, Math.round(-2 * Math.log2(probability(context, letter))))];
const rows = LETTERS.map((first) =>
  LETTERS.flatMap((second) => LETTERS.map((letter) => cost(first + second, letter))).join(''),
);
writeFileSync(join(root, 'src/base/secrets/letters.json'), `${JSON.stringify(rows, null, 2)}\n`);
console.log(`Fitted on ${frequencies.size} words.`);
