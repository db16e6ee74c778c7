import type { Database } from '../base/database';
import { toPassages } from '../search/passages';
import { type NewDocument, openSearchIndex, type SearchDocument } from '../search/search-index';
import { type Memory, subjectFiles } from './memory';

interface MemoryRow {
  key: number;
  project: string;
  superseded_by: string | null;
  record: string;
}

const READ_BATCH = 50;

const fromRow = ({ record, project, superseded_by }: MemoryRow): Memory =>
  Object.assign(JSON.parse(record), { project, superseded_by: superseded_by ?? undefined });

const fromOptionalRow = (row: MemoryRow | undefined) => row && fromRow(row);

export const memoryById = (db: Database, id: string): Memory | undefined =>
  fromOptionalRow(db.get('SELECT * FROM memories WHERE id = ?', id));

export const memoryByKey = (db: Database, key: number): Memory | undefined =>
  fromOptionalRow(db.get('SELECT * FROM memories WHERE key = ?', key));

/** In the order given. They are read in batches, because a call into SQLite costs as much as parsing a record. */
function* memoriesByKeys(db: Database, keys: readonly number[]): Generator<Memory> {
  const sql = 'SELECT project, superseded_by, record FROM json_each(?) CROSS JOIN memories ON memories.key = value';
  for (let at = 0; at < keys.length; at += READ_BATCH)
    yield* db.all<MemoryRow>(sql, JSON.stringify(keys.slice(at, at + READ_BATCH))).map(fromRow);
}

/** By its id, or by the start of one. */
export function requireMemory(db: Database, id: string): Memory {
  const sql = 'SELECT * FROM memories WHERE id >= ?1 AND id < ?1 || char(1114111) ORDER BY id LIMIT 5';
  const [first, ...others] = db.all<MemoryRow>(sql, id).map(fromRow);
  if (first?.id === id) return first;
  if (!first || id.length < 4) throw new Error(`No memory has the id "${id}". \`grov status\` lists them.`);
  if (others.length === 0) return first;
  throw new Error(`"${id}" starts several ids: ${[first, ...others].map((memory) => memory.id).join(', ')}.`);
}

type PageCursor = { created_at: number; key: number };

/** Newest first. They are read a page at a time, so the whole store can be listed in little memory. */
export function* listMemories(db: Database, project: string | undefined, commits: boolean): Generator<Memory> {
  const where = [project && 'project = ?3', !commits && "(kind = 'commit') = 0", '(created_at, key) < (?1, ?2)'];
  // Both indexes are already in this order, so SQLite need not sort every memory to return the newest.
  const sql = `SELECT created_at, key FROM memories INDEXED BY memories_by_${project && !commits ? 'age' : 'time'}
    WHERE ${where.filter(Boolean).join(' AND ')} ORDER BY created_at DESC, key DESC LIMIT 500`;
  for (let after: PageCursor | undefined = { created_at: Number.MAX_SAFE_INTEGER, key: 0 }; after; ) {
    const page: PageCursor[] = db.all(sql, after.created_at, after.key, ...(project ? [project] : []));
    const keys = page.map(({ key }) => key);
    yield* memoriesByKeys(db, keys);
    after = page.at(-1);
  }
}

/** Those that have pins, grouped by the first file that they pin. */
export function listMemoriesByPinnedFile(
  db: Database,
  project: string | undefined,
  commits: boolean,
): Iterable<Memory> {
  const sql = `SELECT key, record ->> '$.pins[0].path' AS path FROM memories
    WHERE ${project ? 'project = ?1' : '?1 IS NULL'} AND (?2 OR kind != 'commit') AND path IS NOT NULL ORDER BY project, path`;
  const keys = db.all<{ key: number }>(sql, project ?? null, Number(commits)).map(({ key }) => key);
  return memoriesByKeys(db, keys);
}

/** The search documents of a project's memories after the key `after`, in key order. */
export function documentsAfter(db: Database, project: string, after: number, limit: number): SearchDocument[] {
  // The unary plus stops SQLite from using an index by project, which would sort the whole project for each batch.
  const sql = 'SELECT key, record FROM memories WHERE key > ? AND +project = ? ORDER BY key LIMIT ?';
  return db.all<MemoryRow>(sql, after, project, limit).map((row) => searchDocument(row.key, fromRow(row)));
}

export const latestMemoryTime = (db: Database, project: string): number | undefined =>
  [0, 1]
    .map((commits) =>
      db.value<number | null>(
        `SELECT max(created_at) FROM memories WHERE project = ? AND (kind = 'commit') = ?`,
        project,
        commits,
      ),
    )
    .find((time) => time !== null);

export const countMemories = (db: Database, project: string, commits: boolean): number =>
  db.value(`SELECT count(*) FROM memories WHERE project = ? AND (kind = 'commit') = ?`, project, Number(commits)) ?? 0;

