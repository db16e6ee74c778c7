// How a collection is stored in SQLite.
//
// A new passage is one row. The newest passages, the tail, are searched by scanning them. Terms are sharded by hash,
// and each write flushes the shards that are furthest behind from the tail into posting lists. So the cost of a write
// depends on its own size and not on the collection's, and there is never a merge. Each list is cut into segments by
// ordinal, so that a flush touches only the pages of the newest segment.
import type { Database } from '../base/database';
import { asBytes, HEADER, numbersIn, type Passage } from './passages';
import { FILTER_SHIFT, FILTER_SLOTS, IMPACT_BITS, invert, type PostingList } from './postings';

export const collectionSchema = `
  CREATE TABLE IF NOT EXISTS search_collections (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT UNIQUE, state TEXT NOT NULL);
  CREATE TABLE IF NOT EXISTS search_passages (id INTEGER PRIMARY KEY, collection INTEGER NOT NULL, key INTEGER NOT NULL, terms BLOB NOT NULL);
  CREATE INDEX IF NOT EXISTS search_passages_by_key ON search_passages (collection, key);
  CREATE TABLE IF NOT EXISTS search_postings (id INTEGER PRIMARY KEY, postings BLOB NOT NULL);
  CREATE TABLE IF NOT EXISTS search_times (id INTEGER PRIMARY KEY, times BLOB NOT NULL);`;

export interface Layout {
  /** How many terms may wait in the tail. */
  tailTerms: number;
  /** A segment holds two to this power passages. The name is part of the stored state. */
  eraBits: number;
}

export const LAYOUT: Layout = { tailTerms: 64_000, eraBits: 14 };

/** How many passages and terms had been written at some moment. */
interface WritePosition {
  ordinal: number;
  terms: number;
}

export interface Collection {
  id: number;
  layout: Layout;
  end: WritePosition;
  /** For each shard, where its posting lists end. */
  shards: WritePosition[];
}

export interface NewDocument {
  key: number;
  time: number;
  passages: Passage[];
}

export interface StoredPassage {
  key: number;
  passage: Passage;
}

const SHARDS = 32;
const MAX_PASSAGES = 2 ** 23;
const TIMES_PER_ROW = 1000;
const SKIP_SLOT = MAX_PASSAGES;
/** The time of a removed passage. It is later than any cutoff, so no query sees the passage. */
const REMOVED = Number.POSITIVE_INFINITY;
// The id of a row of postings, from the collection ?1, a segment and a term.
const listId = (segment: string, term: string) => `((?1 << 42) | (${segment} << 32) | (${term} & 0xffffffff))`;
const LIST = listId('?2', '?3');
const concatBlobs = (column: string) => `CAST(group_concat(${column}, '') AS BLOB)`;

const rowId = ({ id }: Collection, ordinal: number): number => id * MAX_PASSAGES + ordinal;
// A shard is a range of hashes, so its lists lie together in the file.
const shardAt = (slot: number): number => Math.floor((slot * SHARDS) / FILTER_SLOTS);
const shardForTerm = ({ shards }: Collection, term: number): WritePosition =>
  shards[shardAt(term >>> FILTER_SHIFT)] as WritePosition;
const segmentAt = ({ layout }: Collection, ordinal: number): number => ordinal >> layout.eraBits;

export function findCollection(db: Database, name: string): Collection | undefined {
  const row = db.get<{ id: number; state: string }>('SELECT id, state FROM search_collections WHERE name = ?', name);
  return row && { ...JSON.parse(row.state), id: row.id };
}

export function createCollection(db: Database, name: string, layout: Layout): Collection {
  const start = () => ({ ordinal: 0, terms: 0 });
  const state = { layout, end: start(), shards: Array.from({ length: SHARDS }, start) };
  const sql = 'INSERT INTO search_collections (name, state) VALUES (?, ?)';
  return { ...state, id: db.run(sql, name, JSON.stringify(state)).rowid };
}

export function appendDocuments(db: Database, collection: Collection, added: readonly NewDocument[]): void {
  const { id, ...state } = collection;
  const { end } = state;

  const termsBefore = end.terms;
  const times = new Map<number, number>();
  for (const { key, time, passages } of added)
    for (const passage of passages) {
      if (end.ordinal >= MAX_PASSAGES) throw new Error('The search index is full. Run `grov reindex`.');
      passage[0] = end.ordinal;
      db.run(
        'INSERT INTO search_passages VALUES (?, ?, ?, ?)',
        rowId(collection, end.ordinal),
        id,
        key,
        asBytes(passage),
      );
      times.set(end.ordinal++, passage === passages[0] ? time : Number.NaN);
      end.terms += passage.length;
    }
  writeTimes(db, collection, times);
  flushTail(db, collection, end.terms - termsBefore);
  db.run('UPDATE search_collections SET state = ? WHERE id = ?', JSON.stringify(state), id);
}

