// Edits that a host reports only as "this text became that", which may begin and end within a line.
import { statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { FileChange, Hunk } from '../../base/events';
import { readText } from '../../base/files';
import { hunkBetween } from '../../base/hunks';

export interface Replacement {
  from: string;
  to: string;
}

const MAX_FILE_BYTES = 1024 * 1024;

const withLf = (text: string): string => text.replaceAll('\r\n', '\n');

/** These show what is about to change, but cannot be pinned, since a pin needs whole lines. */
export const askedHunks = (edits: readonly Replacement[]): Hunk[] => edits.map(({ from, to }) => hunkBetween(from, to));

/** The whole lines come from the file as it is now. An edit whose new text is not there exactly once gives none. */
export function changeMade(cwd: string, path: string, edits: readonly Replacement[]): FileChange {
  const stats = statSync(resolve(cwd, path), { throwIfNoEntry: false });
  const now = withLf((stats?.isFile() && stats.size <= MAX_FILE_BYTES && readText(resolve(cwd, path))) || '');
  const hunks = edits.flatMap(({ from, to }) => {
    const [before, after, ...more] = to ? now.split(withLf(to), 3) : [];
    return after === undefined || more.length > 0 ? [] : hunkBetween(before + withLf(from) + after, now, 1);
  });
  return { path, hunks, asked: hunks.length < edits.length ? askedHunks(edits) : undefined };
}
