// Shows a model the part of a file that is most like the text it failed to quote.
import { clip } from '../../base/text';
import { foldLine } from './loose-match';

const MAX_COMPARED_LINES = 100;
const MAX_SHOWN_LINES = 24;
const MAX_LINE_LENGTH = 240;
const CONTEXT_LINES = 2;

/** A word's two ends count too, so that a misspelt or renamed word is still found. */
function featuresOf(line: string): Set<string> {
  const words = line.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];
  return new Set([foldLine(line), ...words.flatMap((word) => [word, `${word.slice(0, 3)}-`, `-${word.slice(-3)}`])]);
}

/** Where the quote would start if the most of its rare words were to fall on their lines. */
function findNearest(lines: readonly string[], quoted: readonly string[]): number | undefined {
  const places = new Map<string, { quote: number[]; file: number[] }>();
  for (const [at, line] of quoted.slice(0, MAX_COMPARED_LINES).entries()) {
    for (const feature of featuresOf(line))
      places.set(feature, { quote: [...(places.get(feature)?.quote ?? []), at], file: [] });
  }
  places.delete('');
  for (const [at, line] of lines.entries()) for (const feature of featuresOf(line)) places.get(feature)?.file.push(at);
  const scores = new Map<number, number>();
  for (const { quote, file } of places.values()) {
    for (const at of file.slice(0, 1000))
      for (const offset of quote) scores.set(at - offset, (scores.get(at - offset) ?? 0) + 1 / file.length);
  }
  return [...scores].sort((a, b) => b[1] - a[1])[0]?.[0];
}

/** Numbered as `read` numbers them. Undefined if nothing in the file is like `old`. */
export function nearestLines(lines: readonly string[], old: string): string | undefined {
  const quoted = old.trimEnd().split('\n');
  const start = findNearest(lines, quoted);
  if (start === undefined) return undefined;
  // Of a long quote, the part to show is where it first goes wrong.
  const wrong = quoted.findIndex((line, at) => !foldLine(lines[start + at] ?? '').includes(foldLine(line)));
  const skipped = Math.max(0, Math.min(wrong - MAX_SHOWN_LINES / 4, quoted.length - MAX_SHOWN_LINES / 2));
  const from = Math.max(0, Math.min(start + skipped, lines.length - 1) - CONTEXT_LINES);
  return lines
    .slice(from, Math.min(start + quoted.length + CONTEXT_LINES, from + MAX_SHOWN_LINES))
    .map((line, at) => `${from + at + 1}\t${clip(line, MAX_LINE_LENGTH)}`)
    .join('\n');
}
