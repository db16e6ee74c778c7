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

/** A memory's position in the list by age, for paging. */
export interface ListPosition {
  at: number;
  key: number;
}

/** A piece of SQL, with the values of its parameters. */
interface Clause {
  sql: string;
  values: SqlValue[];
}

// The primary key of memory_files starts with the project. Listing the projects lets SQLite use it to search by path.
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
  return { sql: given.map(({ sql }) => sql).join(' AND ') || '1', values: given.map(({ value }) => value) };
}

/** Selects the keys for a file or a folder. `0` follows `/` in ASCII, so a folder's paths lie between `dir/` and `dir0`. */
function byFile(project: string | undefined, file: string): Clause {
  const path = file.replace(/^\.\/|\/+$/g, '');
  const from = `SELECT memory AS key FROM memory_files WHERE ${IN_PROJECTS} AND`;
  const sql = `${from} path = ? UNION ALL ${from} path > ? AND path < ?`;
  return { sql, values: [project ?? null, path, project ?? null, `${path}/`, `${path}0`] };
}

const FEW_KEYS = 1000;

/** Up to `limit` of those older than `after`. */
export function listNewest(db: Database, filter: Filter, limit: number, after?: ListPosition): ListPosition[] {
  const { sql: where, values } = byColumns(filter);
  const { sql: keys, values: paths } = filter.file ? byFile(filter.project, filter.file) : { sql: '', values: [] };
  const { at, key } = after ?? { at: Number.MAX_SAFE_INTEGER, key: 0 };
  // Few keys are quickest to look up and sort. With many, scanning from the newest memory fills the page sooner.
  const isFew = keys && !db.get(`SELECT 1 FROM (${keys}) LIMIT 1 OFFSET ${FEW_KEYS}`, ...paths);
  const sql = `SELECT created_at AS at, key FROM memories ${isFew ? 'NOT INDEXED' : 'INDEXED BY memories_by_time'}
    WHERE ${where} ${keys ? `AND key IN (${keys})` : ''} AND (created_at, key) < (?, ?)
    ORDER BY created_at DESC, key DESC LIMIT ?`;
  return db.all(sql, ...values, ...paths, at, key, limit);
}

/** Undefined if nothing is filtered. The two lists are intersected here, since a join in SQL would read the table's rows. */
function keysWithin(db: Database, project: string, { file, author, kind, since }: Filter): number[] | undefined {
  const selectKeys = ({ sql, values }: Clause): number[] =>
    JSON.parse(db.value<string>(`SELECT json_group_array(key) FROM (${sql})`, ...values) ?? '[]');
  const ofFile = file ? selectKeys(byFile(project, file)) : undefined;
  if ((author ?? kind ?? since) === undefined) return ofFile;
  const { sql: where, values } = byColumns({ project, author, kind, since });
  const keys = selectKeys({ sql: `SELECT key FROM memories INDEXED BY memories_by_author WHERE ${where}`, values });
  return ofFile ? keys.filter(isOneOf(ofFile)) : keys;
}

function isOneOf(keys: readonly number[]): (key: number) => boolean {
  const marks = new Uint8Array(1 + keys.reduce((most, key) => Math.max(most, key), 0));
  for (const key of keys) marks[key] = 1;
  return (key) => marks[key] === 1;
}

/** Restricting a search to this many keys is slow, so it first searches everything and filters the hits. */
const MANY_KEYS = 15_000;
const ENOUGH_HITS = 40;

function hitsWithin(db: Database, project: string, text: string, filter: Filter): SearchHit[] {
  const search = (among?: number[]) =>
    openSearchIndex(db).search(project, { text, before: filter.before, among, limit: CANDIDATES });
  const keys = keysWithin(db, project, filter);
  if (!keys || keys.length < MANY_KEYS) return keys?.length === 0 ? [] : search(keys);
  const hits = search();
  const passes = isOneOf(keys);
  const passing = hits.filter(({ key }) => passes(key));
  return hits.length < CANDIDATES || passing.length >= ENOUGH_HITS ? passing : search(keys);
}

/** The keys of the best matches, best first. */
export function searchKeys(db: Database, text: string, filter: Filter): number[] {
  const projects = filter.project ? [filter.project] : allProjects(db).map(({ id }) => id);
  const ranked = projects.flatMap((project) => {
    const hits = hitsWithin(db, project, text, filter);
    // Scores are comparable only within a project, so each project's are shifted to put its best hit at its confidence.
    const confidence = Math.max(0.001, ...hits.map((hit) => hit.confidence));
    return hits.map(({ key, score }) => ({ key, score: score - (hits[0]?.score ?? 0) + 2 * Math.log(confidence) }));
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

/** The paths that contain `part` and have memories. */
export const pathsLike = (db: Database, project: string | undefined, part: string, limit: number): string[] =>
  db
    .all<{ path: string }>(
      `SELECT DISTINCT path FROM memory_files WHERE ${IN_PROJECTS} AND path LIKE ? ESCAPE '!' LIMIT ?`,
      project ?? null,
      `%${part.replace(/[!%_]/g, '!$&')}%`,
      limit,
    )
    .map(({ path }) => path);
