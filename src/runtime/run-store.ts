// runs.db, which keeps gro's sessions word for word. A "run" is one stored session.
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { Database, IN_MEMORY, type Migration } from '../base/database';
import { isRunning, pidSpace } from '../base/host-process';
import { type Env, grovHome } from '../base/paths';
import { clip, oneLine } from '../base/text';
import type { Effort } from '../models/adapter';
import type { ModelChoice } from '../models/model-choice';
import { openSearchIndex, searchSchema } from '../search/search-index';
import type { Head } from './paging/head';
import type { RunStep, RunStepBody } from './steps';

// Text is stored as JSON, because plain SQLite text would not preserve a NUL or a lone surrogate.
const SCHEMA = `
  CREATE TABLE runs (
    key INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, cwd TEXT NOT NULL, title TEXT,
    created INTEGER NOT NULL, updated INTEGER NOT NULL, state TEXT NOT NULL, pid INTEGER, pidSpace TEXT);
  CREATE INDEX runs_by_folder ON runs (cwd, updated);
  CREATE TABLE steps (
    run INTEGER NOT NULL, seq INTEGER NOT NULL, kind TEXT NOT NULL, body TEXT NOT NULL, PRIMARY KEY (run, seq));
  CREATE INDEX prompts ON steps (run, seq) WHERE kind = 'prompt';
  CREATE TABLE pages (
    run INTEGER NOT NULL, number INTEGER NOT NULL, title TEXT NOT NULL, parts INTEGER NOT NULL, PRIMARY KEY (run, number));
  CREATE TABLE passages (
    key INTEGER PRIMARY KEY, run INTEGER NOT NULL, page INTEGER NOT NULL, part INTEGER NOT NULL, text TEXT NOT NULL,
    UNIQUE (run, page, part));`;

/** What the model knows of one version of a file. */
export interface SeenFile {
  hash: string;
  /** The lines that it has seen, each range from one index up to another. */
  lines: [number, number][];
  /** The reply that last read new lines. Its other calls were made without them. */
  readIn?: number;
  /** The index of a line that was too long to show whole. */
  clipped?: number;
  /** If the model made the file, a hash of the encoding and line endings that it gave it. */
  own?: string;
}

const IMAGES =
  'CREATE TABLE images (run INTEGER NOT NULL, id TEXT NOT NULL, data BLOB NOT NULL, PRIMARY KEY (run, id))';

/** What a resumed session needs besides its steps. It is stored as JSON, and refers to steps by their `seq`. */
export interface RunState {
  /** The user's choices, which hold until the user makes others. */
  choice: ModelChoice & { contextTokens?: number; memory?: string; summarizerModel?: string };
  effort?: Effort;
  /**
   * A hash of the last request's model, instructions and tools. When it changes, thinking signatures become invalid.
   */
  prefix?: string;
  head: Head;
  /** The first step that is not on a page. */
  firstLive: number;
  /** The last step at the time of the last move. Steps up to here are sent without their @@ephemeral@@ lines. */
  settled: number;
  /** Steps up to here are sent without their thinking and signatures. */
  unsigned: number;
  /** Steps up to here are sent without their images. */
  imagesHidden?: number;
  /** Steps that hold a copy of a page which the model released with @@unref@@. The next move drops their text. */
  released: number[];
  /** Released steps whose text is no longer sent. */
  dropped: number[];
  /** The summary of the steps before `cut`, ready for the next move. */
  prepared?: { cut: number; summary: string };
  /** The provider's token count divided by gro's estimate of it. */
  scale: number;
  /** By real path, the most recently used last. */
  seen?: Record<string, SeenFile>;
}

export interface SessionInfo {
  id: string;
  cwd: string;
  /** The start of the first prompt. */
  title: string;
  model: string;
  created: number;
  updated: number;
  steps: number;
}

/** One stored session. No other process can resume it until `release`. */
export interface Run {
  db: Database;
  key: number;
  id: string;
  created: number;
  state: RunState;
  save(state?: RunState): void;
  append(body: RunStepBody): RunStep;
  liveSteps(): RunStep[];
  release(): void;
}

interface RunRow extends Pick<Run, 'key' | 'id' | 'created'> {
  state: string;
  pid: number | null;
  pidSpace: string | null;
}

export const MIGRATIONS: Migration[] = [(db) => db.exec(SCHEMA + searchSchema), (db) => db.exec(IMAGES)];

export const runsPath = (env: Env): string => join(grovHome(env), 'runs.db');

export const openRuns = (env: Env, persist = true): Database =>
  new Database(persist ? runsPath(env) : IN_MEMORY, MIGRATIONS);

/** Newest first. Without `cwd`, those of every folder. */
export function listRuns(db: Database, cwd?: string, limit = -1): SessionInfo[] {
  const sql = `SELECT id, cwd, title, state ->> '$.choice.model' AS model, created, updated,
    (SELECT max(seq) FROM steps WHERE run = key) AS steps
    FROM runs WHERE title IS NOT NULL ${cwd ? 'AND cwd = ?' : ''} ORDER BY updated DESC LIMIT ?`;
  return db.all(sql, ...(cwd ? [cwd] : []), limit);
}

