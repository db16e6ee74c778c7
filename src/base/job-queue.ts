import { startInBackground } from './background';
import { type Backoff, backoffDelay } from './backoff';
import type { Database } from './database';
import { deleteInSteps } from './in-steps';
import { isHeld, type Lease, mayTake } from './lease';
import { type Env, grovHome } from './paths';

/** As format 1 of the store has it. Format 2 renames the column `lane` to `queue`. */
export const jobsSchema = `
  CREATE TABLE jobs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    payload TEXT NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    run_at INTEGER NOT NULL,
    error TEXT,
    -- Each queue has a worker of its own, with the environment of the process that started it.
    lane TEXT NOT NULL DEFAULT '',
    UNIQUE (kind, key)
  );
  CREATE TABLE leases (name TEXT PRIMARY KEY, holder TEXT NOT NULL, until INTEGER NOT NULL) WITHOUT ROWID;`;

export interface Job {
  id: number;
  kind: string;
  key: string;
  payload: string;
  attempts: number;
  run_at: number;
  error: string | null;
}

const MAX_ATTEMPTS = 5;
export const workerLease = (queue: string): string => `worker ${queue}`;
export const LEASE_MS = 30_000;
const LEASE_HORIZON_MS = 2 * LEASE_MS;
/** The first retry is not due before the lease of a worker that was killed in the job has run out. */
const RETRY: Backoff = { firstMs: LEASE_MS, factor: 4 };

/**
 * Replaces a job of the same kind and key. If that one is running now it will run again, so jobs must be idempotent.
 */
export function enqueue(db: Database, kind: string, key: string, payload: unknown, runAt: number, queue = ''): void {
  const sql = 'INSERT OR REPLACE INTO jobs (kind, key, payload, run_at, queue) VALUES (?, ?, ?, ?, ?)';
  db.run(sql, kind, key, JSON.stringify(payload), runAt, queue);
}

// A retry that lies further ahead than even the next, longer delay was scheduled before the clock was set back.
const NEXT_DELAYS = Array.from({ length: MAX_ATTEMPTS }, (_, attempts) => backoffDelay(RETRY, attempts + 1));
const IS_DUE = `(attempts = 0 OR run_at NOT BETWEEN ?2 + 1 AND ?2 + ('[${NEXT_DELAYS}]' ->> attempts))`;

export const dueJob = (db: Database, now: number, queue = ''): Job | undefined =>
  db.get(
    `SELECT * FROM jobs WHERE queue = ?1 AND attempts < ${MAX_ATTEMPTS} AND ${IS_DUE} ORDER BY run_at, id LIMIT 1`,
    queue,
    now,
  );

/** Counts the attempt first, so that a job that kills its worker is not tried for ever. */
export function beginJob(db: Database, job: Job, now: number): void {
  const retryAt = now + backoffDelay(RETRY, job.attempts + 1);
  db.run('UPDATE jobs SET attempts = attempts + 1, run_at = ? WHERE id = ?', retryAt, job.id);
}

export function endJob(db: Database, job: Job, error?: string): void {
  if (error === undefined) db.run('DELETE FROM jobs WHERE id = ?', job.id);
  else db.run('UPDATE jobs SET error = ? WHERE id = ?', error, job.id);
}

export const failedJobs = (db: Database): Job[] => db.all('SELECT * FROM jobs WHERE attempts >= ?', MAX_ATTEMPTS);

export const clearFailedJobs = (db: Database): number =>
  db.run('DELETE FROM jobs WHERE attempts >= ?', MAX_ATTEMPTS).changes;

/**
 * Deletes old jobs of named queues. Only a process with the right environment starts their worker, and there may never
 * be one again.
 */
export const expireQueues = (db: Database, before: number): Promise<number> =>
  deleteInSteps(db, 'jobs', "queue != '' AND run_at < ?", before);

const readLease = (db: Database, name: string) =>
  db.get<Lease & { holder: string }>('SELECT holder, until FROM leases WHERE name = ?', name);

/** Takes or renews a lease, unless another holder has it. */
export function takeLease(db: Database, name: string, holder: string, now: number): boolean {
  return db.write(() => {
    if (!mayTake(readLease(db, name), holder, now, LEASE_HORIZON_MS)) return false;
    db.run('INSERT OR REPLACE INTO leases VALUES (?, ?, ?)', name, holder, now + LEASE_MS);
    return true;
  });
}

export function dropLease(db: Database, name: string, holder: string): void {
  db.run('DELETE FROM leases WHERE name = ? AND holder = ?', name, holder);
}

export const needsWorker = (db: Database, now: number, queue = ''): boolean =>
  !!dueJob(db, now, queue) && !isHeld(readLease(db, workerLease(queue)), now, LEASE_HORIZON_MS);

/** Starts the detached worker if a job is due and no worker is running. */
export async function wakeWorker(db: Database, env: Env, now: number): Promise<void> {
  if (needsWorker(db, now)) await startWorker(env, '');
}

export const startWorker = (env: Env, queue: string): Promise<void> =>
  startInBackground('worker', ['queue', queue], env, grovHome(env));
