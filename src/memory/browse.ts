// Looking through memories by hand: by filters, newest first, or by words within those filters.
import type { Database, SqlValue } from '../base/database';
import { allProjects } from '../base/project';
import { CANDIDATES } from '../search/features';
import { openSearchIndex, type SearchHit } from '../search/search-index';
import type { Memory } from './memory';

export interface Filter {
  project?: string;
  author?: string;
  kind?: Memory['kind'];
  /** A file, or a folder. */
  file?: string;
  since?: number;
  before?: number;
}

/** A memory's place among all, by age. */
export interface Slot {
  at: number;
  key: number;
}

type Clause = [sql: string, ...values: SqlValue[]];

// Naming the projects lets the key of memory_files, which starts with one, serve a search by path.
const IN_PROJECTS = 'project IN (SELECT id FROM projects WHERE id = coalesce(?, id))';

const COLUMNS = {
  project: 'project = ?',
  author: 'author = ?',
  kind: 'kind = ?',
  since: 'created_at >= ?',
  before: 'created_at < ?',
} as const;

function byColumns(filter: Filter): Clause {
  const given = Object.entries(COLUMNS).flatMap(([name, sql]) => {
    const value = filter[name as keyof typeof COLUMNS];
    return value === undefined ? [] : { sql, value };
  });
  return [given.map(({ sql }) => sql).join(' AND ') || '1', ...given.map(({ value }) => value)];
}

/** Selects keys. In a sorted list, all that starts with a folder and a slash comes before that folder and a zero. */
function byFile(project: string | undefined, file: string): Clause {
  const path = file.replace(/^\.\/|\/+$/g, '');
  const from = `SELECT memory AS key FROM memory_files WHERE ${IN_PROJECTS} AND`;
  const sql = `${from} path = ? UNION ALL ${from} path > ? AND path < ?`;
  return [sql, project ?? null, path, project ?? null, `${path}/`, `${path}0`];
}

const FEW_KEYS = 1000;

/** Up to `limit` of those older than `after`. */
export function newestSlots(db: Database, filter: Filter, limit: number, after?: Slot): Slot[] {
  const [where, ...values] = byColumns(filter);
  const [keys, ...paths] = filter.file ? byFile(filter.project, filter.file) : [];
  const { at, key } = after ?? { at: Number.MAX_SAFE_INTEGER, key: 0 };
  // A few keys are looked up and sorted. Among many, a walk from the newest soon has enough.
  const isFew = keys && !db.get(`SELECT 1 FROM (${keys}) LIMIT 1 OFFSET ${FEW_KEYS}`, ...paths);
  const sql = `SELECT created_at AS at, key FROM memories ${isFew ? 'NOT INDEXED' : 'INDEXED BY memories_by_time'}
    WHERE ${where} ${keys ? `AND key IN (${keys})` : ''} AND (created_at, key) < (?, ?)
    ORDER BY created_at DESC, key DESC LIMIT ?`;
  return db.all(sql, ...values, ...paths, at, key, limit);
}

/** Undefined if the filter lets all through. Both lists come from an index alone, which a join of them would not. */
function keysWithin(db: Database, project: string, { file, author, kind, since }: Filter): number[] | undefined {
  const keysOf = ([sql, ...values]: Clause): number[] =>
    JSON.parse(db.value<string>(`SELECT json_group_array(key) FROM (${sql})`, ...values) ?? '[]');
  const ofFile = file ? keysOf(byFile(project, file)) : undefined;
  if ((author ?? kind ?? since) === undefined) return ofFile;
  const [where, ...values] = byColumns({ project, author, kind, since });
  const keys = keysOf([`SELECT key FROM memories INDEXED BY memories_by_author WHERE ${where}`, ...values]);
  return ofFile ? keys.filter(isOneOf(ofFile)) : keys;
}

function isOneOf(keys: readonly number[]): (key: number) => boolean {
  const marks = new Uint8Array(1 + keys.reduce((most, key) => Math.max(most, key), 0));
  for (const key of keys) marks[key] = 1;
  return (key) => marks[key] === 1;
}

/** A search among this many keys is slow, and a search of everything is likely to find enough of them. */
const WIDE = { keys: 15_000, enoughHits: 40 };

function hitsWithin(db: Database, project: string, text: string, filter: Filter): SearchHit[] {
  const search = (among?: number[]) =>
    openSearchIndex(db).search(project, { text, before: filter.before, among, limit: CANDIDATES });
  const keys = keysWithin(db, project, filter);
  if (!keys || keys.length < WIDE.keys) return keys?.length === 0 ? [] : search(keys);
  const hits = search();
  const passes = isOneOf(keys);
  const passing = hits.filter(({ key }) => passes(key));
  return hits.length < CANDIDATES || passing.length >= WIDE.enoughHits ? passing : search(keys);
}

/** The keys of the best matches, best first. */
export function bestKeys(db: Database, text: string, filter: Filter): number[] {
  const projects = filter.project ? [filter.project] : allProjects(db).map(({ id }) => id);
  const ranked = projects.flatMap((project) => {
    const hits = hitsWithin(db, project, text, filter);
    // A score compares only within its project, so each project's best stands where its fit to the words puts it.
    const fit = Math.max(0.001, ...hits.map(({ confidence }) => confidence));
    return hits.map(({ key, score }) => ({ key, score: score - (hits[0]?.score ?? 0) + 2 * Math.log(fit) }));
  });
  return ranked
    .sort((a, b) => b.score - a.score)
    .slice(0, CANDIDATES)
    .map(({ key }) => key);
}

export interface Contribution {
  author: string;
  project: string;
  kind: Memory['kind'];
  count: number;
  latest: number;
}

export const contributions = (db: Database): Contribution[] =>
  db.all(`SELECT project, author, kind, count(*) AS count, max(created_at) AS latest
    FROM memories INDEXED BY memories_by_author GROUP BY 1, 2, 3`);

/** Paths with memories that hold `part`. */
export const pathsLike = (db: Database, project: string | undefined, part: string, limit: number): string[] =>
  db
    .all<{ path: string }>(
      `SELECT DISTINCT path FROM memory_files WHERE ${IN_PROJECTS} AND path LIKE ? ESCAPE '!' LIMIT ?`,
      ...[project ?? null, `%${part.replace(/[!%_]/g, '!$&')}%`, limit],
    )
    .map(({ path }) => path);