/** Memories about a file, from sessions and people before those from git, and then newest first. */
export function memoriesByFile(
  db: Database,
  project: string,
  path: string,
  limit: number,
  advisingOnly = false,
): Memory[] {
  const sql = `SELECT * FROM memories WHERE key IN (
      SELECT key FROM memory_files JOIN memories ON key = memory WHERE memory_files.project = ? AND path = ? AND advises >= ?
      ORDER BY kind = 'commit', created_at DESC LIMIT ?)
    ORDER BY kind = 'commit', created_at DESC`;
  return db.all<MemoryRow>(sql, project, path, Number(advisingOnly), limit).map(fromRow);
}

export const memoriesBySession = (db: Database, session: string): Memory[] =>
  db.all<MemoryRow>("SELECT * FROM memories WHERE record ->> 'session' = ? ORDER BY key", session).map(fromRow);

/** A task leaves a memory in each project that it worked in. */
export const taskMemoriesById = (db: Database, session: string, task: string): Memory[] =>
  db
    .all<{ id: string }>(
      `SELECT id FROM memories WHERE record ->> 'session' = ?1 AND ?2 IN (id, record ->> 'part_of')`,
      session,
      task,
    )
    .flatMap(({ id }) => memoryById(db, id) ?? []);

/** The memories that the same task left in other projects. */
export const otherParts = (db: Database, { id, session, part_of }: Memory): Memory[] =>
  session ? taskMemoriesById(db, session, part_of ?? id).filter((other) => other.id !== id) : [];

export const isForgotten = (db: Database, id: string): boolean => !!db.get('SELECT 1 FROM forgotten WHERE id = ?', id);

export const hasCommit = (db: Database, project: string, hash: string): boolean =>
  !!db.get('SELECT 1 FROM memories WHERE project = ? AND commit_hash = ?', project, hash);

/** The ids of the memories of commits that have no pins and that nobody has corrected, by the commit's hash. */
export function unpinnedCommits(db: Database, project: string): Map<string, string> {
  const sql = `SELECT commit_hash AS hash, id FROM memories WHERE project = ? AND commit_hash IS NOT NULL
    AND record ->> '$.pins[0]' IS NULL AND record ->> 'corrected_by' IS NULL`;
  return new Map(db.all<{ hash: string; id: string }>(sql, project).map(({ hash, id }) => [hash, id]));
}

export const searchDocument = (key: number, memory: Memory): SearchDocument => ({ key, ...searchableText(memory) });

function searchableText(memory: Memory): Omit<SearchDocument, 'key'> {
  const { task, goal, reasoning_trace, decisions, constraints, commands, request = '' } = memory;
  const said = [...[goal, request].filter((text) => text && text !== task), ...reasoning_trace].join('\n');
  const statements = [
    ...decisions.flatMap(({ choice, reason, rejected = [] }) => [choice, reason, ...rejected]),
    ...constraints,
    ...(memory.dead_ends ?? []),
    ...(memory.keywords ? [memory.keywords.join(', ')] : []),
  ];
  const body = [said, ...statements.filter((text) => !said.includes(text)), ...commands.flatMap(Object.values)];
  return { time: Date.parse(memory.created_at), title: task, body: body.join('\n'), files: subjectFiles(memory) };
}

function deleteFileRows(db: Database, key: number, memory: Memory): void {
  const sql = 'DELETE FROM memory_files WHERE project = ? AND path = ? AND advises IN (0, 1) AND memory = ?';
  for (const path of memory.files_touched) db.run(sql, memory.project, path, key);
}

const serialise = (memory: Memory) => JSON.stringify({ ...memory, project: undefined, superseded_by: undefined });

function insert(db: Database, memory: Memory, key: number | null, record = serialise(memory)): number {
  const { id, project, kind, author, commit = null, created_at, superseded_by = null } = memory;
  const values = [key, id, project, kind, author, commit, Date.parse(created_at), superseded_by, record];
  // OR REPLACE makes SQLite keep a statement journal, which slows imports, so new rows go without it.
  const sql = `INSERT ${key === null ? '' : 'OR REPLACE'} INTO memories VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)`;
  const { rowid } = db.run(sql, ...values);
  insertFileRows(db, rowid, memory);
  return rowid;
}

function insertFileRows(db: Database, key: number, memory: Memory): void {
  const { kind, project } = memory;
  const advises = kind === 'note' || (!memory.trivial && memory.decisions.length + memory.constraints.length > 0);
  const subjects = new Set(subjectFiles(memory));
  for (const path of memory.files_touched) {
    const sql = 'INSERT OR IGNORE INTO memory_files VALUES (?, ?, ?, ?)';
    db.run(sql, project, path, Number(advises && subjects.has(path)), key);
  }
}

