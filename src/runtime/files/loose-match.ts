// Finds text that a model quoted with other indentation, trailing spaces or quotation marks than the file's, and writes
// the new text the file's way.
import { diffWordsWithSpace } from 'diff';
import { type IndentPair, indentOf, indentTranslator } from './indentation';
import { alignLines, type Replacement } from './revise';

/** Keeps the text's length, so that offsets hold for both forms. */
const straighten = (text: string) => text.replace(/[‘’‚‛]/g, "'").replace(/[“”„‟]/g, '"');

/** A no-break space, or one of another width, looks like any other to a model. */
export const foldLine = (line: string): string => straighten(line.trim()).replace(/\p{Zs}/gu, ' ');

const trailingSpace = (line: string) => line.slice(line.trimEnd().length);
const isWord = (character = '') => /[\p{L}\p{N}_]/u.test(character);

export interface LooseMatch {
  /** The index of its first line. */
  line: number;
  /** Where it starts in that line. */
  column: number;
  /** The file's text for each line of the quote. */
  pieces: string[];
}

/** The part of `line` that `quoted` stands for. The quote's first line may begin, and its last end, within a line. */
function findPieces(line: string, quoted: string, isFirst: boolean, isLast: boolean): [number, number][] {
  const needle = foldLine(quoted);
  const indent = indentOf(line).length;
  if (!needle && isFirst) return [[line.length, line.length]];
  if (!needle && isLast) return [[0, quoted ? indent : 0]];
  const text = foldLine(line);
  if (text === needle) return [[0, line.length]];
  const found: [number, number][] = [];
  for (let at = needle ? text.indexOf(needle) : -1; at >= 0; at = text.indexOf(needle, at + 1)) {
    const end = at + needle.length;
    const [lead, tail] = [indentOf(quoted), trailingSpace(quoted)];
    const opens = at === 0 || (isFirst && text.endsWith(lead, at) && !(isWord(text[at - 1]) && isWord(needle[0])));
    const closes =
      end === text.length || (isLast && text.startsWith(tail, end) && !(isWord(text[end]) && isWord(needle.at(-1))));
    if (opens && closes)
      found.push([
        at === 0 ? 0 : indent + at - lead.length,
        end === text.length ? line.length : indent + end + tail.length,
      ]);
  }
  return found;
}

export function findLoosely(lines: readonly string[], old: string): LooseMatch[] {
  if (!old.trim()) return [];
  const quoted = old.split('\n');
  const last = quoted.length - 1;
  const [folded, foldedQuote] = [lines.map(foldLine), quoted.map(foldLine)];
  const matches: LooseMatch[] = [];
  // A quote that ends in a line feed reaches to the start of the line after the file's last.
  for (let line = 0; line + last <= lines.length; line++) {
    if (!foldedQuote.every((text, at) => at === 0 || at === last || text === folded[line + at])) continue;
    const [head = '', foot = ''] = [lines[line], lines[line + last]];
    const ends = last === 0 ? [undefined] : findPieces(foot, quoted[last] ?? '', false, true);
    for (const [column, to] of findPieces(head, quoted[0] ?? '', true, last === 0)) {
      for (const end of ends) {
        const rest = end ? [...lines.slice(line + 1, line + last), foot.slice(...end)] : [];
        matches.push({ line, column, pieces: [head.slice(column, to), ...rest] });
      }
    }
  }
  return matches;
}

/** `next` with the file's own quotation marks wherever it repeats `quoted`. All three are trimmed. */
function restoreQuotes(quoted: string, actual: string, next: string): string {
  const parts = quoted === actual ? undefined : diffWordsWithSpace(quoted, next, { timeout: 100 });
  if (!parts) return next;
  let at = 0;
  return parts.reduce((text, { added, removed, value }) => {
    if (added) return text + value;
    at += value.length;
    return removed ? text : text + actual.slice(at - value.length, at);
  }, '');
}

/** Lines that the edit only repeats stay as the file has them. */
export function fitReplacement(lines: readonly string[], match: LooseMatch, old: string, next: string): Replacement {
  const { line, column, pieces } = match;
  const actual = pieces.join('\n');
  const hasCurled = straighten(actual) === actual && straighten(old) !== old;
  const [quoted = [], wanted = []] = [old, next].map((text) => (hasCurled ? straighten(text) : text).split('\n'));
  const hasPadded = quoted.some((text, at) => trailingSpace(text) && !trailingSpace(pieces[at] ?? ''));

  const pairs = quoted.map((text, at): IndentPair | undefined => {
    const showsIndent = (text.trim() || (text && at === quoted.length - 1)) && (at > 0 || column === 0);
    return showsIndent ? { given: indentOf(text), actual: indentOf(pieces[at] ?? '') } : undefined;
  });
  // A quote often begins within or after its first line's indentation, which then says nothing about the other lines.
  const later = pairs.slice(1).filter((pair) => pair !== undefined);
  const [first] = pairs;
  const isBare =
    first?.actual.endsWith(first.given) && later.length > 0 && later.every((pair) => pair.given === pair.actual);
  const unquoted = first && isBare ? first.actual.slice(first.given.length) : '';
  const usable = first && !isBare ? [first, ...later] : later;
  const translate = indentTranslator(usable, isBare ? wanted.slice(1) : wanted, lines);

  const origins = alignLines(quoted.map(foldLine), wanted.map(foldLine));
  const fitted = wanted.map((text, at) => {
    const origin = origins[at] ?? 0;
    const [was = '', piece = ''] = [quoted[origin], pieces[origin]];
    const [isFirst, isLast] = [at === 0, at === wanted.length - 1];
    const isSamePlace = (origin === 0) === isFirst || (column === 0 && !isBare);
    if (text === was && isSamePlace && (text.trim() || (origin === quoted.length - 1) === isLast)) return piece;
    if (!text.trim() && isFirst && isBare) return unquoted + text;
    if (!text.trim()) return isLast && text && pairs.at(-1) ? translate(text, pairs.at(-1)) : '';
    const near = pairs.slice(isBare ? 1 : 0, origin + 1).findLast(Boolean);
    const given = indentOf(text);
    const indent = isFirst && (column > 0 || isBare) ? unquoted + given : translate(given, isFirst ? first : near);
    const body = restoreQuotes(was.trim(), piece.trim(), text.trim());
    return indent + body + (hasPadded ? '' : trailingSpace(text));
  });
  const start = lines.slice(0, line).reduce((sum, text) => sum + text.length + 1, column);
  return { start, end: start + actual.length, text: fitted.join('\n') };
}
