import type { Database } from '../base/database';
import type { EventSource } from '../base/events';
import { deleteInSteps } from '../base/in-steps';
import { type ForgottenTask, goalWithout, watchWithout } from './erase';
import { type Goal, NO_GOAL } from './goal';
import { newWatch, type Watch } from './watch';

export const driftSchema = `
  CREATE TABLE drift_goals (
    host TEXT NOT NULL, session TEXT NOT NULL, at INTEGER NOT NULL, goal TEXT NOT NULL, PRIMARY KEY (host, session)
  );
  -- The agent is empty for the main loop. A human prompt deletes its session's rows.
  CREATE TABLE drift_watches (
    host TEXT NOT NULL, session TEXT NOT NULL, agent TEXT NOT NULL, at INTEGER NOT NULL,
    level TEXT NOT NULL, has_pending INTEGER NOT NULL, watch TEXT NOT NULL,
    PRIMARY KEY (host, session, agent)
  );`;

export type AgentKey = Pick<EventSource, 'host' | 'session' | 'agent'>;

const WHERE_SESSION = 'WHERE host = ? AND session = ?';

export function readGoal(db: Database, { host, session }: AgentKey): Goal {
  const text = db.value<string>(`SELECT goal FROM drift_goals ${WHERE_SESSION}`, host, session);
  return text ? JSON.parse(text) : NO_GOAL;
}

export function saveGoal(db: Database, { host, session }: AgentKey, goal: Goal, now: number): void {
  db.run('INSERT OR REPLACE INTO drift_goals VALUES (?, ?, ?, ?)', host, session, now, JSON.stringify(goal));
}

export function readWatch(db: Database, { host, session, agent = '' }: AgentKey): Watch {
  const text = db.value<string>(`SELECT watch FROM drift_watches ${WHERE_SESSION} AND agent = ?`, host, session, agent);
  return text ? JSON.parse(text) : newWatch();
}

/** Reads two columns and parses no JSON, since this runs at every tool call. */
export const readDriftStatus = (db: Database, { host, session, agent = '' }: AgentKey) =>
  db.get<{ level: Watch['level']; hasPending: number }>(
    `SELECT level, has_pending AS hasPending FROM drift_watches ${WHERE_SESSION} AND agent = ?`,
    host,
    session,
    agent,
  );

function saveWatch(db: Database, { host, session, agent = '' }: AgentKey, watch: Watch, now: number): void {
  const sql = `INSERT INTO drift_watches VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
    ON CONFLICT DO UPDATE SET at = ?4, level = ?5, has_pending = ?6, watch = ?7`;
  const hasPending = Number(!!(watch.pending || watch.notice));
  db.run(sql, host, session, agent, now, watch.level, hasPending, JSON.stringify(watch));
}

export function changeWatch<Result>(
  db: Database,
  watched: AgentKey,
  now: number,
  change: (watch: Watch) => Result,
): Result {
  return db.write(() => {
    const watch = readWatch(db, watched);
    const result = change(watch);
    saveWatch(db, watched, watch, now);
    return result;
  });
}

/** Returns the pending notice for the user, and clears it. */
export function takeNotice(db: Database, watched: AgentKey, now: number): string | undefined {
  if (watched.agent || !readDriftStatus(db, watched)?.hasPending) return undefined;
  return changeWatch(db, watched, now, (watch) => {
    const { notice } = watch;
    watch.notice = undefined;
    return notice;
  });
}

/** The main loop's watch comes first, and then its subagents'. */
export const listWatches = (db: Database, { host, session }: AgentKey): { agent?: string; watch: Watch }[] =>
  db
    .all<{ agent: string; watch: string }>(`SELECT * FROM drift_watches ${WHERE_SESSION} ORDER BY agent`, host, session)
    .map(({ agent, watch }) => ({ agent: agent || undefined, watch: JSON.parse(watch) }));

export function clearWatches(db: Database, { host, session }: AgentKey): void {
  db.run(`DELETE FROM drift_watches ${WHERE_SESSION}`, host, session);
}

export function eraseTaskFromDrift(db: Database, session: AgentKey, task: ForgottenTask, now: number): void {
  const stored = readGoal(db, session);
  const goal = goalWithout(stored, task);
  if (stored !== NO_GOAL) saveGoal(db, session, goal, now);
  for (const { agent, watch } of listWatches(db, session))
    saveWatch(db, { ...session, agent }, watchWithout(watch, goal, task), now);
}

/** The SQL condition `isOpen` tells the sessions that keep their state, however old. */
export const expireDrift = async (db: Database, before: number, isOpen: string): Promise<number> =>
  (await deleteInSteps(db, 'drift_watches', `at < ? AND NOT ${isOpen}`, before)) +
  (await deleteInSteps(db, 'drift_goals', `at < ? AND NOT ${isOpen}`, before));
