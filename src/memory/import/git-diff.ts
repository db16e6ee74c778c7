// Parses the diffs that git prints.
import type { FileChange } from '../../base/events';
import { parseHunks } from '../../base/hunks';

const MAX_FILES = 50;
const MAX_DIFF_LINES = 5000;

/** A change of this size is the work of a tool, and teaches nothing. */
export const isBulk = (files: number, lines: number): boolean => files > MAX_FILES || lines > MAX_DIFF_LINES;

const ESCAPES: Readonly<Record<string, string>> = { a: '\x07', b: '\b', t: '\t', n: '\n', v: '\v', f: '\f', r: '\r' };

/** Git quotes paths as C does. With core.quotePath off it escapes only ASCII, so each escape is a whole character. */
export const unquote = (path: string): string =>
  /^".*"$/s.test(path)
    ? path
        .slice(1, -1)
        .replace(/\\([0-7]{3}|.)/gs, (_, code: string) =>
          code.length === 3 ? String.fromCharCode(Number.parseInt(code, 8)) : (ESCAPES[code] ?? code),
        )
    : path;

/** From the lines of one file's diff. */
export function parseFileDiff(lines: readonly string[]): FileChange {
  const firstHunk = lines.findIndex((line) => line.startsWith('@@'));
  const head = firstHunk < 0 ? lines : lines.slice(0, firstHunk);
  const field = (name: string) => head.find((line) => line.startsWith(name))?.slice(name.length);
  // Unless the file was renamed, the header holds its path twice.
  const both = field('diff --git ') ?? '';
  const from = field('rename from ');
  const to = field('rename to ');
  return {
    path: from ? unquote(from) : unquote(both.slice(0, both.length >> 1)).slice(2),
    movedTo: to && unquote(to),
    deleted: field('deleted file') === undefined ? undefined : true,
    hunks: parseHunks(lines),
  };
}

export const parseDiffChanges = (diff: string): FileChange[] =>
  diff ? diff.split(/\n(?=diff --git )/).map((file) => parseFileDiff(file.split('\n'))) : [];
