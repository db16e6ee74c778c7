// Works out a file's new lines, and which old line each of them comes from.
import { diffArrays } from 'diff';
import { splitLines } from '../../base/hunks';
import { plainText, type Revision, type TextFile, withoutBom } from './text-file';

const DIFF_TIMEOUT_MS = 1000;

/** New text for a stretch of a file's `plainText`. */
export interface Replacement {
  start: number;
  end: number;
  text: string;
}

export const countNewlines = (text: string): number => text.split('\n').length - 1;

/** For each line of `after`, the line of `before` that it is, replaces or follows. */
export function alignLines(before: string[], after: string[]): number[] {
  const changes = diffArrays(before, after, { timeout: DIFF_TIMEOUT_MS });
  if (!changes) {
    const places = new Map(before.map((line, at) => [line, at]));
    return after.map((line, at) => places.get(line) ?? Math.min(at, before.length - 1));
  }
  const origins: number[] = [];
  let next = 0;
  let replaced = 0;
  for (const { added, removed, count } of changes) {
    for (let at = 0; at < count && !removed; at++)
      origins.push(added ? Math.max(0, Math.min(next - replaced + at, next - 1)) : next + at);
    if (!added) next += count;
    replaced = removed ? count : 0;
  }
  return origins;
}

/** `content` in place of all of the file's text. */
export function reviseWhole(file: TextFile, content: string): Revision {
  const lines = splitLines(withoutBom(file, content));
  const isUniform = file.legacy.size === 0 && new Set(file.endings.filter(Boolean)).size <= 1;
  return {
    lines,
    origins: isUniform ? lines.map(() => 0) : alignLines(file.lines, lines),
    endsInNewline: file.endings.at(-1) !== '' || lines.at(-1) === '',
  };
}

/** The replacements are in order, and do not overlap. */
export function reviseParts(file: TextFile, replacements: readonly Replacement[]): Revision {
  const before = plainText(file);
  const origins: number[] = [];
  let after = '';
  let done = 0;
  let line = 0;
  const keepUpTo = (end: number) => {
    const kept = before.slice(done, end);
    for (let left = countNewlines(kept); left > 0; left--) origins.push(line++);
    after += kept;
  };
  for (const { start, end, text } of replacements) {
    keepUpTo(start);
    // Only whole lines are aligned: what follows the last line feed belongs to the next line that is kept.
    const [old = [], next = []] = [before.slice(start, end), text].map((part) => part.split('\n').slice(0, -1));
    for (const origin of alignLines(old, next)) origins.push(line + origin);
    line += old.length;
    after += text;
    done = end;
  }
  keepUpTo(before.length);
  // `plainText` may have added the last line feed.
  if (file.endings.at(-1) === '') after = after.replace(/\n$/, '');
  const endsInNewline = after.endsWith('\n');
  const lines = after ? after.split('\n').slice(0, endsInNewline ? -1 : undefined) : [];
  return { lines, origins: lines.map((_, at) => origins[at] ?? file.lines.length - 1), endsInNewline };
}
