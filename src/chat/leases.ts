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
  /** Earlier attempts that failed. One that was given back unharmed does not count. */
  failures: number;
  /** Why the last attempt did not end in an answer; null at the first. */
  setback: string | null;
}

type LeaseRow = Lease & Omit<TaskLease, 'task'> & { agent: string };

const rowOf = (db: Database, { seq }: Message) => db.get<LeaseRow>('SELECT * FROM grove_leases WHERE seq = ?', seq);

export const isAnswered = (db: Database, task: Message): boolean => answersTo(db, task).length > 0;

function isFree(db: Database, task: Message, agent: string, now: number): boolean {
  const row = rowOf(db, task);
  // Once it is given back, `until` holds off only the worker that gave it back.
  return !row || (row.pid === null ? row.agent !== agent || row.until <= now : !isHeld(row, now));
}

/** Undefined if the task is taken or answered. */
export function takeLease(db: Database, task: Message, agent: string, now: number, ms: number): TaskLease | undefined {
  const current = rowOf(db, task);
  // Its worker may still be at work, so a lease from before the clock was set back gets one more term instead of ending.
  if (current && predatesClockChange(current, now, Math.max(ms, LEASE_HORIZON_MS)))
    db.run('UPDATE grove_leases SET until = ? WHERE seq = ?', now + ms, task.seq);
  // Idle workers look often, and must not queue for the write lock to do it.
  if (!isFree(db, task, agent, now)) return undefined;
  return db.write(() => {
    if (!isFree(db, task, agent, now) || isAnswered(db, task)) return undefined;
    const last = rowOf(db, task);
    const token = (last?.token ?? 0) + 1;
    const failures = (last?.failures ?? 0) + (last?.pid ? 1 : 0);
    const setback = last?.pid ? 'Its worker died or hung.' : (last?.setback ?? null);
    const sql = 'INSERT OR REPLACE INTO grove_leases VALUES (?, ?, ?, ?, ?, ?, ?, ?)';
    db.run(sql, task.seq, agent, token, failures, setback, process.pid, pidSpace(), now + ms);
    return { task, token, failures, setback };
  });
}

function isLatest(db: Database, task: Message, token: number): boolean {
  const row = rowOf(db, task);
  return row?.token === token && row.pid !== null && !isAnswered(db, task);
}

/** False if the work is no longer wanted. A lease that ran out is still good while nobody has taken a newer one. */
export function renewLease(db: Database, { task, token }: TaskLease, until: number): boolean {
  return db.write(() => {
    if (!isLatest(db, task, token)) return false;
    db.run('UPDATE grove_leases SET until = ? WHERE seq = ?', until, task.seq);
    return true;
  });
}

/** Records the lease's `failures` and `setback`. Others may take the task now, and this worker again at `notBefore`. */
export function giveBack(db: Database, { task, token, failures, setback }: TaskLease, notBefore: number): void {
  const sql = 'UPDATE grove_leases SET pid = NULL, failures = ?, setback = ?, until = ? WHERE seq = ? AND token = ?';
  db.run(sql, failures, setback, notBefore, task.seq, token);
}

/** Throws if this reply may not be stored. It belongs in the transaction that stores it. */
export function admitReply(db: Database, parent: Message, sender: string, token: number | undefined): void {
  if (token !== undefined) {
    if (isLatest(db, parent, token)) return;
    throw Object.assign(new Error('The task was answered, or went to another worker.'), { code: LEASE_LOST });
  }
  if (parent.sender !== sender && isWorker(db, sender) && (isQuestion(parent) || rowOf(db, parent)))
    throw new Error('A worker answers only the task that it holds, and its last reply is sent as that answer.');
}
