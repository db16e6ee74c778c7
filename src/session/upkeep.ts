// Removing things from the store, across the domains that hold them.
import { expireQueues } from '../base/job-queue';
import { eraseDrift, expireDrift } from '../drift/drift-store';
import { expireRecords, forgetMemory, scrubStore } from '../memory/forget';
import type { Memory } from '../memory/memory';
import { totalOldestDay } from '../models/ledger';
import { expireEndpoints } from './endpoints';
import type { Grove } from './grove';
import { eraseGoal, expireSessions } from './live-sessions';
import { expireProxyRecords } from './proxy/records';

/** Deletes a memory with every record that repeats it. The files may hold its text until `scrubStore`. */
export function erase({ db }: Grove, memory: Memory, now: number): void {
  forgetMemory(db, memory, now);
  if (!memory.session) return;
  eraseGoal(db, memory.host, memory.session);
  eraseDrift(db, { host: memory.host, session: memory.session });
}

export function forget(grove: Grove, memories: readonly Memory[], now: number): void {
  grove.db.write(() => {
    for (const memory of memories) erase(grove, memory, now);
  });
  scrubStore(grove.db);
}

/** Deletes old records of steps and sessions, and returns how many. Memories never expire. */
export function expire(grove: Grove, now: number): number {
  const before = now - grove.settings()['memory.stepDays'] * 86_400_000;
  let total = expireSessions(grove.db, before) + expireEndpoints(grove.db);
  total += expireDrift(grove.db, before) + expireQueues(grove.db, before);
  for (;;) {
    const count =
      expireRecords(grove.db, before, 500) +
      expireProxyRecords(grove.db, before, 500) +
      totalOldestDay(grove.db, before);
    if (count === 0) return total;
    total += count;
  }
}
