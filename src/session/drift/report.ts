// How sessions stand with their goals, and the end of a halt.
import type { Database } from '../../base/database';
import { describeAction } from '../../drift/action';
import { quoted } from '../../drift/correction';
import { type AgentKey, changeWatch, listWatches, readGoal } from '../../drift/drift-store';
import { type Level, levelRank } from '../../drift/levels';
import { resume } from '../../drift/watch';
import type { LiveSession } from '../live-sessions';

/** The highest level among a session's agents, or null if there has been neither a score nor a nudge. */
export function driftLevel(db: Database, session: AgentKey): Level | null {
  const known = listWatches(db, session).filter(({ watch }) => watch.score || watch.level !== 'none');
  return known.map(({ watch }) => watch.level).sort((a, b) => levelRank(b) - levelRank(a))[0] ?? null;
}

const DAY_MS = 86_400_000;

/** Those of the last day and those that are halted, latest first. Without `project`, of every project. */
export function recentSessions(db: Database, project: string | undefined, now: number) {
  const sql = `SELECT *, max(halted) AS halted FROM (
      SELECT *, 0 AS halted FROM live_sessions WHERE seen_at > ?2
      UNION ALL
      SELECT live.*, 1 FROM drift_watches CROSS JOIN live_sessions AS live USING (host, session) WHERE level = 'halt'
    ) WHERE project = coalesce(?1, project) AND project != '' GROUP BY host, session ORDER BY seen_at DESC`;
  return db.all<LiveSession & { halted: 0 | 1 }>(sql, project ?? null, now - DAY_MS);
}

export const describeDrift = (db: Database, live: LiveSession) => ({
  host: live.host,
  session: live.session,
  seen_at: new Date(live.seen_at).toISOString(),
  goal: live.goal,
  not_to_touch: readGoal(db, live).bans.map(({ path }) => path),
  level: driftLevel(db, live),
  agents: listWatches(db, live).map(({ agent, watch }) => ({
    agent: agent ?? null,
    level: watch.level,
    score: watch.score ?? null,
    reason: watch.reason ?? null,
    strayed: watch.actions.filter(({ strayed }) => strayed).map((action) => describeAction(action, quoted)),
  })),
});

export type SessionDrift = ReturnType<typeof describeDrift>;

export function resumeSession(db: Database, { host, session }: AgentKey, now: number): void {
  db.write(() => {
    for (const { agent, watch } of listWatches(db, { host, session })) {
      if (watch.level === 'halt') changeWatch(db, { host, session, agent }, now, resume);
    }
  });
}