function flushTail(db: Database, collection: Collection, addedTerms: number): void {
  const { end, shards, layout } = collection;
  // Flush a little more than was added, or the tail would grow without bound.
  const steps = Math.ceil((1.25 * SHARDS * addedTerms) / layout.tailTerms);
  const due = shards
    .filter(({ terms }) => end.terms - terms > layout.tailTerms)
    .sort((a, b) => a.terms - b.terms)
    .slice(0, steps);
  if (!due[0]) return;
  const starts = shards.map((shard) => (due.includes(shard) ? shard.ordinal : SKIP_SLOT));
  const firstOrdinals = new Int32Array(FILTER_SLOTS).map((_, slot) => starts[shardAt(slot)] as number);

  for (let from = due[0].ordinal; from < end.ordinal; ) {
    const segment = segmentAt(collection, from);
    const to = (segment + 1) << layout.eraBits;
    extendLists(db, collection, segment, invert(readRange(db, collection, from, to), firstOrdinals));
    from = to;
  }
  for (const shard of due) Object.assign(shard, end);
}

/** Appends to all lists in one statement, since a call into SQLite costs more than a row. */
function extendLists(db: Database, collection: Collection, segment: number, lists: Map<number, number[]>): void {
  const all: number[] = [];
  const slices: string[] = [];
  for (const term of Uint32Array.from(lists.keys()).sort()) {
    const postings = lists.get(term | 0) ?? [];
    // One number for each term: the offset of its bytes in `all`, and in the lowest 20 bits their length.
    slices.push(`"${term}":${(all.length * 4 + 1) * 2 ** 20 + postings.length * 4}`);
    for (const posting of postings) all.push(posting);
  }
  const sql = `INSERT INTO search_postings
    SELECT ${listId('?2', 'key')}, substr(?4, value >> 20, value & 0xfffff) FROM json_each(?3) WHERE true
    ON CONFLICT DO UPDATE SET postings = CAST(postings || excluded.postings AS BLOB)`;
  db.run(sql, collection.id, segment, `{${slices.join()}}`, asBytes(Int32Array.from(all)));
}

function readRange(db: Database, collection: Collection, from: number, to: number): Int32Array {
  const sql = `SELECT ${concatBlobs('terms')} FROM search_passages WHERE id >= ? AND id < ?`;
  return numbersIn(db.value(sql, rowId(collection, from), rowId(collection, to)));
}

function writeTimes(db: Database, collection: Collection, times: Map<number, number>): void {
  const rows = new Map<number, Float64Array>();
  for (const [ordinal, time] of times) {
    const id = rowId(collection, ordinal - (ordinal % TIMES_PER_ROW));
    let row = rows.get(id);
    if (!row) {
      row = new Float64Array(TIMES_PER_ROW).fill(REMOVED);
      asBytes(row).set(db.value<Uint8Array>('SELECT times FROM search_times WHERE id = ?', id) ?? []);
      rows.set(id, row);
    }
    row[ordinal % TIMES_PER_ROW] = time;
  }
  for (const [id, row] of rows) db.run('INSERT OR REPLACE INTO search_times VALUES (?, ?)', id, asBytes(row));
}

/** Each document's time, at the ordinal of its first passage. */
export function readTimes(db: Database, collection: Collection): Float64Array {
  const first = rowId(collection, 0);
  const sql = `SELECT ${concatBlobs('times')} FROM search_times WHERE id >= ? AND id < ?`;
  const blob = db.value<Uint8Array | null>(sql, first, first + MAX_PASSAGES);
  return blob ? new Float64Array(blob.buffer, blob.byteOffset, collection.end.ordinal) : new Float64Array();
}

/** As `readTimes`, as if all documents but these were removed. */
export function readTimesAmong(db: Database, collection: Collection, keys: readonly number[]): Float64Array {
  const all = readTimes(db, collection);
  const times = new Float64Array(all.length).fill(REMOVED);
  const sql = `SELECT json_group_array(passage.id % ${MAX_PASSAGES}) FROM json_each(?2) AS wanted
    CROSS JOIN search_passages AS passage ON collection = ?1 AND passage.key = wanted.value`;
  const ordinals: number[] = JSON.parse(db.value<string>(sql, collection.id, JSON.stringify(keys)) ?? '[]');
  for (const ordinal of ordinals) times[ordinal] = all[ordinal] as number;
  return times;
}

