// Removes what is left of deleted rows from a SQLite file and its -wal file, while others go on using them.
//
// VACUUM would do, but holds the write lock for seconds in a large file. Here the file is searched without the lock,
// and the few stale bytes are overwritten in place. No row changes, so a kill at any point harms nothing.
//
// This needs a process of its own: closing a file releases all the locks that the process has on it, SQLite's too.
import { closeSync, fsyncSync, openSync, writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { DatabaseSync } from '@photostructure/sqlite';
import { isLocked } from '../store-error';
import { DamagedPage, type FileLayout, findSuspectPages, readLayout, readPage, staleRanges } from './unused-bytes';

type Connection = InstanceType<typeof DatabaseSync>;

/** The longest that one step works, or waits for readers, with the write lock held. */
const STEP_MS = 10;

async function retry<Result>(timeoutMs: number, attempt: () => Result | undefined): Promise<Result> {
  for (const deadline = performance.now() + timeoutMs; ; await sleep(STEP_MS)) {
    try {
      const result = attempt();
      if (result !== undefined) return result;
    } catch (error) {
      if (!isLocked(error)) throw error;
    }
    if (performance.now() > deadline) throw new Error('Another program is reading it, or holds its lock.');
  }
}

/** True if all of the log is in the file now. A reader of an older state prevents that. */
function checkpoint(db: Connection, mode: 'PASSIVE' | 'TRUNCATE'): true | undefined {
  const { busy, log, checkpointed } = db.prepare(`PRAGMA wal_checkpoint(${mode})`).get();
  return (!busy && log === checkpointed) || undefined;
}

/** Runs `work` while the file alone is the whole store and nobody can write. Undefined if that is not possible now. */
function whileSettled<Result>(writer: Connection, checkpointer: Connection, work: () => Result): Result | undefined {
  // This one waits for the disk without the lock, and leaves the next little to do.
  checkpoint(checkpointer, 'PASSIVE');
  writer.exec('PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE');
  try {
    if (!checkpoint(checkpointer, 'PASSIVE')) return undefined;
    const result = work();
    // A commit makes all other connections drop their cached pages, with which they would write the bytes back.
    writer.exec(`PRAGMA user_version = ${writer.prepare('PRAGMA user_version').get().user_version}; COMMIT`);
    return result;
  } finally {
    if (writer.isTransaction) writer.exec('ROLLBACK');
  }
}

/** Takes pages from `suspects` for as long as one step may. */
function zeroSome(layout: FileLayout, suspects: number[], damage: Error[]): true {
  const deadline = performance.now() + STEP_MS;
  for (let page = suspects.pop(); page; page = performance.now() < deadline ? suspects.pop() : undefined) {
    try {
      for (const [start, end] of staleRanges(layout, page, readPage(layout, page)))
        writeSync(layout.fd, Buffer.alloc(end - start), 0, end - start, start);
    } catch (error) {
      if (!(error instanceof DamagedPage)) throw error;
      damage.push(error);
    }
  }
  return true;
}

/** `timeoutMs` is how long another program may keep any one step from being taken. */
export async function zeroUnusedBytes(path: string, timeoutMs: number): Promise<void> {
  const fd = openSync(path, 'r+');
  const writer = new DatabaseSync(path, { timeout: STEP_MS });
  const checkpointer = new DatabaseSync(path, { timeout: STEP_MS });
  const step = <Result>(work: (layout: FileLayout) => Result) =>
    retry(timeoutMs, () => whileSettled(writer, checkpointer, () => work(readLayout(fd))));
  try {
    const suspects = findSuspectPages(await step((layout) => layout));
    const damage: Error[] = [];
    while (suspects.length > 0) {
      await step((layout) => zeroSome(layout, suspects, damage));
      if (suspects.length > 0) await sleep(STEP_MS / 2);
    }
    fsyncSync(fd);
    await retry(timeoutMs, () => checkpoint(checkpointer, 'PASSIVE') && checkpoint(checkpointer, 'TRUNCATE'));
    if (damage[0]) throw damage[0];
  } finally {
    writer.close();
    checkpointer.close();
    closeSync(fd);
  }
}
