// Stores a live session's steps until their turn ends, and how far the session has been captured.
import { resolve } from 'node:path';
import { type Checkout, distinctCheckouts } from '../../base/checkout';
import type { Database } from '../../base/database';
import type { SessionKey } from '../../base/events';
import type { Step } from './step';
import type { Task } from './task';

export interface Capture {
  lastStep: number;
  transcript: string | null;
  offset: number;
  tasks: Task[];
}

const UNCAPTURED = `FROM turn_steps WHERE host = ?1 AND session = ?2
  AND id > coalesce((SELECT last_step FROM captures WHERE host = ?1 AND session = ?2), 0)`;

export function logStep(db: Database, { host, session }: SessionKey, step: Step): void {
  const sql = 'INSERT INTO turn_steps (host, session, at, step) VALUES (?, ?, ?, ?)';
  db.run(sql, host, session, step.at, JSON.stringify(step));
}

/** Whether steps of some other turn than this one are still waiting. */
export const hasOpenTurn = (db: Database, { host, session }: SessionKey, except = ''): boolean =>
  !!db.get(`SELECT 1 ${UNCAPTURED} AND step ->> 'turn' != ?3 LIMIT 1`, host, session, except);

export const waitingSteps = (db: Database, { host, session }: SessionKey): { id: number; step: Step }[] =>
  db
    .all<{ id: number; step: string }>(`SELECT id, step ${UNCAPTURED} ORDER BY id`, host, session)
    .map(({ id, step }) => ({ id, step: JSON.parse(step) }));

/** The files of a checkout that other sessions' tools have changed since a time. Only the latest steps are looked at. */
export function pathsChangedByOthers(
  db: Database,
  { host, session }: SessionKey,
  root: string,
  since: number,
): Set<string> {
  const sql = `SELECT value ->> 'path' AS path FROM turn_steps, json_each(step, '$.changes')
    WHERE turn_steps.id > (SELECT max(id) FROM turn_steps) - 2000 AND at >= ? AND (host, session) != (?, ?)
      AND value ->> 'root' = ?`;
  return new Set(db.all<{ path: string }>(sql, since, host, session, root).map(({ path }) => path));
}

export function eraseSteps(db: Database, { host, session }: SessionKey, turns: readonly string[]): void {
  const sql = `DELETE FROM turn_steps WHERE host = ? AND session = ? AND step ->> 'turn' IN (SELECT value FROM json_each(?))`;
  if (turns.length > 0) db.run(sql, host, session, JSON.stringify(turns));
}

export function readCapture(db: Database, { host, session }: SessionKey): Capture {
  const sql = `SELECT last_step AS lastStep, transcript, transcript_offset AS offset, tasks FROM captures WHERE host = ? AND session = ?`;
  const row = db.get<Omit<Capture, 'tasks'> & { tasks: string }>(sql, host, session);
  return row ? { ...row, tasks: JSON.parse(row.tasks) } : { lastStep: 0, transcript: null, offset: 0, tasks: [] };
}

/**
 * The files of the session's latest tasks: the last task's first, and within a task changed files before read ones.
 * Those of another checkout than the one at `here` have absolute paths.
 */
export const sessionFiles = (db: Database, session: SessionKey, here: string): string[] =>
  readCapture(db, session)
    .tasks.toReversed()
    .flatMap(({ files, root = here }) =>
      files
        .toSorted((a, b) => Number(a.action === 'read') - Number(b.action === 'read'))
        .map(({ path }) => (root === here ? path : resolve(root, path))),
    );

/** The checkouts that the session's latest tasks and its running turn have used. */
export function sessionCheckouts(db: Database, session: SessionKey): Checkout[] {
  const steps = waitingSteps(db, session).flatMap(({ step }) => (step.type === 'tool' ? step : []));
  const used = [...readCapture(db, session).tasks, ...steps].flatMap(({ checkouts = [] }) => checkouts);
  return distinctCheckouts(used);
}

export function saveCapture(db: Database, { host, session }: SessionKey, capture: Capture, now: number): void {
  const { lastStep, transcript, offset, tasks } = capture;
  const sql = 'INSERT OR REPLACE INTO captures VALUES (?, ?, ?, ?, ?, ?, ?)';
  db.run(sql, host, session, now, lastStep, transcript, offset, JSON.stringify(tasks));
}

export interface TranscriptFile {
  path: string;
  bytes: number;
  createdAt: number;
}

/**
 * Records a transcript's size when Grove first sees it, so that no hook reads its earlier history. A file that was begun
 * since the session's last turn has none, and its first row may tell of a rewind.
 */
export function markTranscript(db: Database, { host, session }: SessionKey, file: TranscriptFile, now: number): void {
  const sql = `INSERT INTO captures (host, session, at, transcript, transcript_offset) VALUES (?1, ?2, ?3, ?4, ?5)
    ON CONFLICT DO UPDATE SET transcript = ?4, transcript_offset = iif(?6 > at, 0, ?5) WHERE transcript IS NOT ?4`;
  db.run(sql, host, session, now, file.path, file.bytes, file.createdAt);
}

/** The turn of the session's latest step, for hosts whose hooks do not name it. */
export const latestTurn = (db: Database, { host, session }: SessionKey): string | undefined =>
  db.value("SELECT step ->> 'turn' FROM turn_steps WHERE host = ? AND session = ? ORDER BY id DESC", host, session);

/** The turns that began after a time, oldest first. */
export function turnsAfter(db: Database, { host, session }: SessionKey, time: number): string[] {
  const sql = `SELECT step ->> 'turn' AS turn FROM turn_steps
    WHERE host = ? AND session = ? AND at > ? AND step ->> 'type' = 'prompt' ORDER BY id`;
  return db.all<{ turn: string }>(sql, host, session, time).map(({ turn }) => turn);
}
