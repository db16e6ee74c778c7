// The workers: agents that keep running to answer a channel's questions. A name belongs to one process at a time.
import type { Database } from '../base/database';
import { isRunning, pidSpace } from '../base/host-process';
import { isHeld, type Lease } from '../base/lease';

export const WORKER_TABLES = `
  CREATE TABLE grove_workers (
    name TEXT PRIMARY KEY, channels TEXT NOT NULL, session TEXT, pid INTEGER, pidSpace TEXT, until INTEGER NOT NULL
  ) WITHOUT ROWID;
  CREATE TABLE grove_leases (
    seq INTEGER PRIMARY KEY,
    agent TEXT NOT NULL,
    token INTEGER NOT NULL,
    failures INTEGER NOT NULL,
    setback TEXT,
    pid INTEGER,
    pidSpace TEXT,
    until INTEGER NOT NULL
  );`;

const workerNamed = (db: Database, name: string) =>
  db.get<Required<Lease> & { session: string | null }>('SELECT * FROM grove_workers WHERE name = ?', name);

export function isWorker(db: Database, name: string): boolean {
  const worker = workerNamed(db, name);
  return !!worker?.pid && isRunning(worker) !== false;
}

export const hasWorker = (db: Database, channel: string, now: number): boolean =>
  db
    .all<Lease>('SELECT w.* FROM grove_workers w, json_each(channels) WHERE value = ?', channel)
    .some((worker) => isHeld(worker, now));

/** Returns the session that the last worker of this name left. */
export function registerWorker(db: Database, name: string, channels: readonly string[], now: number, ms: number) {
  return db.write(() => {
    const last = workerNamed(db, name);
    if (last && isHeld(last, now))
      throw new Error(`A worker called @${name} is running as process ${last.pid}. Give this one another name.`);
    const sql = 'INSERT OR REPLACE INTO grove_workers VALUES (?, ?, ?, ?, ?, ?)';
    db.run(sql, name, JSON.stringify(channels), last?.session ?? null, process.pid, pidSpace(), now + ms);
    return last?.session ?? undefined;
  });
}

export function renewWorkerRegistration(db: Database, name: string, session: string, until: number): void {
  db.run(
    'UPDATE grove_workers SET session = ?, until = ? WHERE name = ? AND pid = ?',
    session,
    until,
    name,
    process.pid,
  );
}

export function unregisterWorker(db: Database, name: string): void {
  db.run('UPDATE grove_workers SET pid = NULL WHERE name = ? AND pid = ?', name, process.pid);
}
