// Which lines of a file an edit changed or would overwrite. Lines are remembered by hash, never by their text.
import type { Hunk } from '../base/events';

/** A line's place and hash, and if the file has more such lines, the hash of its neighbours. */
export type LineMark = [line: number, hash: number, neighbours?: number];

const MAX_MARKS = 2000;
const MAX_PLACES = 200;

/** FNV-1a. */
function hashOf(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash;
}

const neighboursOf = (lines: string[], line: number): number => hashOf(`${lines[line - 1]}\n${lines[line + 1]}`);

function countOf(lines: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const line of lines) counts.set(line, (counts.get(line) ?? 0) + 1);
  return counts;
}

/** The lines on which `text` begins, from 0. It may begin and end within a line, as an edit's old text may. */
function placesOf(file: string, text: string): number[] {
  const places: number[] = [];
  let line = 0;
  let newline = file.indexOf('\n');
  for (let at = file.indexOf(text); at >= 0 && places.length < MAX_PLACES; at = file.indexOf(text, at + text.length)) {
    for (; newline >= 0 && newline < at; newline = file.indexOf('\n', newline + 1)) line++;
    places.push(line);
  }
  return places;
}

/** The one of the rising `places` that is closest to `to`, if there is any. */
function nearest(places: number[], to: number): number[] {
  let low = 0;
  let high = places.length - 1;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (2 * to <= (places[middle] ?? 0) + (places[middle + 1] ?? 0)) high = middle;
    else low = middle + 1;
  }
  return places.slice(low, low + 1);
}

/** Where a hunk's `sign` lines are in `file`, leaving out those that it only moves or repeats on its other side. */
function locate(file: string, hunk: Hunk, sign: '+' | '-'): number[] {
  const side = hunk.lines.filter((line) => line[0] === ' ' || line[0] === sign);
  const text = side.map((line) => line.slice(1)).join('\n');
  if (!text.trim()) return [];
  const kept = countOf(hunk.lines.filter((line) => line[0] !== ' ' && line[0] !== sign).map((line) => line.slice(1)));
  const offsets = side.flatMap((line, offset) => {
    const twins = kept.get(line.slice(1)) ?? 0;
    if (line[0] === sign) kept.set(line.slice(1), twins - 1);
    return line[0] === sign && twins <= 0 ? offset : [];
  });
  const places = placesOf(file, text);
  return (hunk.start === undefined ? places : nearest(places, hunk.start - 1)).flatMap((place) =>
    offsets.map((offset) => place + offset),
  );
}

/** `file` is the text after the edit, with Unix line endings. */
export function markChangedLines(file: string, hunks: Hunk[]): LineMark[] {
  const lines = file.split('\n');
  const counts = countOf(lines);
  return hunks
    .flatMap((hunk) => locate(file, hunk, '+'))
    .slice(0, MAX_MARKS)
    .flatMap((line): LineMark[] => {
      const text = lines[line] ?? '';
      if (!text.trim()) return [];
      return [counts.get(text) === 1 ? [line, hashOf(text)] : [line, hashOf(text), neighboursOf(lines, line)]];
    });
}

/** A hunk of nothing but new lines from the first on is the file's whole new text. */
const isWholeFile = ({ start, lines }: Hunk): boolean => start === 1 && lines.every((line) => line[0] === '+');

/** Gives, for some marks, those of their lines (from 1) that the edit would overwrite. `file` is the text before it. */
export function overwriting(file: string, hunks: Hunk[] | 'deleted'): (marks: LineMark[]) => number[] {
  const lines = file.split('\n');
  const lostTo = (hunk: Hunk) => {
    if (!isWholeFile(hunk)) return locate(file, hunk, '-');
    return locate(file, { start: 1, lines: [...lines.map((line) => `-${line}`), ...hunk.lines] }, '-');
  };
  const lost = new Set(hunks === 'deleted' ? lines.keys() : hunks.flatMap(lostTo));
  // A data file may have one line many thousand times, so a mark is looked up with its neighbours.
  const alike = new Map<number | string, number[]>();
  for (const [line, text] of lines.entries()) {
    const hash = hashOf(text);
    for (const key of [hash, `${hash} ${neighboursOf(lines, line)}`])
      if (!alike.get(key)?.push(line)) alike.set(key, [line]);
  }
  return (marks) =>
    marks
      .flatMap(([line, hash, neighbours]) =>
        nearest(alike.get(neighbours === undefined ? hash : `${hash} ${neighbours}`) ?? [], line),
      )
      .filter((line) => lost.has(line))
      .map((line) => line + 1);
}
