// The routes that read memories, the same for one user's store and for a team's.
import { type Context, type Env, Hono } from 'hono';
import type { Database } from '../../base/database';
import { pathsLike } from '../../memory/browse';
import type { Memory } from '../../memory/memory';
import { memoryById } from '../../memory/memory-store';
import type { Verify } from '../../memory/pins/verify';
import { httpError, validate } from '../team/http-error';
import { memoryPage, PAGE_QUERY } from './memory-page';
import { memoryDetail, readOverview } from './views';

/** How long a long poll waits. It is below the usual timeout of reverse proxies. */
export const WAIT_SECONDS = 25;
const SUGGESTED_PATHS = 20;

export interface MemorySource<Route extends Env> {
  /** The store, and a function that verifies a memory against the code, if there is a checkout. */
  open(c: Context<Route>): Promise<{ db: Database; verify?: Verify }>;
  /** Resolves to a version string for all the data, once that differs from `known`; to undefined after WAIT_SECONDS. */
  nextVersion(c: Context<Route>, known: string | undefined): Promise<string | undefined>;
}

export function existingMemory(db: Database, id: string): Memory {
  const memory = memoryById(db, id);
  if (!memory) throw httpError(404, 'There is no such memory. It may have been retracted.');
  return memory;
}

export const memoryRoutes = <Route extends Env>({ open, nextVersion }: MemorySource<Route>) =>
  new Hono<Route>()
    .get('/overview', async (c) => c.json(readOverview((await open(c)).db)))
    .get('/memories', async (c) => {
      const query = validate(PAGE_QUERY, c.req.query());
      const { db, verify } = await open(c);
      if (query.freshness && !verify) throw httpError(400, 'A team server has no checkout, so it knows no freshness.');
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