/** Derives anew which memories are about which files. */
export function refileMemories(db: Database): void {
  db.run('DELETE FROM memory_files');
  const sql = 'SELECT * FROM memories WHERE key > ? ORDER BY key LIMIT 500';
  for (let rows = db.all<MemoryRow>(sql, 0); rows.length > 0; rows = db.all(sql, rows.at(-1)?.key ?? 0))
    for (const row of rows) insertFileRows(db, row.key, fromRow(row));
}

function isNew(db: Database, { id, project, commit }: Memory): boolean {
  const known = 'SELECT 1 FROM memories WHERE id = ?1 UNION ALL SELECT 1 FROM forgotten WHERE id = ?1';
  return !db.get(known, id) && !(commit && (isForgotten(db, commit) || hasCommit(db, project, commit)));
}

/** Stores those that are neither known nor forgotten, in one transaction, and returns them. */
export function addMemories(db: Database, memories: readonly Memory[]): Memory[] {
  // Serialising and tokenising happen before the write lock is taken, so hooks can write between an import's batches.
  const ready = db
    .read(() => memories.filter((memory) => isNew(db, memory)))
    .map((memory) => ({ memory, record: serialise(memory), passages: toPassages(searchableText(memory)) }));
  if (ready.length === 0) return [];
  return db.write(() => {
    const documents = new Map<string, NewDocument[]>();
    const added: Memory[] = [];
    for (const { memory, record, passages } of ready) {
      if (!isNew(db, memory)) continue;
      const inProject = documents.get(memory.project) ?? [];
      documents.set(memory.project, inProject);
      inProject.push({ key: insert(db, memory, null, record), time: Date.parse(memory.created_at), passages });
      added.push(memory);
    }
    for (const [project, batch] of documents) openSearchIndex(db).putPassages(project, batch);
    return added;
  });
}

/** Puts `memory` in the place of the stored one with its id. */
export function replaceMemory(db: Database, memory: Memory): void {
  db.write(() => {
    const row = db.get<MemoryRow>('SELECT * FROM memories WHERE id = ?', memory.id);
    if (!row) return;
    const index = openSearchIndex(db);
    deleteFileRows(db, row.key, fromRow(row));
    if (row.project !== memory.project) index.remove(row.project, [row.key]);
    index.put(memory.project, [searchDocument(insert(db, memory, row.key), memory)]);
  });
}

export function deleteMemory(db: Database, id: string): void {
  db.write(() => {
    const row = db.get<MemoryRow>('DELETE FROM memories WHERE id = ? RETURNING *', id);
    if (!row) return;
    deleteFileRows(db, row.key, fromRow(row));
    openSearchIndex(db).remove(row.project, [row.key]);
    db.run('DELETE FROM memory_revisions WHERE id = ?', id);
    db.run('DELETE FROM rewrites WHERE id = ?', id);
    db.run('UPDATE memories SET superseded_by = ? WHERE superseded_by = ?', row.superseded_by, id);
  });
}

function moveRows(db: Database, rows: readonly MemoryRow[], to: string): void {
  const index = openSearchIndex(db);
  for (const from of new Set(rows.map(({ project }) => project).filter((project) => project !== to))) {
    const documents = rows
      .filter(({ project }) => project === from)
      .flatMap((row) => {
        const memory = fromRow(row);
        if (memory.commit && hasCommit(db, to, memory.commit)) {
          deleteMemory(db, memory.id);
          return [];
        }
        deleteFileRows(db, row.key, memory);
        return searchDocument(insert(db, { ...memory, project: to }, row.key), memory);
      });
    // In one call, since the postings of a common word would otherwise be rewritten for each.
    index.remove(
      from,
      documents.map(({ key }) => key),
    );
    index.put(to, documents);
  }
}

/** Moves up to `limit` memories to the project that theirs has joined, commits last. True if any were left to move. */
export function moveMemories(db: Database, from: string, to: string, limit: number): boolean {
  const sql = `SELECT * FROM memories WHERE project = ? ORDER BY kind = 'commit' LIMIT ?`;
  if (!db.get(sql, from, 1)) return false;
  db.write(() => moveRows(db, db.all(sql, from, limit), to));
  return true;
}

/** As `moveMemories`, for those that `markForMove` marked for the project `marked`. */
export function moveMarkedMemories(db: Database, marked: string, to: string, limit: number): boolean {
  const batch = 'SELECT id FROM memory_origins WHERE moving_to = ? ORDER BY id LIMIT ?';
  if (!db.get(batch, marked, 1)) return false;
  db.write(() => {
    moveRows(db, db.all(`SELECT * FROM memories WHERE id IN (${batch})`, marked, limit), to);
    db.run(`UPDATE memory_origins SET moving_to = NULL WHERE id IN (${batch})`, marked, limit);
  });
  return true;
}
