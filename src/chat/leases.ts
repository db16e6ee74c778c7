// A task is a message that one worker answers. Each lease on it has a higher token, and only the latest may answer.
import type { Database } from '../base/database';
import { pidSpace } from '../base/host-process';
import { isHeld, type Lease, predatesClockChange } from '../base/lease';
import { isQuestion, type Message } from './message';
import { answersTo } from './receipts';
import { isWorker } from './workers';

export const MAX_FAILURES = 3;
/** The `code` of the error that refuses an answer. */
export const LEASE_LOST = 'LEASE_LOST';
/** Above the longest term that `--lease` allows. */
const LEASE_HORIZON_MS = 15 * 60_000;

export interface TaskLease {
  task: Message;
  token: number;
  /** How many earlier attempts failed. One that was interrupted, or hit an outage, does not count. */
  failures: number;
  /** Why the last attempt did not end in an answer; null at the first. */
  setback: string | null;
}

type LeaseRow = Lease & Omit<TaskLease, 'task'> & { agent: string };

const readLeaseRow = (db: Database, { seq }: Message) =>
  db.get<LeaseRow>('SELECT * FROM grove_leases WHERE seq = ?', seq);

export const isAnswered = (db: Database, task: Message): boolean => answersTo(db, task).length > 0;

function isFree(db: Database, task: Message, agent: string, now: number): boolean {
  const row = readLeaseRow(db, task);
  // Once a lease is released, `until` holds back only the worker that released it.
  return !row || (row.pid === null ? row.agent !== agent || row.until <= now : !isHeld(row, now));
}

/** Undefined if the task is taken or answered. */
export function takeLease(db: Database, task: Message, agent: string, now: number, ms: number): TaskLease | undefined {
  const current = readLeaseRow(db, task);
  // Its worker may still be at work, so a lease from before the clock was set back gets one more term instead of ending.
  if (current && predatesClockChange(current, now, Math.max(ms, LEASE_HORIZON_MS)))
    db.run('UPDATE grove_leases SET until = ? WHERE seq = ?', now + ms, task.seq);
  // Checked once outside the transaction, since idle workers poll often and must not queue for the write lock.
  if (!isFree(db, task, agent, now)) return undefined;
  return db.write(() => {
    if (!isFree(db, task, agent, now) || isAnswered(db, task)) return undefined;
    const last = readLeaseRow(db, task);
    const token = (last?.token ?? 0) + 1;
    const failures = (last?.failures ?? 0) + (last?.pid ? 1 : 0);
    const setback = last?.pid ? 'Its worker died or hung.' : (last?.setback ?? null);
    const sql = 'INSERT OR REPLACE INTO grove_leases VALUES (?, ?, ?, ?, ?, ?, ?, ?)';
    db.run(sql, task.seq, agent, token, failures, setback, process.pid, pidSpace(), now + ms);
    return { task, token, failures, setback };
  });
}

function isLatest(db: Database, task: Message, token: number): boolean {
  const row = readLeaseRow(db, task);
  return row?.token === token && row.pid !== null && !isAnswered(db, task);
}

/**
 * Returns false if the task is answered or has a newer lease. An expired lease can be renewed until someone takes a
 * newer one.
 */
export function renewLease(db: Database, { task, token }: TaskLease, until: number): boolean {
  return db.write(() => {
    if (!isLatest(db, task, token)) return false;
    db.run('UPDATE grove_leases SET until = ? WHERE seq = ?', until, task.seq);
    return true;
  });
}

/**
 * Saves the lease's `failures` and `setback`. Other workers may take the task at once, and this one again at
 * `notBefore`.
 */
export function releaseLease(db: Database, { task, token, failures, setback }: TaskLease, notBefore: number): void {
  const sql = 'UPDATE grove_leases SET pid = NULL, failures = ?, setback = ?, until = ? WHERE seq = ? AND token = ?';
  db.run(sql, failures, setback, notBefore, task.seq, token);
}

/** Throws if this reply may not be stored. Call it in the transaction that stores the reply. */
export function assertMayReply(db: Database, parent: Message, sender: string, token: number | undefined): void {
  if (token !== undefined) {
    if (isLatest(db, parent, token)) return;
    throw Object.assign(new Error('The task was answered, or went to another worker.'), { code: LEASE_LOST });
  }
  if (parent.sender !== sender && isWorker(db, sender) && (isQuestion(parent) || readLeaseRow(db, parent)))
    throw new Error('A worker answers only the task that it holds, and its last reply is sent as that answer.');
}
