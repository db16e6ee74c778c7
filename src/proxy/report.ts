// What `grov proxy-status` and `grov stats` show.

import type { Database } from '../base/database';
import { projectById } from '../base/project';
import { type Catalog, describeModel } from '../models/catalog';
import { IS_OWN_CALL } from '../models/daily-cap';
import { SPEND_TOTAL, type SpendTotal, totalSpend } from '../models/ledger';
import { promptTokens, type Usage } from '../models/usage';
import { driftLevel } from '../session/drift/report';
import type { LiveSession } from '../session/live-sessions';
import { cacheSaving, KEEP_ALIVE, KEPT_WARM, MISS_CAUSES } from './cache-miss';
import { PROXY_HOST_NAME } from './exchange';

/** A session that was killed never says that it has ended. */
const ACTIVE_MS = 30 * 60_000;

const NO_SPEND: SpendTotal = { calls: 0, input: 0, cacheWrite: 0, cacheRead: 0, output: 0, cost: 0, unpriced: 0 };

function toFigures(total: SpendTotal) {
  const { calls, input, cacheWrite, cacheRead, output, cost, unpriced } = total;
  return {
    requests: calls,
    tokens: { input, cache_write: cacheWrite, cache_read: cacheRead, output, total: promptTokens(total) + output },
    cache_hit_rate: promptTokens(total) > 0 ? cacheRead / promptTokens(total) : null,
    cost,
    unpriced_requests: unpriced,
  };
}

export type Figures = ReturnType<typeof toFigures>;

const projectName = (db: Database, project: string | null) => (project && projectById(db, project)?.name) || null;

export function activeSessions(db: Database, now: number) {
  // A session that is only relayed is known by its calls alone.
  const sql = `SELECT host, session, project, max(root) AS root, max(goal) AS goal, max(seen_at) AS seen_at FROM (
      SELECT host, session, project, root, goal, seen_at FROM live_sessions
      WHERE seen_at BETWEEN ?1 AND ?3 AND ended_at IS NULL AND project != ''
      UNION ALL
      SELECT spend.host, session, coalesce(live.project, spend.project), root, goal, at
      FROM spend LEFT JOIN live_sessions AS live USING (host, session)
      WHERE at BETWEEN ?1 AND ?3 AND purpose = 'turn' AND ended_at IS NULL AND (live.session IS NOT NULL OR (spend.host = ?2
        AND EXISTS (SELECT 1 FROM proxy_steps WHERE proxy_steps.session = spend.session)))
    ) GROUP BY host, session ORDER BY seen_at DESC`;
  const toolCalls = "SELECT count(*) FROM turn_steps WHERE host = ? AND session = ? AND step ->> 'type' = 'tool'";
  return db
    .all<LiveSession>(sql, now - ACTIVE_MS, PROXY_HOST_NAME, now + ACTIVE_MS)
    .map(({ host, session, project, root, goal, seen_at }) => {
      const figures = toFigures(totalSpend(db, { session, purpose: 'turn' }));
      return {
        session,
        host,
        project: projectName(db, project),
        root,
        goal,
        /** Tool calls and model calls, as far as Grove saw them. */
        steps: (db.value<number>(toolCalls, host, session) ?? 0) + figures.requests,
        ...figures,
        drift: driftLevel(db, { host, session }),
        seen_at: new Date(seen_at).toISOString(),
      };
    });
}

interface SpendGroup extends SpendTotal {
  day: string;
  project: string | null;
  purpose: string;
  isOwn: number;
  detail: string | null;
}

function sum(groups: readonly SpendTotal[]): SpendTotal {
  const fields = Object.keys(NO_SPEND) as (keyof SpendTotal)[];
  const total = (field: keyof SpendTotal) => groups.reduce((sum, group) => sum + (group[field] ?? 0), 0);
  return { ...NO_SPEND, ...Object.fromEntries(fields.map((field) => [field, total(field)])) };
}

/** Local midnight at the start of the last `days` days, counting today. */
export const startOfDays = (days: number): number => new Date().setHours(-24 * (Math.min(days, 36_500) - 1), 0, 0, 0);

/** The local days that have calls, newest first. Asking SQLite for each row's local date would cost more than all else. */
function* daysWithSpend(db: Database, since: number): Generator<{ day: string; from: number; to: number }> {
  const latest = 'SELECT max(at) FROM spend WHERE at >= ? AND at < ?';
  for (let at = db.value<number>(latest, since, Number.MAX_SAFE_INTEGER); typeof at === 'number'; ) {
    const from = Math.max(since, new Date(at).setHours(0, 0, 0, 0));
    yield { day: db.value("SELECT date(? / 1000, 'unixepoch', 'localtime')", at) ?? '', from, to: at };
    at = db.value<number>(latest, since, from);
  }
}

/** One row for each local day and project, newest first. */
export function dailyStats(db: Database, catalog: Catalog, since: number) {
  const keys = '?1 AS day, (SELECT coalesce(joined_to, id) FROM projects WHERE id = spend.project) AS project';
  const ofDay = 'FROM spend WHERE at BETWEEN ?2 AND ?3';
  const groups: SpendGroup[] = [];
  const keptWarm: (Usage & Pick<SpendGroup, 'day' | 'project'> & { model: string; count: number })[] = [];
  for (const { day, from, to } of daysWithSpend(db, since)) {
    const totals = `SELECT ${keys}, purpose, detail, ${IS_OWN_CALL} AS isOwn, ${SPEND_TOTAL} ${ofDay}
      GROUP BY spend.project, purpose, detail`;
    const ofThisDay = db.all<SpendGroup>(totals, day, from, to);
    groups.push(...ofThisDay);
    if (!ofThisDay.some(({ detail }) => detail === KEPT_WARM)) continue;
    // A price depends on the size of the prompt, so a day's total counts as that many calls of the mean size.
    const mean = (column: string) => `1.0 * ${column} / coalesce(calls, 1)`;
    const calls = `SELECT ${keys}, model, coalesce(calls, 1) AS count, ${mean('input')} AS input, ${mean('output')} AS output,
      ${mean('cache_write')} AS cacheWrite, ${mean('cache_read')} AS cacheRead ${ofDay} AND detail = ?4`;
    keptWarm.push(...db.all<(typeof keptWarm)[number]>(calls, day, from, to, KEPT_WARM));
  }
  const rowKey = ({ day, project }: Pick<SpendGroup, 'day' | 'project'>) => `${day} ${project}`;
  const rows = new Map<string, SpendGroup[]>();
  for (const group of groups) rows.set(rowKey(group), [...(rows.get(rowKey(group)) ?? []), group]);
  return [...rows].map(([key, all]) => {
    const { day, project } = all[0] as SpendGroup;
    const where = (test: (group: SpendGroup) => unknown) => sum(all.filter(test));
    const renewals = where(({ purpose }) => purpose === KEEP_ALIVE);
    const own = where(({ purpose, isOwn }) => isOwn && purpose !== KEEP_ALIVE);
    const saved = keptWarm
      .filter((call) => rowKey(call) === key)
      .reduce((total, call) => total + call.count * cacheSaving(describeModel(catalog, call.model), call), 0);
    return {
      day,
      project: projectName(db, project),
      ...toFigures(where(({ isOwn }) => !isOwn)),
      misses: Object.fromEntries(MISS_CAUSES.map((cause) => [cause, where(({ detail }) => detail === cause).calls])),
      keep_alive: { requests: renewals.calls, cost: renewals.cost, saved },
      own_calls: { requests: own.calls, cost: own.cost, unpriced_requests: own.unpriced },
    };
  });
}
