// Moves a session's events from the spool into the store: in order, and each exactly once.
//
// An entry's name is saved in the transaction that makes its writes, and its file is removed afterwards. So a process
// that finds the file of one that was killed in between, or that races with it, knows to skip the writes.
import { existsSync } from 'node:fs';
import { logFault } from '../../base/fault-log';
import { isLocked, isStoreError } from '../../base/store-error';
import { readMark, saveMark } from '../../memory/import/marks';
import { CONFIRM_PROMPT } from '../drift/confirm-prompt';
import { AMEND_GOAL, APPLY_PROMPT, CHANGE_GOAL, REMEMBER_ANSWER, REWIND_GOAL } from '../drift/goal';
import { WATCH_ACTIONS } from '../drift/steps';
import { MARK_PRIVATE } from '../gate';
import { LOG_BRIEFING } from '../memory/brief';
import { LOG_STEP } from '../memory/capture';
import { TOUCH_SESSION } from '../track-session';
import { listSpool, readEntry, removeEntry, type SpoolEntry, type SpoolFile, spoolPath } from './files';
import { withRealProjects } from './stand-in';
import type { SpoolableWrite, WriteContext } from './write';

const WRITES: readonly SpoolableWrite<never>[] = [
  TOUCH_SESSION,
  MARK_PRIVATE,
  LOG_STEP,
  LOG_BRIEFING,
  AMEND_GOAL,
  APPLY_PROMPT,
  CONFIRM_PROMPT,
  CHANGE_GOAL,
  REWIND_GOAL,
  REMEMBER_ANSWER,
  WATCH_ACTIONS,
];

const MARK = 'spool';

/** So that a long backlog does not delay one hook. The next one, or the worker, goes on. */
const MAX_ENTRIES_IN_HOOK = 50;

function applyWrites(context: WriteContext, { event, writes }: SpoolEntry): void {
  for (const { name, data } of writes) {
    // As when live, a write that fails for a reason of its own costs no other.
    try {
      const write = WRITES.find((known) => known.name === name);
      if (!write) throw new Error(`This version of Grove cannot replay "${name}".`);
      write.apply(context, event, withRealProjects(context.grove.db, { data }).data as never);
    } catch (error) {
      if (isStoreError(error)) throw error;
      logFault(context.grove.env, 'spool', error);
    }
  }
}

/** Makes an entry's writes unless they are made already. The file of a `turn` stays until the turn is captured. */
export function replayWrites(context: WriteContext, file: SpoolFile): void {
  const { db, env } = context.grove;
  const isWaiting = (name: string) => existsSync(spoolPath(env, name));
  const entry = readEntry(env, file);
  db.write(() => {
    const done = readMark(db, MARK)?.split(' ') ?? [];
    if (done.includes(file.name) || !isWaiting(file.name)) return;
    if (entry) applyWrites(context, entry);
    else logFault(env, 'spool', 'A damaged event was left out.');
    saveMark(db, MARK, [...done.filter(isWaiting), file.name].join(' '));
  });
  if (file.kind !== 'turn') removeEntry(env, file);
}

/**
 * As much of a session's replay as a hook has time for, which is never a capture. Returns whether nothing is left.
 * `files` are the session's.
 */
export function replayInHook(context: WriteContext, files: readonly SpoolFile[], lockTimeoutMs: number): boolean {
  try {
    for (const [index, file] of files.entries()) {
      if (file.kind === 'turn' || index === MAX_ENTRIES_IN_HOOK) return false;
      context.grove.db.withLockTimeout(index === 0 ? lockTimeoutMs : 0, () => replayWrites(context, file));
    }
    return true;
  } catch (error) {
    if (!isLocked(error)) logFault(context.grove.env, 'spool', error);
    return false;
  }
}

const FIRST_RETRY_MS = 10;
const MAX_RETRY_MS = 1000;

/** For a process that lives on: tries again until the entry `name` is stored, or a later event has taken over. */
export function keepReplaying({ grove, settings }: WriteContext, tag: string, name: string): void {
  const retry = (delay: number): unknown =>
    setTimeout(() => {
      try {
        const files = grove.isOpen ? listSpool(grove.env, tag) : [];
        if (files.at(-1)?.name === name && !replayInHook({ grove, settings }, files, 0))
          retry(Math.min(2 * delay, MAX_RETRY_MS));
      } catch {
        // The session's next event meets the same fault, and reports it.
      }
    }, delay).unref();
  retry(FIRST_RETRY_MS);
}
