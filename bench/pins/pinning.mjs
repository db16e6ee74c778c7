// Pins lines of real files as a task that wrote them would have, and asks whether the pins hold in another text.
import { loadSource } from '../load-source.mjs';

const modules = ['code-text', 'syntax', 'pin-changes', 'verify'].map((name) => `memory/pins/${name}`);
export const source = loadSource([...modules, 'memory/import/git-diff']);
const { CodeText, syntaxForPath, pinHunks, finishPins, applyEdits, holds } = source;

export const textOf = (path, content) => new CodeText(content.split('\n'), syntaxForPath(path));

/** `file` is what the checkout has when the pins are made: `{ text, isLater }`. */
export function blocksOf(path, hunks, file) {
  const [{ blocks }] = finishPins([{ path, blocks: applyEdits([], pinHunks(path, hunks, file)) }]);
  return JSON.parse(JSON.stringify(blocks));
}

/** The diff that inserts the lines `from` up to `to`, counted from 0. */
export function insertion(lines, from, to) {
  const top = Math.max(0, from - 3);
  const signed = lines.slice(top, to + 3).map((line, at) => (top + at >= from && top + at < to ? '+' : ' ') + line);
  return { start: top + 1, lines: signed };
}

export const allHold = (text, blocks) => blocks.every((block) => holds(text, block));

/** A seeded source of whole numbers below a limit. */
export function chooser(seed = 1) {
  let state = seed;
  return (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
}

/** Counts cases by name, and keeps those that went wrong. */
export function tally() {
  const counts = new Map();
  function count(name, isWrong, where) {
    const entry = counts.get(name) ?? { all: 0, wrong: [] };
    counts.set(name, entry);
    entry.all++;
    if (isWrong) entry.wrong.push(where);
  }
  return { counts, count };
}
