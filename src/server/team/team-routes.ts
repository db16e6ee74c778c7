// The routes under /api/teams/:team. Only members reach them.
import { type Context, Hono } from 'hono';
import * as z from 'zod';
import { AGENT_NAME, clockSkew, MAX_CHANGES, MAX_CLAIM_MS, MAX_WAIT_SECONDS } from '../../sync/protocol';
import { memoryRoutes, WAIT_SECONDS } from '../dashboard/memory-routes';
import { correct, listProposals, listRevisions, retract, review } from './curation';
import { parseBody } from './guards';
import { validate } from './http-error';
import { cancelInvitation, invite, listInvitations } from './invitations';
import { EVERYONE, type RawPage, readLog, userTopic, waitForTeamChange } from './log';
import { claim } from './messages';
import type { TeamRoute } from './node';
import { push } from './push';
import { listMembers, listProjects, removeMember, requireMembership, requireReview, setRole } from './teams';

const count = z.coerce.number().int().min(0).default(0);
const role = z.enum(['owner', 'member']);
const LOG_QUERY = z.object({ seq: count, at: count, wait: count });
const PUSH = z.object({ changes: z.array(z.unknown()).max(MAX_CHANGES), now: z.int() });
const TOPICS = z.array(z.string().regex(/^([\da-f]{32}|#.+)$/)).max(1000);

/** Waits as `waitForTeamChange` does, for at most `seconds`. Ends early if the client disconnects or loses access. */
async function waitAsMember<Result>(
  c: Context<TeamRoute>,
  seconds: number,
  check: () => Promise<Result | undefined>,
): Promise<Result | undefined> {
  const { node, actor, principal } = c.var;
  const ended = new AbortController();
  const end = () => ended.abort();
  const timer = setTimeout(end, seconds * 1000);
  for (const signal of [node.stopping, c.req.raw.signal])
    signal.addEventListener('abort', end, { signal: ended.signal });
  if (seconds === 0 || node.stopping.aborted) end();
  try {
    return await waitForTeamChange(node.store, actor.team, ended.signal, async () => {
      const result = await check();
      // Checked after the read, so that nothing written since the member's removal is ever sent to them.
      await requireMembership(node.store.sql, principal, actor.team);
      return result;
    });
  } finally {
    clearTimeout(timer);
    end();
  }
}

async function pull(c: Context<TeamRoute>): Promise<Response> {
  const { node, actor } = c.var;
  const { wait, ...from } = validate(LOG_QUERY, c.req.query());
  const topics = [...validate(TOPICS, c.req.queries('topic') ?? []), EVERYONE, userTopic(actor.user.id)];
  let page: RawPage = { entries: [], next: from, more: false };
  await waitAsMember(c, Math.min(wait, MAX_WAIT_SECONDS), async () => {
    page = await readLog(node.store.sql, actor.team, page.next, topics);
    return page.entries.length > 0 || page.rewound ? page : undefined;
  });
  const { entries, ...rest } = page;
  const list = entries.map(({ seq, body }) => `[${seq},${body}]`).join();
  return c.body(`{"entries":[${list}],${JSON.stringify({ ...rest, now: Date.now() }).slice(1)}`, 200, {
    'Content-Type': 'application/json',
  });
}

const respondWhenDone = async (c: Context, work: Promise<void>) => c.json((await work) ?? {});

/** The dashboard's routes for reading memories, answered from this node's replica. */
const replicaRoutes = () =>
  memoryRoutes<TeamRoute>({
    open: async ({ var: { node, actor } }) => ({ db: await node.replica(actor.team) }),
    nextVersion: (c, known) =>
      waitAsMember(c, WAIT_SECONDS, async () => {
        const team = c.var.node.store.sql.selectFrom('teams').where('id', '=', c.var.actor.team);
        const { head, review } = await team.select(['head', 'review']).executeTakeFirstOrThrow();
        const version = `${head}.${review}`;
        return version === known ? undefined : version;
      }),
  });

export const teamRoutes = () =>
  new Hono<TeamRoute>()
    .route('/', replicaRoutes())
    .get('/', async (c) =>
      c.json({ ...c.var.membership, projects: await listProjects(c.var.node.store.sql, c.var.actor.team) }),
    )
    .patch('/', async (c) => {
      const body = await parseBody(c, z.object({ review: z.boolean() }));
      return respondWhenDone(c, requireReview(c.var.node.store, c.var.actor, body.review));
    })
    .get('/log', pull)
    .post('/log', async (c) => {
      const { changes, now } = await parseBody(c, PUSH);
      return c.json(await push(c.var.node.store, c.var.actor, changes, clockSkew(now)));
    })
    .post('/claims/:question', async (c) => {
      const { agent, ms } = await parseBody(c, z.object({ agent: AGENT_NAME, ms: z.int().min(0).max(MAX_CLAIM_MS) }));
      return c.json(await claim(c.var.node.store, c.var.actor, c.req.param('question'), agent, ms));
    })
    .get('/members', async (c) => c.json(await listMembers(c.var.node.store.sql, c.var.actor.team)))
    .patch('/members/:user', async (c) => {
      const body = await parseBody(c, z.object({ role }));
      return respondWhenDone(c, setRole(c.var.node.store, c.var.actor, c.req.param('user'), body.role));
    })
    .delete('/members/:user', (c) =>
      respondWhenDone(c, removeMember(c.var.node.store, c.var.actor, c.req.param('user'))),
    )
    .get('/invitations', async (c) => c.json(await listInvitations(c.var.node.store, c.var.actor)))
    .post('/invitations', async (c) => {
      const terms = await parseBody(c, z.object({ role: role.default('member'), days: z.number().optional() }));
      return c.json(await invite(c.var.node.store, c.var.node.publicUrl, c.var.actor, terms));
    })
    .delete('/invitations/:id', (c) =>
      respondWhenDone(c, cancelInvitation(c.var.node.store, c.var.actor, c.req.param('id'))),
    )
    .get('/memories/:id/history', async (c) =>
      c.json(await listRevisions(c.var.node.store.sql, c.var.actor.team, c.req.param('id'))),
    )
    .post('/memories/:id/correction', async (c) => {
      const { text } = await parseBody(c, z.object({ text: z.string() }));
      return c.json({ status: await correct(c.var.node.store, c.var.actor, c.req.param('id'), text) });
    })
    .delete('/memories/:id', (c) => respondWhenDone(c, retract(c.var.node.store, c.var.actor, c.req.param('id'))))
    .get('/proposals', async (c) =>
      c.json(await listProposals(c.var.node.store.sql, c.var.actor.team, validate(count, c.req.query('after')))),
    )
    .post('/proposals/:seq', async (c) => {
      const { approve } = await parseBody(c, z.object({ approve: z.boolean() }));
      return respondWhenDone(c, review(c.var.node.store, c.var.actor, validate(count, c.req.param('seq')), approve));
    });
