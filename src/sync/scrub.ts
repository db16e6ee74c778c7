// Deleting a retracted memory's rows leaves copies of its text in the store's files until they are rewritten. A mark,
// saved in the same transaction as the deletion, says that a rewrite is due, even if the process is killed before it.
import type { Database } from '../base/database';
import { scrubStore } from '../memory/forget';
import { readMark, saveMark } from '../memory/import/marks';

const MARK = 'retractions';

/** Each mark differs, so that a rewrite does not clear one that another process saved while it ran. */
export const markScrubDue = (db: Database): void => saveMark(db, MARK, `due ${crypto.randomUUID()}`);

/** If a rewrite is due, the function to call once it is done. */
export function pendingScrub(db: Database): (() => void) | undefined {
  const mark = readMark(db, MARK);
  if (!mark?.startsWith('due')) return undefined;
  return () => db.write(() => void (readMark(db, MARK) === mark && saveMark(db, MARK, 'done')));
}

/** Rewrites the store if a memory was retracted. That locks it for a while, so it is not done while sessions run. */
export function scrubRetracted(db: Database): void {
  const markDone = pendingScrub(db);
  if (!markDone) return;
  scrubStore(db);
  markDone();
}
