// The routes that read memories, the same for one user's store and for a team's.
import { type Context, type Env, Hono } from 'hono';
import type { Database } from '../../base/database';
import { pathsLike } from '../../memory/browse';
import type { Memory } from '../../memory/memory';
import { memoryById } from '../../memory/memory-store';
import type { Verify } from '../../memory/pins/verify';
import { checked, refusal } from '../team/refusal';
import { memoryPage, PAGE_QUERY } from './memory-page';
import { memoryDetail, readOverview } from './views';

/** Under the time after which reverse proxies give up on an answer. */
export const WAIT_SECONDS = 25;
const SUGGESTED_PATHS = 20;

export interface Library<Route extends Env> {
  /** The store, and if there are checkouts, what checks a memory against them. */
  open(c: Context<Route>): Promise<{ db: Database; verify?: Verify }>;
  /** A word for the state of everything, as soon as it is not `known`; undefined if it stays so for WAIT_SECONDS. */
  nextVersion(c: Context<Route>, known: string | undefined): Promise<string | undefined>;
}

export function existingMemory(db: Database, id: string): Memory {
  const memory = memoryById(db, id);
  if (!memory) throw refusal(404, 'There is no such memory. It may have been retracted.');
  return memory;
}

export const memoryRoutes = <Route extends Env>({ open, nextVersion }: Library<Route>) =>
  new Hono<Route>()
    .get('/overview', async (c) => c.json(readOverview((await open(c)).db)))
    .get('/memories', async (c) => {
      const query = checked(PAGE_QUERY, c.req.query());
      const { db, verify } = await open(c);
      if (query.freshness && !verify) throw refusal(400, 'A team server has no checkout, so it knows no freshness.');
      return c.json(await memoryPage(db, query, verify));
    })
    .get('/memories/:id', async (c) => {
      const { db, verify } = await open(c);
      const memory = existingMemory(db, c.req.param('id'));
      return c.json(memoryDetail(db, memory, await verify?.(memory)));
    })
    .get('/paths', async (c) =>
      c.json(pathsLike((await open(c)).db, c.req.query('project'), c.req.query('part') ?? '', SUGGESTED_PATHS)),
    )
    .get('/changes', async (c) => {
      const known = c.req.query('version');
      return c.json({ version: (await nextVersion(c, known)) ?? known });
    });
