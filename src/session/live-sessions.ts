import { checkoutWithRoot } from '../base/checkout';
import type { Database } from '../base/database';
import type { EventSource, SessionEvent, SessionKey } from '../base/events';
import { deleteInSteps } from '../base/in-steps';
import type { Place } from '../base/place';
import { cloneFolder } from '../base/project';

export const sessionsSchema = `
  CREATE TABLE live_sessions (
    host TEXT NOT NULL, session TEXT NOT NULL, project TEXT NOT NULL, root TEXT NOT NULL, branch TEXT, goal TEXT,
    started_at INTEGER NOT NULL, seen_at INTEGER NOT NULL, ended_at INTEGER,
    PRIMARY KEY (host, session)
  );
  CREATE INDEX live_sessions_by_time ON live_sessions (seen_at);`;

/** Tool calls record that a session is alive no more often than this. */
export const HEARTBEAT_MS = 15_000;

export interface LiveSession {
  host: string;
  session: string;
  project: string;
  root: string;
  branch: string | null;
  /** The latest request that was a task of its own, redacted and in one line. */
  goal: string | null;
  started_at: number;
  seen_at: number;
  ended_at: number | null;
}

export const findSession = (
  db: Database,
  { host, session }: Pick<EventSource, 'host' | 'session'>,
): LiveSession | undefined => db.get('SELECT * FROM live_sessions WHERE host = ? AND session = ?', host, session);

export const listOpenSessions = (db: Database, host: string): LiveSession[] =>
  db.all('SELECT * FROM live_sessions WHERE host = ? AND ended_at IS NULL', host);

export function touchSession(
  db: Database,
  { host, session, type, at }: Pick<SessionEvent, 'host' | 'session' | 'type' | 'at'>,
  place: Omit<Place, 'excluded'>,
  goal?: string,
): void {
  const sql = `INSERT INTO live_sessions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?7, ?8) ON CONFLICT DO UPDATE
    SET project = ?3, root = ?4, branch = ?5, goal = coalesce(?6, goal), seen_at = ?7, ended_at = ?8`;
  db.run(
    sql,
    host,
    session,
    place.project,
    place.root,
    place.branch ?? null,
    goal ?? null,
    at,
    type === 'end' ? at : null,
  );
}

/** The folder of the clone that a session worked in. Of a worktree that is gone, only its own folder is known. */
export const sessionClone = ({ root }: Pick<LiveSession, 'root'>): string =>
  cloneFolder(checkoutWithRoot(root) ?? { root });

/** For a clone that has changed projects, so that a turn which is running there ends in the new one. */
export function moveSessions(db: Database, from: string, to: string, clone: string): void {
  for (const session of db.all<LiveSession>('SELECT DISTINCT root FROM live_sessions WHERE project = ?', from))
    if (sessionClone(session) === clone)
      db.run('UPDATE live_sessions SET project = ? WHERE project = ? AND root = ?', to, from, session.root);
}

export function eraseGoal(db: Database, host: string, session: string): void {
  db.run('UPDATE live_sessions SET goal = NULL WHERE host = ? AND session = ?', host, session);
}

export function setGoal(db: Database, { host, session }: SessionKey, goal: string | undefined): void {
  db.run('UPDATE live_sessions SET goal = ? WHERE host = ? AND session = ?', goal ?? null, host, session);
}

/** A SQL condition, for any table with a host and a session: the session has not ended, and was seen since `time`. */
export const isOpenSince = (time: number): string =>
  `((host, session) IN (SELECT host, session FROM live_sessions WHERE seen_at >= ${time} AND ended_at IS NULL))`;

export const expireSessions = (db: Database, before: number, isOpen: string): Promise<number> =>
  deleteInSteps(db, 'live_sessions', `seen_at < ? AND NOT ${isOpen}`, before);