/** Each term's postings. */
export function readPostings(db: Database, collection: Collection, terms: readonly number[]): PostingList[] {
  const firstOrdinals = new Int32Array(FILTER_SLOTS).fill(SKIP_SLOT);
  for (const term of terms) firstOrdinals[term >>> FILTER_SHIFT] = shardForTerm(collection, term).ordinal;
  const tailStart = Math.min(...collection.shards.map(({ ordinal }) => ordinal));
  const tail = invert(readRange(db, collection, tailStart, collection.end.ordinal), firstOrdinals);
  const segments = JSON.stringify(
    Array.from({ length: segmentAt(collection, collection.end.ordinal) + 1 }, (_, segment) => segment),
  );
  const sql = `SELECT ${concatBlobs('postings')} FROM json_each(?2) AS segment
      CROSS JOIN search_postings AS list ON list.id = ${listId('segment.value', '?3')}`;
  return terms.map((term) => {
    const isFlushed = shardForTerm(collection, term).ordinal > 0;
    return {
      flushed: numbersIn(isFlushed ? db.value(sql, collection.id, segments, term) : undefined),
      tail: new Int32Array(tail.get(term) ?? []),
    };
  });
}

function selectPassages(db: Database, where: string, ...values: (string | number)[]): StoredPassage[] {
  return db
    .all<{ key: number; terms: Uint8Array }>(
      `SELECT key, terms FROM search_passages WHERE ${where} ORDER BY id`,
      ...values,
    )
    .map(({ key, terms }) => ({ key, passage: numbersIn(terms) }));
}

export const passagesAt = (db: Database, collection: Collection, ordinals: readonly number[]): StoredPassage[] =>
  selectPassages(
    db,
    'id IN (SELECT value FROM json_each(?))',
    JSON.stringify(ordinals.map((at) => rowId(collection, at))),
  );

const passagesByKey = (db: Database, collection: Collection, keys: readonly number[]): StoredPassage[] =>
  selectPassages(db, 'collection = ? AND key IN (SELECT value FROM json_each(?))', collection.id, JSON.stringify(keys));

/** Deletes the documents' postings too, since a forgotten word could be recovered from its hash by guessing. */
export function removeDocuments(db: Database, collection: Collection, keys: readonly number[]): void {
  const removed = new Map<number, number>();
  const termsBySegment = new Map<number, Set<number>>();
  for (const { passage } of passagesByKey(db, collection, keys)) {
    const ordinal = passage[0] as number;
    const segment = segmentAt(collection, ordinal);
    const terms = termsBySegment.get(segment) ?? new Set();
    termsBySegment.set(segment, terms);
    for (const term of passage.subarray(HEADER)) if (ordinal < shardForTerm(collection, term).ordinal) terms.add(term);
    removed.set(ordinal, REMOVED);
    db.run('DELETE FROM search_passages WHERE id = ?', rowId(collection, ordinal));
  }
  writeTimes(db, collection, removed);
  for (const [segment, terms] of termsBySegment) {
    for (const term of terms) {
      const list = [collection.id, segment, term];
      const postings = numbersIn(db.value(`SELECT postings FROM search_postings WHERE id = ${LIST}`, ...list));
      const kept = postings.filter((posting) => !removed.has(posting >> IMPACT_BITS));
      if (kept.length === 0) db.run(`DELETE FROM search_postings WHERE id = ${LIST}`, ...list);
      else db.run(`UPDATE search_postings SET postings = ?4 WHERE id = ${LIST}`, ...list, asBytes(kept));
    }
  }
}

/** Renames a collection. The name null retires it, and `shrinkRetired` then deletes its rows. */
export function renameCollection(db: Database, name: string, to: string | null): void {
  db.run('UPDATE search_collections SET name = ? WHERE name = ?', to, name);
}

/** Deletes a few rows of a retired collection. Returns false if there is none. */
export function shrinkRetired(db: Database, rows: number): boolean {
  const id = db.value<number>('SELECT id FROM search_collections WHERE name IS NULL');
  if (id === undefined) return false;
  const bitsBelowCollection = { search_passages: 23, search_postings: 42, search_times: 23 };
  const isEmpty = Object.entries(bitsBelowCollection).every(([table, bits]) => {
    const some = `SELECT id FROM ${table} WHERE id >= (?1 << ${bits}) AND id < ((?1 + 1) << ${bits}) LIMIT ?2`;
    return db.run(`DELETE FROM ${table} WHERE id IN (${some})`, id, rows).changes < rows;
  });
  if (isEmpty) db.run('DELETE FROM search_collections WHERE id = ?', id);
  return true;
}
