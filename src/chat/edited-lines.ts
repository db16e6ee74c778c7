// Which lines of a file an edit changed or would overwrite. Lines are remembered by hash, never by their text.
import type { Hunk } from '../base/events';

/** As stored in `grove_edits`: a line's number and hash, and for a line that repeats, the hash of the two around it. */
export type LineMark = [line: number, hash: number, neighbours?: number];

const MAX_MARKS = 2000;
const MAX_PLACES = 200;

/** FNV-1a. */
function hashText(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash;
}

const hashNeighbours = (lines: string[], line: number): number => hashText(`${lines[line - 1]}\n${lines[line + 1]}`);

function countEach(lines: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const line of lines) counts.set(line, (counts.get(line) ?? 0) + 1);
  return counts;
}

/** The lines on which `text` begins, from 0. It may begin and end within a line, as an edit's old text may. */
function findStartLines(file: string, text: string): number[] {
  const places: number[] = [];
  let line = 0;
  let newline = file.indexOf('\n');
  for (let at = file.indexOf(text); at >= 0 && places.length < MAX_PLACES; at = file.indexOf(text, at + text.length)) {
    for (; newline >= 0 && newline < at; newline = file.indexOf('\n', newline + 1)) line++;
    places.push(line);
  }
  return places;
}

/** Binary search for the item of the sorted `places` that is closest to `to`. Gives a list of one, or of none. */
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

/**
 * Where a hunk's added or removed lines are in `file`. A line that it both adds and removes has only moved, and is left
 * out.
 */
function locate(file: string, hunk: Hunk, sign: '+' | '-'): number[] {
  const side = hunk.lines.filter((line) => line[0] === ' ' || line[0] === sign);
  const text = side.map((line) => line.slice(1)).join('\n');
  if (!text.trim()) return [];
  const kept = countEach(hunk.lines.filter((line) => line[0] !== ' ' && line[0] !== sign).map((line) => line.slice(1)));
  const offsets = side.flatMap((line, offset) => {
    const copies = kept.get(line.slice(1)) ?? 0;
    if (line[0] === sign) kept.set(line.slice(1), copies - 1);
    return line[0] === sign && copies <= 0 ? offset : [];
  });
  const places = findStartLines(file, text);
  return (hunk.start === undefined ? places : nearest(places, hunk.start - 1)).flatMap((place) =>
    offsets.map((offset) => place + offset),
  );
}

/** `file` is the text after the edit, with Unix line endings. */
export function markChangedLines(file: string, hunks: Hunk[]): LineMark[] {
  const lines = file.split('\n');
  const counts = countEach(lines);
  return hunks
    .flatMap((hunk) => locate(file, hunk, '+'))
    .slice(0, MAX_MARKS)
    .flatMap((line): LineMark[] => {
      const text = lines[line] ?? '';
      if (!text.trim()) return [];
      return [counts.get(text) === 1 ? [line, hashText(text)] : [line, hashText(text), hashNeighbours(lines, line)]];
    });
}

/** A hunk of nothing but new lines from the first on is the file's whole new text. */
const isWholeFile = ({ start, lines }: Hunk): boolean => start === 1 && lines.every((line) => line[0] === '+');

/** Returns a function that tells which marked lines (from 1) the edit would overwrite. `file` is the text before it. */
export function findOverwritten(file: string, hunks: Hunk[] | 'deleted'): (marks: LineMark[]) => number[] {
  const lines = file.split('\n');
  const linesRemovedBy = (hunk: Hunk) => {
    if (!isWholeFile(hunk)) return locate(file, hunk, '-');
    return locate(file, { start: 1, lines: [...lines.map((line) => `-${line}`), ...hunk.lines] }, '-');
  };
  const lost = new Set(hunks === 'deleted' ? lines.keys() : hunks.flatMap(linesRemovedBy));
  // A data file may have one line many thousand times, so a mark is looked up with its neighbours.
  const linesByHash = new Map<number | string, number[]>();
  for (const [line, text] of lines.entries()) {
    const hash = hashText(text);
    for (const key of [hash, `${hash} ${hashNeighbours(lines, line)}`])
      if (!linesByHash.get(key)?.push(line)) linesByHash.set(key, [line]);
  }
  return (marks) =>
    marks
      .flatMap(([line, hash, neighbours]) =>
        nearest(linesByHash.get(neighbours === undefined ? hash : `${hash} ${neighbours}`) ?? [], line),
      )
      .filter((line) => lost.has(line))
      .map((line) => line + 1);
}
