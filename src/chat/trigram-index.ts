// Narrows a search to the messages that hold its literal text. The index is filled in batches and lags behind, since a
// send should not wait for it and the Go grpvn does not fill it. A search scans the messages that are not indexed yet.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from '../base/database';
import { isHeld } from '../base/lease';
import { BODY, bodyText } from './message';
import { latestSeq } from './store';

const SEND_BATCH = 128;
const CATCH_UP_BATCH = 500;
const BATCH_CHARACTERS = 256 * 1024;
/** With more unindexed messages than this, a search starts a background process to index them. */
const FAR_BEHIND = 10_000;
const LEASE_MS = 10_000;

export const indexedUpTo = (db: Database): number => db.value<number>('SELECT seq FROM grove_indexed') ?? 0;

/** Whether there was anything to index. */
function indexBatch(db: Database, limit: number): boolean {
  return db.write(() => {
    const sql = `SELECT seq, ${BODY} AS body FROM messages m WHERE seq > ? ORDER BY seq LIMIT ?`;
    let last = 0;
    let room = BATCH_CHARACTERS;
    for (const { seq, body } of db.all<{ seq: number; body: string }>(sql, indexedUpTo(db), limit)) {
      if (room <= 0) break;
      db.run('INSERT INTO grove_trigrams (rowid, body) VALUES (?, ?)', seq, bodyText(body));
      room -= body.length;
      last = seq;
    }
    return last > 0 && db.run('UPDATE grove_indexed SET seq = ?', last).changes > 0;
  });
}

/** Indexes a batch after every SEND_BATCH messages. Never throws, since the message at `seq` is already sent. */
export function indexIfBatchDue(db: Database, seq: number): void {
  try {
    if (seq % SEND_BATCH === 0) indexBatch(db, 2 * SEND_BATCH);
  } catch {
    // A later batch covers these messages too.
  }
}

const renewLease = (db: Database, now: number) => db.run('UPDATE grove_indexed SET busy_until = ?', now + LEASE_MS);

/** True for the one caller who should now start `catchUp`. */
export function claimCatchUp(db: Database, now: number): boolean {
  const isDue = () =>
    latestSeq(db) - indexedUpTo(db) > FAR_BEHIND &&
    !isHeld(db.get('SELECT busy_until AS until FROM grove_indexed'), now, 2 * LEASE_MS);
  return isDue() && db.write(() => isDue() && renewLease(db, now).changes > 0);
}

/** Sleeps after each batch for as long as the batch took, so that senders and hooks can get the write lock. */
export async function catchUp(db: Database, progress?: (done: number, total: number) => void): Promise<void> {
  const from = indexedUpTo(db);
  const step = () => db.write(() => renewLease(db, Date.now()) && indexBatch(db, CATCH_UP_BATCH));
  for (let start = performance.now(); step(); start = performance.now()) {
    progress?.(indexedUpTo(db) - from, latestSeq(db) - from);
    await sleep(Math.min(100, performance.now() - start));
  }
}
