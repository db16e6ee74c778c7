// Stored embeddings. There is a space for each collection and model, so vectors of different models are never compared.
import type { Database } from '../../base/database';

// `signs` is the row's key and one bit a dimension. Its index is all that a search scans.
export const vectorSchema = `
  CREATE TABLE IF NOT EXISTS search_spaces (
    id INTEGER PRIMARY KEY AUTOINCREMENT, collection TEXT NOT NULL, model TEXT NOT NULL, dimensions INTEGER NOT NULL,
    UNIQUE (collection, model)
  );
  CREATE TABLE IF NOT EXISTS search_vectors (
    id INTEGER PRIMARY KEY AUTOINCREMENT, space INTEGER NOT NULL, key INTEGER NOT NULL, signs BLOB NOT NULL, vector BLOB NOT NULL
  );
  CREATE INDEX IF NOT EXISTS search_vectors_by_key ON search_vectors (space, key, signs);`;

export interface Space {
  id: number;
  dimensions: number;
}

export const findSpace = (db: Database, collection: string, model: string): Space | undefined =>
  db.get('SELECT id, dimensions FROM search_spaces WHERE collection = ? AND model = ?', collection, model);

/** A model that now gives vectors of another length counts as another model, and gets a new space. */
export function findOrCreateSpace(db: Database, collection: string, model: string, dimensions: number): Space {
  const known = findSpace(db, collection, model);
  if (known?.dimensions === dimensions) return known;
  if (known) db.run(`UPDATE search_spaces SET model = 'replaced ' || id WHERE id = ?`, known.id);
  const { rowid } = db.run('INSERT INTO search_spaces VALUES (NULL, ?, ?, ?)', collection, model, dimensions);
  return { id: rowid, dimensions };
}

const IN_COLLECTION = 'space IN (SELECT id FROM search_spaces WHERE collection = ?)';

export function removeVectors(db: Database, collection: string, keys: readonly number[]): void {
  const sql = `DELETE FROM search_vectors WHERE ${IN_COLLECTION} AND key IN (SELECT value FROM json_each(?))`;
  db.run(sql, collection, JSON.stringify(keys));
}

/** Deletes a few of a collection's vectors, of any model. Returns whether there were any. */
export function dropSomeVectors(db: Database, collection: string): boolean {
  const sql = `DELETE FROM search_vectors WHERE id IN (SELECT id FROM search_vectors WHERE ${IN_COLLECTION} LIMIT 300)`;
  return db.run(sql, collection).changes > 0;
}

/** The documents that have no vector from this model, newest first. */
export function unembeddedKeys(db: Database, collection: string, model: string): number[] {
  const sql = `SELECT DISTINCT key FROM search_passages AS passage
    WHERE collection = (SELECT id FROM search_collections WHERE name = ?)
    AND NOT EXISTS (SELECT 1 FROM search_vectors WHERE space = ? AND key = passage.key) ORDER BY key DESC`;
  return db.all<{ key: number }>(sql, collection, findSpace(db, collection, model)?.id ?? 0).map(({ key }) => key);
}
