// What the agents on this machine are doing, and what it costs.
import { Hono } from 'hono';
import * as z from 'zod';
import { projectById } from '../../base/project';
import { findPresence, isLive, livePresences } from '../../chat/presence';
import { loadCatalog } from '../../models/catalog';
import { spentToday } from '../../models/daily-cap';
import { activeSessions, dailyStats, startOfDays } from '../../proxy/report';
import { liveAgents } from '../../session/chat/who';
import { describeDrift, recentSessions, resumeSession } from '../../session/drift/report';
import type { Grove } from '../../session/grove';
import { findSession } from '../../session/live-sessions';
import { parseBody } from '../team/guards';
import { validate } from '../team/http-error';
import type { LocalRoute } from './local';

const SPEND_QUERY = z.object({ days: z.coerce.number().int().min(1).max(366).default(30) });

/** Live sessions, and halted ones. A halted session waits for a person, so it is listed however long ago it stopped. */
function listSessions(grove: Grove, now: number) {
  const { db, chat } = grove;
  const sessionKey = ({ host, session }: { host: string; session: string }) => `${host} ${session}`;
  const byKey = <Row extends { host: string; session: string }>(rows: Row[]) =>
    new Map(rows.map((row) => [sessionKey(row), row]));
  const active = byKey(activeSessions(db, now));
  const present = byKey(livePresences(chat, now));
  const drifts = byKey(
    recentSessions(db, undefined, now)
      .filter((live) => live.halted || active.has(sessionKey(live)) || present.has(sessionKey(live)))
      .map((live) => describeDrift(db, live)),
  );
  const agents = liveAgents(grove, now);
  // Sorted by id and not by activity, so that the dashboard's cards do not jump around at each step.
  const known = [...byKey([...drifts.values(), ...active.values()])].sort(([a], [b]) => (a < b ? -1 : 1));
  return known.flatMap(([key, { host, session, goal, seen_at }]) => {
    const figures = active.get(key);
    const drift = drifts.get(key);
    const live = findSession(db, { host, session });
    const presence = findPresence(chat, { host, session });
    if (!(presence ? isLive(presence, now) : figures) && drift?.level !== 'halt') return [];
    const agent = agents.find(({ name }) => name === presence?.name);
    const project = figures?.project ?? (live && projectById(db, live.project)?.name);
    return { host, session, goal, seen_at, project, branch: live?.branch, agent, drift, figures };
  });
}

export type SessionView = ReturnType<typeof listSessions>[number];

const spendReport = ({ db, env, settings }: Grove, days: number) => ({
  /** In this machine's time zone, as the rows are. The Swedish locale formats a date as YYYY-MM-DD. */
  days: Array.from({ length: days }, (_, at) => new Date(startOfDays(days - at)).toLocaleDateString('sv')),
  rows: dailyStats(db, loadCatalog(env), startOfDays(days)),
  own_today: spentToday(db, Date.now()),
  daily_cap: settings().dailyCap,
});

export type SpendReport = ReturnType<typeof spendReport>;

export const activityRoutes = () =>
  new Hono<LocalRoute>()
    .get('/sessions', (c) => c.json(listSessions(c.var.grove, Date.now())))
    .post('/sessions/resume', async (c) => {
      resumeSession(
        c.var.grove.db,
        await parseBody(c, z.object({ host: z.string(), session: z.string() })),
        Date.now(),
      );
      return c.json({});
    })
    .get('/spend', (c) => c.json(spendReport(c.var.grove, validate(SPEND_QUERY, c.req.query()).days)));
