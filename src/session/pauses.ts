// When Grove was paused, and in which turns it was switched off, so that no later reading of a transcript learns them.
// It is a file of its own, since a pause is also what a user reaches for when the store is broken.
import {
  appendFileSync,
  linkSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { errorCode } from '../base/errors';
import type { SessionEvent } from '../base/events';
import { readText } from '../base/files';
import { type Env, grovHome } from '../base/paths';
import { foldPauses, isInFilter, parsePauses } from './pause-log';

const MAX_BYTES = 128 * 1024;

const logPath = (env: Env) => join(grovHome(env), 'pauses.log');

/** Replaces the log with a shorter one, and loses no line that another process adds meanwhile. */
function shorten(path: string): void {
  // The second name is the lock, and keeps the old file readable once it has been replaced.
  const old = `${path}.old`;
  try {
    linkSync(path, old);
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') throw error;
    // Only a process that was killed holds the lock for this long.
    if (statSync(path).size > 2 * MAX_BYTES) rmSync(old, { force: true });
    return;
  }
  try {
    const text = readFileSync(old, 'utf8');
    const end = text.lastIndexOf('\n') + 1;
    writeFileSync(`${path}.new`, foldPauses(text.slice(0, end)), { mode: 0o600, flush: true });
    renameSync(`${path}.new`, path);
    appendFileSync(path, readFileSync(old, 'utf8').slice(end));
  } finally {
    rmSync(old, { force: true });
  }
}

function appendLine(env: Env, line: string): void {
  const path = logPath(env);
  mkdirSync(grovHome(env), { recursive: true, mode: 0o700 });
  const before = statSync(path, { throwIfNoEntry: false });
  appendFileSync(path, `${line}\n`, { mode: 0o600 });
  const after = statSync(path);
  // The line may have gone to a file that was replaced. A second copy does no harm.
  if (before && before.ino !== after.ino) appendLine(env, line);
  else if (after.size > MAX_BYTES) shorten(path);
}

export const notePause = (env: Env, edge: 'pause' | 'resume', at: number): void => appendLine(env, `${edge} ${at}`);

const encodeTurn = (turn: string) => encodeURIComponent(turn.toWellFormed());

/** Records the turn itself, since `GROV_DISABLE` and a pause written into the config file leave no times in the log. */
export function noteSkipped(env: Env, { type, turn, transcript }: SessionEvent): void {
  if (type === 'prompt' && turn && transcript) appendLine(env, `turn ${encodeTurn(turn)}`);
}

export type IsPaused = (event: Pick<SessionEvent, 'at' | 'turn'>) => boolean;

/**
 * A pause whose end was not noted counts only while Grove is still `paused`. With `isRecent`, the turns asked about are
 * too new to be in the filter, so none is taken for an older one.
 */
export function readPauses(env: Env, paused: boolean, isRecent = false): IsPaused {
  const { spans, turns, older, openSince } = parsePauses(readText(logPath(env)) ?? '');
  if (paused && openSince !== undefined) spans.push({ from: openSince, to: Number.POSITIVE_INFINITY });
  const wasSkipped = (turn: string) => turns.has(turn) || (!isRecent && !!older && isInFilter(older, turn));
  return ({ at, turn }) =>
    spans.some(({ from, to }) => from <= at && at <= to) || (!!turn && wasSkipped(encodeTurn(turn)));
}
