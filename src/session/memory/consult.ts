// From a prompt to a briefing: retrieve, rank, verify, render. The hook, the commands, the tools and the library use it.
import type { Place } from '../../base/place';
import { type Briefing, renderWithinBudget } from '../../memory/briefing';
import { withoutAbandoned } from '../../memory/import/abandoned';
import type { Memory } from '../../memory/memory';
import { openVerifier, type Verify } from '../../memory/pins/verify';
import { type Recalled, rankMemories, retrieveMemories, verifyOffers, verifyResults } from '../../memory/recall';
import type { Similar } from '../../search/query';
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

export async function consult(
  grove: Grove,
  { project, root }: Pick<Place, 'project' | 'root'>,
  question: Question,
  verify: Verify = openVerifier(root, grove.env),
): Promise<Answer> {
  const { db } = grove;
  const { text, limit = 0, before, budget, has } = question;
  const similar = await findSimilar(grove, project, text);
  const candidates = retrieveMemories(db, project, { ...question, similar, limit });
  const hits = withoutAbandoned(db, { project, root }, grove.env, rankMemories(candidates));
  const offers = verifyOffers(db, hits, { before, has }, verify);
  const briefing = await renderWithinBudget(offers, before ?? Date.now(), budget);
  return { briefing, results: limit > 0 ? await verifyResults(db, hits, { limit, before }, verify) : [] };
}

/** Empty unless the user has set an embedding model. */
async function findSimilar(grove: Grove, project: string, text: string): Promise<Similar[]> {
  const askedAt = performance.now();
  const model = grove.settings()['memory.embedModel'];
  return model ? (await import('./embedding')).similarMemories(grove, project, model, text, askedAt) : [];
}
