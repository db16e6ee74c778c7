// Deleting a memory's rows leaves copies of its text in the store's files until they are scrubbed. A mark, saved in the
// same transaction as the deletion, says that a scrub is due, even if the process is killed before it.
import type { Database } from '../base/database';
import { readMark, saveMark } from '../memory/import/marks';

const MARK = 'retractions';

/** Each mark differs, so that a scrub does not clear one that another process saved while it ran. */
export const markScrubDue = (db: Database): void => saveMark(db, MARK, `due ${crypto.randomUUID()}`);

/** If a scrub is due, the function to call once it is done. */
export function pendingScrub(db: Database): (() => void) | undefined {
  const mark = readMark(db, MARK);
  if (!mark?.startsWith('due')) return undefined;
  return () => db.write(() => void (readMark(db, MARK) === mark && saveMark(db, MARK, 'done')));
}
