// Each task as it was before a turn was added to it, so that a turn that the user rewinds can be taken out again.
import type { Database } from '../../base/database';
import type { SessionKey } from '../../base/events';
import { derivedId } from '../memory-id';
import type { Task } from './task';

export const taskHistorySchema = `
  CREATE TABLE task_history (
    host TEXT NOT NULL, session TEXT NOT NULL, at INTEGER NOT NULL, turn TEXT NOT NULL, task TEXT NOT NULL, earlier TEXT,
    UNIQUE (host, session, turn)
  );
  CREATE INDEX task_history_by_task ON task_history (task);`;

export const MAX_HISTORY = 50;

export interface TaskVersion {
  turn: string;
  /** The id that the task has now. */
  task: string;
  /** The task before that turn, as JSON. Null if the turn began it. */
  earlier: string | null;
}

/**
 * A task whose memory must go. `rest` is what it was before the rewound turns. That has a new id, so that everything
 * made from the old memory goes with it: a model's rewrite, and the team's copies with their revisions.
 */
export interface Withdrawal {
  id: string;
  rest?: Task;
}

/** Takes `turns` out of a session's open `tasks` and its `history`, both of which are updated in place. */
export function rewindTasks(
  { host, session }: SessionKey,
  tasks: Task[],
  history: TaskVersion[],
  turns: readonly string[],
): Withdrawal[] {
  const withdrawals = new Map<string, Withdrawal>();
  for (const turn of turns) {
    const version = history.find((known) => known.turn === turn);
    const open = tasks.find((task) => task.turns.includes(turn));
    // Without its earlier version, a follow-up cannot be told apart from the rest of its task.
    if (!version && open && open.turns[0] !== turn) continue;
    const id = version?.task ?? open?.id ?? derivedId(host, session, turn);
    const rest = version?.earlier ? { ...JSON.parse(version.earlier), id: derivedId(id, turn) } : undefined;
    if (!withdrawals.has(id)) withdrawals.set(id, { id, rest });
  }
  history.splice(0, history.length, ...history.filter(({ turn }) => !turns.includes(turn)));
  const rests: Task[] = [];
  for (const { id, rest } of withdrawals.values()) {
    if (!rest) continue;
    rests.push(rest);
    const [first = ''] = rest.turns;
    if (!history.some(({ turn }) => turn === first)) history.push({ turn: first, task: id, earlier: null });
    for (const version of history) if (version.task === id) version.task = rest.id;
  }
  const kept = [...tasks.filter(({ id }) => !withdrawals.has(id)), ...rests];
  tasks.splice(0, tasks.length, ...kept.sort((a, b) => a.startedAt - b.startedAt));
  return [...withdrawals.values()];
}

const OF_SESSION = 'FROM task_history WHERE host = ?1 AND session = ?2';

export const readHistory = (db: Database, { host, session }: SessionKey): TaskVersion[] =>
  db.all(`SELECT turn, task, earlier ${OF_SESSION} ORDER BY rowid`, host, session);

/** Adds `versions`, and keeps only the session's latest. */
export function saveHistory(db: Database, { host, session }: SessionKey, versions: TaskVersion[], now: number): void {
  if (versions.length === 0) return;
  const sql = 'INSERT OR REPLACE INTO task_history VALUES (?, ?, ?, ?, ?, ?)';
  for (const { turn, task, earlier } of versions) db.run(sql, host, session, now, turn, task, earlier);
  const older = `SELECT rowid ${OF_SESSION} ORDER BY rowid DESC LIMIT -1 OFFSET ${MAX_HISTORY}`;
  db.run(`DELETE FROM task_history WHERE rowid IN (${older})`, host, session);
}

export function eraseHistory(db: Database, task: string): void {
  db.run('DELETE FROM task_history WHERE task = ?', task);
}