/** Newest first. */
export function recentPrompts(db: Database, cwd: string, limit: number): string[] {
  const sql = `SELECT body FROM runs JOIN steps ON run = key
    WHERE cwd = ? AND kind = 'prompt' AND body ->> 'origin' = 'human' ORDER BY updated DESC, seq DESC LIMIT ?`;
  return db.all<{ body: string }>(sql, cwd, limit).map(({ body }) => JSON.parse(body).text);
}

function findRun(db: Database, cwd: string, resume: string | true): RunRow {
  const id = resume === true ? listRuns(db, cwd, 1)[0]?.id : resume;
  if (!id) throw new Error('This folder has no session to continue. `gro --list --all` shows those of other folders.');
  const [row, other] = db.all<RunRow>('SELECT * FROM runs WHERE substr(id, 1, length(?1)) = ?1 LIMIT 2', id);
  if (!row) throw new Error(`There is no session "${id}". \`gro --list\` shows them.`);
  if (other) throw new Error(`Several sessions start with "${id}". Give more of the id.`);
  if (row.pid !== process.pid && isRunning(row))
    throw new Error(`Session ${row.id} is open in process ${row.pid}. End that first.`);
  return row;
}

/** Returns the session's whole id. */
export function deleteRun(db: Database, cwd: string, idPrefix: string): string {
  return db.write(() => {
    const { key, id } = findRun(db, cwd, idPrefix);
    const passages = db.all<{ key: number }>('SELECT key FROM passages WHERE run = ?', key).map((row) => row.key);
    openSearchIndex(db).remove(id, passages);
    for (const table of ['steps', 'pages', 'passages', 'images']) db.run(`DELETE FROM ${table} WHERE run = ?`, key);
    db.run('DELETE FROM runs WHERE key = ?', key);
    return id;
  });
}

export const NEW_STATE: Readonly<RunState> = {
  choice: {},
  head: { task: [], important: [], summaries: [] },
  firstLive: 1,
  settled: 0,
  unsigned: 0,
  released: [],
  dropped: [],
  scale: 1,
};

function createRun(db: Database, cwd: string): RunRow {
  const sql = 'INSERT INTO runs (id, cwd, created, updated, state) VALUES (?1, ?2, ?3, ?3, ?4) RETURNING *';
  return db.get(sql, randomUUID().replace('-', '').slice(0, 12), cwd, Date.now(), JSON.stringify(NEW_STATE)) as RunRow;
}

/**
 * A time later than any other in this folder, so that `gro -c` finds the session last used even if the clock was set
 * back.
 */
const nextUpdateTime = (db: Database, cwd: string): number =>
  Math.max(Date.now(), (db.value<number | null>('SELECT max(updated) FROM runs WHERE cwd = ?', cwd) ?? 0) + 1);

/** Starts a session, or resumes one: `resume` is a prefix of its id, or `true` for the folder's last. */
export function acquireRun(db: Database, cwd: string, resume?: string | true): Run {
  const { key, id, created, ...row } = db.write(() => {
    const found = resume ? findRun(db, cwd, resume) : createRun(db, cwd);
    const sql = 'UPDATE runs SET pid = ?, pidSpace = ?, cwd = ?, updated = ? WHERE key = ?';
    db.run(sql, process.pid, pidSpace(), cwd, nextUpdateTime(db, cwd), found.key);
    return found;
  });
  const state: RunState = JSON.parse(row.state);
  let last = db.value<number | null>('SELECT max(seq) FROM steps WHERE run = ?', key) ?? 0;

  function append(body: RunStepBody): RunStep {
    const seq = last + 1;
    db.write(() => {
      const { changes } = db.run(
        'INSERT OR IGNORE INTO steps VALUES (?, ?, ?, ?)',
        key,
        seq,
        body.kind,
        JSON.stringify(body),
      );
      if (changes === 0) throw new Error(`Session ${id} was continued elsewhere. Resume it with \`gro -r ${id}\`.`);
      if (body.kind !== 'prompt') return;
      const title = clip(oneLine(body.text.slice(0, 400)), 100);
      db.run(
        'UPDATE runs SET title = coalesce(title, ?), updated = ? WHERE key = ?',
        title,
        nextUpdateTime(db, cwd),
        key,
      );
    });
    last = seq;
    return { ...body, seq };
  }

  return {
    db,
    key,
    id,
    created,
    state,
    append,
    save: (next = state) => void db.run('UPDATE runs SET state = ? WHERE key = ?', JSON.stringify(next), key),
    liveSteps() {
      const sql = "SELECT '[' || group_concat(body, ',' ORDER BY seq) || ']' FROM steps WHERE run = ? AND seq >= ?";
      const bodies: RunStepBody[] = JSON.parse(db.value<string | null>(sql, key, state.firstLive) ?? '[]');
      return bodies.map((body, index) => Object.assign(body, { seq: state.firstLive + index }));
    },
    release() {
      if (last === 0) db.run('DELETE FROM runs WHERE key = ?', key);
      else
        db.run(
          'UPDATE runs SET pid = NULL, updated = ? WHERE key = ? AND pid = ?',
          nextUpdateTime(db, cwd),
          key,
          process.pid,
        );
    },
  };
}
