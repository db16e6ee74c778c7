// The one path from a prompt to a ranking and a briefing, for the hook, the commands, the tools and the library.
import type { Place } from '../../base/place';
import { type Briefing, extendBriefing, MAX_BRIEFED_MEMORIES } from '../../memory/briefing';
import type { Memory } from '../../memory/memory';
import { openVerifier, type Verify } from '../../memory/pins/verify';
import { findHits, offeredMemories, type Recalled, rankedMemories } from '../../memory/recall';
import type { SearchQuery } from '../../search/search-index';
import type { Grove } from '../grove';

export interface Question extends Omit<SearchQuery, 'limit' | 'similar'> {
  /** How many results to rank. With none, only the briefing is made. */
  limit?: number;
  /** The tokens that the briefing may take, if fewer than usual. */
  budget?: number;
  /** Memories that the session has already. */
  has?: (memory: Memory) => boolean;
}

export interface Answer {
  results: Recalled[];
  /** Undefined if a session would be told nothing. */
  briefing?: Briefing<Recalled>;
}

/** More than fit in a briefing, since some will be too long, or one commit too many. */
const OFFERS = 3 * MAX_BRIEFED_MEMORIES;

export async function consult(
  grove: Grove,
  { project, root }: Pick<Place, 'project' | 'root'>,
  question: Question,
  verify: Verify = openVerifier(root, grove.env),
): Promise<Answer> {
  const { db } = grove;
  const { text, limit = 0, before, budget, has } = question;
  const asked = performance.now();
  const model = grove.settings()['memory.embedModel'];
  const similar = model ? await (await import('./embedding')).similarMemories(grove, project, model, text, asked) : [];
  const hits = findHits(db, project, { ...question, similar, limit });
  let offers = 0;
  let briefing: Answer['briefing'];
  for await (const offer of offeredMemories(db, hits, { before, has }, verify)) {
    briefing = extendBriefing(briefing, offer, before ?? Date.now(), budget);
    if (++offers === OFFERS || briefing?.entries.length === MAX_BRIEFED_MEMORIES) break;
  }
  return { briefing, results: limit > 0 ? await rankedMemories(db, hits, { limit, before }, verify) : [] };
}
