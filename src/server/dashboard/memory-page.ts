// One page of the list of memories.
import * as z from 'zod';
import type { Database } from '../../base/database';
import { listNewest, searchKeys } from '../../memory/browse';
import { memoryByKey } from '../../memory/memory-store';
import type { Verify } from '../../memory/pins/verify';
import { memorySummary, type Summary } from './views';

/**
 * Freshness is not indexed, so a page that filters by it checks memories one by one, and ends at either of these
 * limits.
 */
const SCAN = { memories: 2000, ms: 200 };

const time = z.coerce.number().int().optional();

export const PAGE_QUERY = z.object({
  q: z.string().max(2000).trim().optional(),
  project: z.string().optional(),
  author: z.string().optional(),
  kind: z.enum(['turn', 'note', 'commit']).optional(),
  file: z.string().optional(),
  since: time,
  before: time,
  freshness: z.enum(['current', 'changed', 'gone', 'unpinned']).optional(),
  limit: z.coerce.number().int().min(1).max(100).default(30),
  /** The `next` of the page before. */
  after: z
    .string()
    .regex(/^-?\d+(_\d+)?$/)
    .optional(),
});

type PageQuery = z.infer<typeof PAGE_QUERY>;

export interface MemoryPage {
  memories: Summary[];
  /** Missing on the last page. One that filters by freshness may be empty and still have a next. */
  next?: string;
}

function candidatesFor(db: Database, { q, after, freshness, limit, ...filter }: PageQuery) {
  const [first = 0, key = 0] = after?.split('_').map(Number) ?? [];
  if (q) {
    const ranked = searchKeys(db, q, filter).map((key, at) => ({ key, cursor: String(at + 1) }));
    return ranked.slice(first);
  }
  const slots = listNewest(db, filter, 1 + (freshness ? SCAN.memories : limit), after ? { at: first, key } : undefined);
  return slots.map(({ at, key }) => ({ key, cursor: `${at}_${key}` }));
}

export async function memoryPage(db: Database, query: PageQuery, verify?: Verify): Promise<MemoryPage> {
  const candidates = candidatesFor(db, query);
  const deadline = query.freshness ? performance.now() + SCAN.ms : Number.POSITIVE_INFINITY;
  const memories: Summary[] = [];
  for (const [at, { key, cursor }] of candidates.entries()) {
    const memory = memoryByKey(db, key);
    const verdict = memory && (await verify?.(memory));
    if (memory && (!query.freshness || verdict?.freshness === query.freshness))
      memories.push(memorySummary(db, memory, verdict));
    const isFull = memories.length === query.limit || at + 1 === SCAN.memories || performance.now() > deadline;
    if (isFull && at + 1 < candidates.length) return { memories, next: cursor };
  }
  return { memories };
}
