// The model endpoint that each session uses, which is where Grove's own calls about that session go. Also the routes
// (an endpoint with a model and a key) on which those calls are suspended.
import type { Database } from '../base/database';
import type { Endpoint, EventSource } from '../base/events';

export const endpointsSchema = `
  CREATE TABLE session_endpoints (
    host TEXT NOT NULL, session TEXT NOT NULL, endpoint TEXT NOT NULL, PRIMARY KEY (host, session)
  ) WITHOUT ROWID;
  -- Routes that lack a key, were refused or have met the daily cap. No worker is started for one until its rest is over.
  CREATE TABLE resting_routes (route TEXT PRIMARY KEY, since INTEGER NOT NULL) WITHOUT ROWID;`;

type Key = Pick<EventSource, 'host' | 'session'>;

const OF_SESSION = 'FROM session_endpoints WHERE host = ? AND session = ?';

/** A URL with credentials or a query may hold a secret, and would not work without it. */
export function isSafeToStore(baseUrl: string): boolean {
  const url = URL.canParse(baseUrl) ? new URL(baseUrl) : undefined;
  return !!url && /^https?:$/.test(url.protocol) && !url.username && !url.password && !url.search;
}

/** The old endpoint is dropped even if the event names none, since a resumed session may use another. */
export function noteEndpoint(db: Database, { host, session }: Key, endpoint?: Endpoint): void {
  db.run(`DELETE ${OF_SESSION}`, host, session);
  if (!endpoint || !isSafeToStore(endpoint.baseUrl)) return;
  db.run('INSERT INTO session_endpoints VALUES (?, ?, ?)', host, session, JSON.stringify(endpoint));
}

export function findEndpoint(db: Database, { host, session }: Key): Endpoint | undefined {
  const text = db.value<string>(`SELECT endpoint ${OF_SESSION}`, host, session);
  return text ? JSON.parse(text) : undefined;
}

export const expireEndpoints = (db: Database): number =>
  db.run('DELETE FROM session_endpoints WHERE (host, session) NOT IN (SELECT host, session FROM live_sessions)')
    .changes;

const SUSPENSION_MS = 10 * 60_000;

export function suspendRoute(db: Database, route: string, now: number): void {
  db.run('INSERT OR REPLACE INTO resting_routes VALUES (?, ?)', route, now);
}

export const isRouteSuspended = (db: Database, route: string, now: number): boolean =>
  !!db.get('SELECT 1 FROM resting_routes WHERE route = ? AND abs(since - ?) < ?', route, now, SUSPENSION_MS);
