import { findProject } from '../base/clones';
import type { Database } from '../base/database';
import { briefedProjects } from '../memory/briefing-log';
import { sessionCheckouts } from '../memory/capture/step-log';
import type { LiveSession } from './live-sessions';

const MAX_SESSIONS = 20;

/** A project's latest sessions, with those that run elsewhere but have worked in it or been told of it. */
export function projectSessions(db: Database, project: string): LiveSession[] {
  const latest = (test: string) =>
    db.all<LiveSession>(
      `SELECT * FROM live_sessions WHERE project ${test} ? ORDER BY seen_at DESC LIMIT ${MAX_SESSIONS}`,
      project,
    );
  const hasVisited = (live: LiveSession) =>
    sessionCheckouts(db, live).some((checkout) => findProject(db, checkout)?.id === project) ||
    briefedProjects(db, live.host, live.session, 0).includes(project);
  return [...latest('='), ...latest('!=').filter(hasVisited)].sort((a, b) => b.seen_at - a.seen_at);
}
