// Removing things from the store, across the domains that hold them.
import { withPauses } from '../base/in-steps';
import { expireQueues } from '../base/job-queue';
import { eraseTaskFromDrift, expireDrift } from '../drift/drift-store';
import { openTasks } from '../memory/capture/open-tasks';
import { everyRequest, expireRecords, forgetMemory } from '../memory/forget';
import type { Memory } from '../memory/memory';
import { totalOldestDay } from '../models/ledger';
import { markScrubDue } from '../sync/scrub';
import { expireEndpoints } from './endpoints';
import type { Grove } from './grove';
import { eraseGoal, expireSessions, findSession, isOpenSince } from './live-sessions';
import { expireProxyRecords } from './proxy/records';

const DAY_MS = 86_400_000;

/** Only the words of the memory's own task go. The session may be at work on another, under its goal and its bans. */
function eraseFromSession({ db }: Grove, memory: Memory, now: number): void {
  if (!memory.session || memory.kind !== 'turn') return;
  const key = { host: memory.host, session: memory.session };
  const tasks = openTasks(db, key);
  const later = tasks
    .slice(tasks.findIndex(({ id }) => id === (memory.part_of ?? memory.id)) + 1)
    .filter(({ kind, usedTools }) => kind !== 'command' || usedTools);
  const laterKinds = later.flatMap(({ kind, offRecord }) => (offRecord ? [] : kind));
  if (!laterKinds.includes('task')) eraseGoal(db, key.host, key.session);
  const task = {
    asked: everyRequest(db, memory),
    isLatest: later.length === 0,
    isLastAsked: !laterKinds.includes('task') && !laterKinds.includes('command'),
    isSessionOver: findSession(db, key)?.ended_at !== null,
  };
  eraseTaskFromDrift(db, key, task, now);
}

/** Deletes a memory with every record that repeats it. The files may hold its text until they are scrubbed. */
export function erase(grove: Grove, memory: Memory, now: number): void {
  grove.db.write(() => {
    eraseFromSession(grove, memory, now);
    forgetMemory(grove.db, memory, now);
    markScrubDue(grove.db);
  });
}

/**
 * Deletes old records of steps and sessions, and returns how many. Memories never expire. Nor does what a session needs
 * in order to go on, if it was heard of within a day and has not ended.
 */
export async function expire(grove: Grove, now: number): Promise<number> {
  const { db } = grove;
  const before = now - grove.settings()['memory.stepDays'] * DAY_MS;
  const isOpen = isOpenSince(now - DAY_MS);
  let total = await expireRecords(db, before, isOpen);
  total += await expireDrift(db, before, isOpen);
  total += await expireSessions(db, before, isOpen);
  total += await expireProxyRecords(db, before);
  total += await expireQueues(db, before);
  total += expireEndpoints(db);
  await withPauses(() => {
    const calls = totalOldestDay(db, before);
    total += calls;
    return calls > 0;
  });
  return total;
}
