// Rebuilds a collection beside the old one, which answers searches until the new one is whole. So it is safe to kill.
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { Database } from '../base/database';
import { inSteps } from '../base/in-steps';
import { createCollection, findCollection, LAYOUT, type Layout, renameCollection, shrinkRetired } from './collection';
import { rebuildingName, replaceDocuments, type SearchDocument, searchSchema, toDocuments } from './search-index';

const ROWS_PER_STEP = 500;

/** `readAfter` gives the owner's next few documents in the order of their keys. Returns how many there were. */
export async function rebuildCollection(
  db: Database,
  name: string,
  readAfter: (key: number) => SearchDocument[],
  { layout = LAYOUT, progress }: { layout?: Layout; progress?(done: number): void } = {},
): Promise<number> {
  const rebuilding = rebuildingName(name);
  const { id } = db.write(() => {
    db.exec(searchSchema);
    renameCollection(db, rebuilding, null);
    return createCollection(db, rebuilding, layout);
  });
  let count = 0;
  let last = Number.MIN_SAFE_INTEGER;
  const version = () => db.value('PRAGMA data_version');
  for (let isComplete = false; !isComplete; await yieldToEventLoop()) {
    // Tokenising takes as long as storing, so it is done without the lock, and again only if the store has changed.
    const prepared = db.read(() => ({ version: version(), documents: toDocuments(readAfter(last)) }));
    db.write(() => {
      const collection = findCollection(db, rebuilding);
      if (collection?.id !== id) throw new Error('Another process has taken over rebuilding the index.');
      const documents = version() === prepared.version ? prepared.documents : toDocuments(readAfter(last));
      const keys = documents.map(({ key }) => key);
      replaceDocuments(db, collection, keys, documents);
      count += keys.length;
      last = keys.at(-1) ?? last;
      isComplete = keys.length === 0;
      if (!isComplete) return;
      renameCollection(db, name, null);
      renameCollection(db, rebuilding, name);
    });
    progress?.(count);
  }
  await inSteps(db, () => shrinkRetired(db, ROWS_PER_STEP));
  return count;
}

/** No posting is zero. SQLite's own check does not notice that the last page of a long value has been zeroed. */
export const GARBLED_INDEX = {
  search_postings: 'substr(postings, -4) = zeroblob(4)',
  search_collections: 'NOT json_valid(state)',
};

/** Empties every collection, in a store that nobody else is using. The vectors of the rows of `documents` stay. */
export function clearIndex(db: Database, documents: string): void {
  for (const table of ['collections', 'passages', 'postings', 'times']) db.run(`DELETE FROM search_${table}`);
  db.run(`DELETE FROM search_vectors
    WHERE key NOT IN (SELECT key FROM ${documents}) OR space NOT IN (SELECT id FROM search_spaces)`);
}
