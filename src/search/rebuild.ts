// Rebuilds a collection beside the old one, which answers searches until the new one is whole. A kill loses nothing.
import { setImmediate as breathe, setTimeout as sleep } from 'node:timers/promises';
import type { Database } from '../base/database';
import { createCollection, findCollection, LAYOUT, type Layout, renameCollection, shrinkRetired } from './collection';
import { rebuildingName, replaceDocuments, type SearchDocument, searchSchema, toDocuments } from './search-index';

const ROWS_PER_STEP = 500;

/** Repeats a transaction until it returns false. The store stays free half of the time, since hooks do not queue. */
export async function inSteps(db: Database, step: () => boolean): Promise<void> {
  for (let start = performance.now(); db.write(step); start = performance.now()) {
    await sleep(Math.min(20, performance.now() - start));
  }
}

/** `after` gives the owner's next few documents in the order of their keys. Returns how many there were. */
export async function rebuildCollection(
  db: Database,
  name: string,
  after: (key: number) => SearchDocument[],
  { layout = LAYOUT, progress }: { layout?: Layout; progress?(done: number): void } = {},
): Promise<number> {
  const successor = rebuildingName(name);
  const { id } = db.write(() => {
    db.exec(searchSchema);
    renameCollection(db, successor, null);
    return createCollection(db, successor, layout);
  });
  let count = 0;
  let last = Number.MIN_SAFE_INTEGER;
  const version = () => db.value('PRAGMA data_version');
  for (let isWhole = false; !isWhole; await breathe()) {
    // Finding the words takes as long as storing them, and meanwhile the store is free for hooks.
    const [seen, prepared] = db.read(() => [version(), toDocuments(after(last))] as const);
    db.write(() => {
      const collection = findCollection(db, successor);
      if (collection?.id !== id) throw new Error('Another process has taken over rebuilding the index.');
      const documents = version() === seen ? prepared : toDocuments(after(last));
      const keys = documents.map(({ key }) => key);
      replaceDocuments(db, collection, keys, documents);
      count += keys.length;
      last = keys.at(-1) ?? last;
      isWhole = keys.length === 0;
      if (!isWhole) return;
      renameCollection(db, name, null);
      renameCollection(db, successor, name);
    });
    progress?.(count);
  }
  await inSteps(db, () => shrinkRetired(db, ROWS_PER_STEP));
  return count;
}
