// Long work on a store is done in short transactions, since a hook waits only briefly for the lock.
import { setTimeout as sleep } from 'node:timers/promises';
import type { Database, SqlValue } from './database';

const MAX_PAUSE_MS = 20;
const ROWS_PER_STEP = 200;
const PAGES_PER_STEP = 200;
const INCREMENTAL = 2;
/** VACUUM rewrites this many pages in about the time that a hook waits. */
const MAX_PAGES_TO_VACUUM = 1500;

/** How long to leave the store alone after a step that began at `start`. */
export const pauseAfter = (start: number): number => Math.min(MAX_PAUSE_MS, performance.now() - start);

/** Repeats `step` until it returns false. Without the pauses, a waiting writer would seldom find the lock free. */
export async function withPauses(step: () => boolean): Promise<void> {
  for (let start = performance.now(); step(); start = performance.now()) await sleep(pauseAfter(start));
}

/** As `withPauses`, for a caller that cannot yield. */
export function withPausesSync(step: () => boolean): void {
  const neverNotified = new Int32Array(new SharedArrayBuffer(4));
  for (let start = performance.now(); step(); start = performance.now())
    Atomics.wait(neverNotified, 0, 0, pauseAfter(start));
}

/** Repeats a transaction until it returns false. */
export const inSteps = (db: Database, step: () => boolean): Promise<void> => withPauses(() => db.write(step));

/** Deletes the rows that meet a condition, and says how many. The table is searched without the lock. */
export async function deleteInSteps(
  db: Database,
  table: string,
  where: string,
  ...values: SqlValue[]
): Promise<number> {
  const all = db.value<string>(`SELECT json_group_array(rowid) FROM ${table} WHERE ${where}`, ...values);
  const rows: number[] = JSON.parse(all ?? '[]');
  const sql = `DELETE FROM ${table} NOT INDEXED WHERE (${where}) AND rowid IN (SELECT value FROM json_each(?))`;
  let count = 0;
  await withPauses(() => {
    if (rows.length > 0) count += db.run(sql, ...values, JSON.stringify(rows.splice(-ROWS_PER_STEP))).changes;
    return rows.length > 0;
  });
  return count;
}

/**
 * Gives free pages back to the system. A store that was not created with `canShrink` must be rewritten for that, once,
 * so a large one keeps them for its next writes.
 */
export async function shrink(db: Database): Promise<void> {
  const pragma = (name: string) => db.value<number>(`PRAGMA ${name}`) ?? 0;
  if (pragma('auto_vacuum') === INCREMENTAL) {
    await inSteps(db, () => {
      db.exec(`PRAGMA incremental_vacuum(${PAGES_PER_STEP})`);
      return pragma('freelist_count') > 0;
    });
  } else if (pragma('page_count') - pragma('freelist_count') <= MAX_PAGES_TO_VACUUM) {
    db.exec('PRAGMA auto_vacuum = INCREMENTAL; VACUUM');
  }
}
