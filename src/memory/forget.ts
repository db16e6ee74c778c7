import type { Database } from '../base/database';
import { eraseOlderTask } from '../older/stores/grov-tasks';
import { eraseSteps, readCapture, saveCapture } from './capture/step-log';
import { offRecord } from './capture/task';
import { eraseHistory } from './capture/task-history';
import type { Memory } from './memory';
import { commitIdentity } from './memory-id';
import { deleteMemory, otherParts } from './memory-store';

/** Deletes a memory and every copy of its text, and stops imports from bringing it back. Call `scrubStore` afterwards. */
export function forgetMemory(db: Database, memory: Memory, now: number): void {
  db.write(() => {
    for (const part of [...otherParts(db, memory), memory]) forgetPart(db, part, now);
  });
}

function forgetPart(db: Database, memory: Memory, now: number): void {
  const { id, commit, host, session, kind, part_of = id } = memory;
  db.write(() => {
    deleteMemory(db, id);
    for (const mark of new Set([id, part_of, ...(commit ? [commit, commitIdentity(memory)] : [])]))
      db.run('INSERT OR IGNORE INTO forgotten VALUES (?)', mark);
    db.run(`UPDATE briefings SET text = '' WHERE EXISTS (SELECT 1 FROM json_each(memories) WHERE value = ?)`, id);
    eraseOlderTask(db, id);
    eraseHistory(db, part_of);
    if (!session || kind !== 'turn') return;
    const capture = readCapture(db, { host, session });
    const tasks = capture.tasks.map((task) => (task.id === part_of ? offRecord(task) : task));
    saveCapture(db, { host, session }, { ...capture, tasks }, now);
    eraseSteps(db, { host, session }, tasks.find((task) => task.id === part_of)?.turns ?? []);
    db.run('DELETE FROM turn_steps WHERE host = ? AND session = ? AND id <= ?', host, session, capture.lastStep);
    db.run('DELETE FROM strays WHERE host = ? AND session = ?', host, session);
  });
}

/** Rewrites the file and empties its write-ahead log, since SQLite leaves old copies of rows in both. */
export function scrubStore(db: Database): void {
  db.exec('VACUUM');
  if (db.get<{ busy: number }>('PRAGMA wal_checkpoint(TRUNCATE)')?.busy) {
    throw new Error(
      `Another program is reading ${db.path}, so its log still holds erased text. Close it and run \`grov gc\`.`,
    );
  }
}

/** Deletes up to `limit` rows of each kind of record that only live sessions need, and says how many. */
export function expireRecords(db: Database, before: number, limit: number): number {
  function expire(table: string): number {
    // Found first, so that the write lock is not held while a whole table is read.
    const old = db.all<{ row: number }>(`SELECT rowid AS row FROM ${table} WHERE at < ? LIMIT ?`, before, limit);
    const sql = `DELETE FROM ${table} WHERE rowid IN (SELECT value FROM json_each(?)) AND at < ?`;
    return old.length > 0 ? db.run(sql, JSON.stringify(old.map(({ row }) => row)), before).changes : 0;
  }
  return expire('turn_steps') + expire('briefings') + expire('captures') + expire('strays') + expire('task_history');
}
