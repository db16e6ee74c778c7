// The first three stages of recall: retrieve candidates, rank them, and verify the best against the checkout.
import type { Database } from '../base/database';
import { CANDIDATES } from '../search/features';
import { type Retrieved, rankRetrieved, retrieve, type SearchHit, type SearchQuery } from '../search/search-index';
import { promptKind } from './capture/prompt-kind';
import { ownWords } from './capture/step';
import type { Memory } from './memory';
import { memoryByKey } from './memory-store';
import type { Freshness, Verify } from './pins/verify';
import { applicableVersion, type VerifiedMemory } from './succession';

export interface Recalled extends VerifiedMemory, Pick<SearchHit, 'score' | 'relevant' | 'confidence' | 'why'> {
  /** The id of a better result that says nearly the same. */
  repeats?: string;
}

/** What is added to a score. These are judged, not fitted: the public data has no checkout to verify against. */
const FRESHNESS: Readonly<Record<Freshness, number>> = { current: 0, unpinned: -0.3, changed: -0.7, gone: -1.5 };

/** Takes more candidates than asked for, so that the order does not depend on any usual `limit`. */
export const retrieveMemories = (db: Database, project: string, query: SearchQuery): Retrieved =>
  retrieve(db, project, { ...query, text: ownWords(query.text), limit: Math.max(query.limit, CANDIDATES) });

/** Best first. For small talk such as "thanks", no hit is relevant enough to be offered unasked. */
export function rankMemories(retrieved: Retrieved): SearchHit[] {
  const hits = rankRetrieved(retrieved);
  return promptKind(retrieved.query.text) === 'chatter' ? hits.map((hit) => ({ ...hit, relevant: false })) : hits;
}

/** The ranking for a prompt, without a look at the checkout. */
export const findHits = (db: Database, project: string, query: SearchQuery): SearchHit[] =>
  rankMemories(retrieveMemories(db, project, query));

type VerifiedHit = Recalled & Pick<SearchHit, 'key' | 'group'>;

/**
 * Yields hits by their score after verification, each as the version of its memory that is in force. Verifying reads
 * files and can only lower a score, so a hit is verified only when it could be the next.
 */
async function* verifyInOrder(
  db: Database,
  hits: Iterable<SearchHit>,
  before: number,
  verify: Verify,
): AsyncGenerator<VerifiedHit> {
  const waiting: VerifiedHit[] = [];
  const seen = new Set<string>();
  for (const hit of hits) {
    while (waiting[0] && waiting[0].score >= hit.score) yield waiting.shift() as VerifiedHit;
    const stored = memoryByKey(db, hit.key);
    if (!stored || Date.parse(stored.created_at) >= before) continue;
    const checked = await applicableVersion(db, stored, verify, before);
    if (seen.has(checked.memory.id)) continue;
    seen.add(checked.memory.id);
    const freshness = FRESHNESS[checked.verdict.freshness];
    const why = hit.why && { ...hit.why, parts: { ...hit.why.parts, freshness } };
    waiting.push({ ...hit, ...checked, score: hit.score + freshness, why });
    waiting.sort((a, b) => b.score - a.score);
  }
  yield* waiting;
}

/** The best `limit` hits, relevant or not, for someone who asked for a list. */
export async function verifyResults(
  db: Database,
  hits: readonly SearchHit[],
  { limit, before = Number.POSITIVE_INFINITY }: { limit: number; before?: number },
  verify: Verify,
): Promise<Recalled[]> {
  const results: Recalled[] = [];
  const leaders = new Map<number, string>();
  for await (const found of verifyInOrder(db, hits, before, verify)) {
    const repeats = leaders.get(found.group);
    if (!repeats) leaders.set(found.group, found.memory.id);
    if (results.push(repeats ? { ...found, repeats } : found) >= limit) break;
  }
  return results;
}

/** What may be offered unasked, best first. A group of near-duplicates gives one, or none if the asker `has` one of them. */
export async function* verifyOffers(
  db: Database,
  hits: readonly SearchHit[],
  { has, before = Number.POSITIVE_INFINITY }: { has?: (memory: Memory) => boolean; before?: number },
  verify: Verify,
): AsyncGenerator<Recalled> {
  const relevant = hits.filter((hit) => hit.relevant);
  const settled = new Set<number>();
  const isKnown = (memory?: Memory) => !!memory && !!has?.(memory);
  // A generator, so that once a group has given its memory, the rest of it is never verified.
  function* unsettled() {
    for (const hit of relevant) if (!settled.has(hit.group)) yield hit;
  }
  for await (const found of verifyInOrder(db, unsettled(), before, verify)) {
    if (found.memory.trivial || settled.has(found.group)) continue;
    settled.add(found.group);
    const alike = has ? relevant.filter(({ key, group }) => group === found.group && key !== found.key) : [];
    if (!isKnown(found.memory) && !alike.some(({ key }) => isKnown(memoryByKey(db, key)))) yield found;
  }
}
