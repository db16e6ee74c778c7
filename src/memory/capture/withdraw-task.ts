import type { Checkout } from '../../base/checkout';
import type { Database } from '../../base/database';
import { deleteMemory, isForgotten, taskMemoriesById } from '../memory-store';
import { type Origin, type SavedMemory, type Source, saveTask } from './save-task';
import { eraseHistory, type Withdrawal } from './task-history';

/** The mark also retracts the team's copy, and stops an import of an older copy of the transcript from adding it. */
const markForgotten = (db: Database, id: string) => db.run('INSERT OR IGNORE INTO forgotten VALUES (?)', id);

/**
 * Deletes the memories of a rewound task, and stores what is left of it. What a person did to them still holds: a
 * correction stays, and what was made private or forgotten does not come back.
 */
export function withdrawTask(
  db: Database,
  { id, rest }: Withdrawal,
  origin: Origin,
  source: Source,
  addProject?: (checkout: Checkout) => string,
): SavedMemory[] {
  return db.write(() => {
    const storedFor = (task: string) => taskMemoriesById(db, origin.session ?? '', task);
    const stored = storedFor(id);
    const isCorrected = stored.some(({ corrected_by }) => corrected_by !== undefined);
    const isPrivate = stored.some(({ visibility }) => visibility === 'private');
    if (rest && storedFor(rest.id).length === 0 && (isCorrected || isForgotten(db, id))) markForgotten(db, rest.id);
    eraseHistory(db, id);
    if (isCorrected) return [];
    for (const withdrawn of new Set([id, ...stored.map((memory) => memory.id)])) {
      deleteMemory(db, withdrawn);
      markForgotten(db, withdrawn);
    }
    return rest
      ? saveTask(db, rest, isPrivate ? { ...origin, visibility: 'private' } : origin, source, addProject)
      : [];
  });
}
