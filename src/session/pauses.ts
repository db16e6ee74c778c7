// When Grove was paused, and in which turns it was switched off, so that no later reading of a transcript learns them.
// It is a file of its own, since a pause is also what a user reaches for when the store is broken.
import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { SessionEvent } from '../base/events';
import { readText } from '../base/files';
import { type Env, grovHome } from '../base/paths';

const logPath = (env: Env) => join(grovHome(env), 'pauses.log');

function appendLine(env: Env, line: string): void {
  mkdirSync(grovHome(env), { recursive: true, mode: 0o700 });
  appendFileSync(logPath(env), `${line}\n`, { mode: 0o600 });
}

export const notePause = (env: Env, edge: 'pause' | 'resume', at: number): void => appendLine(env, `${edge} ${at}`);

/** Records the turn itself, since `GROV_DISABLE` and a pause written into the config file leave no times in the log. */
export function noteSkipped(env: Env, { type, turn, transcript }: SessionEvent): void {
  if (type === 'prompt' && turn && transcript) appendLine(env, `turn ${encodeURIComponent(turn.toWellFormed())}`);
}

export type IsPaused = (event: Pick<SessionEvent, 'at' | 'turn'>) => boolean;

/** A pause whose end was not noted counts only while Grove is still `paused`. */
export function readPauses(env: Env, paused: boolean): IsPaused {
  const turns = new Set<string>();
  const pauses: { from: number; to: number }[] = [];
  let from: number | undefined;
  for (const [, kind, value = ''] of (readText(logPath(env)) ?? '').matchAll(/^(\w+) (\S+)/gm)) {
    if (kind === 'turn') turns.add(value);
    if (kind === 'resume' && from !== undefined) pauses.push({ from, to: Number(value) });
    if (kind !== 'turn') from = kind === 'pause' ? Number(value) : undefined;
  }
  if (paused && from !== undefined) pauses.push({ from, to: Number.POSITIVE_INFINITY });
  return ({ at, turn = '' }) =>
    pauses.some((pause) => pause.from <= at && at <= pause.to) ||
    (turns.size > 0 && turns.has(encodeURIComponent(turn.toWellFormed())));
}
