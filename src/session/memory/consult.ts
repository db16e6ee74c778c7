// From a prompt to a briefing: retrieve, rank, verify, render. The hook, the commands, the tools and the library use it.
import type { Place } from '../../base/place';
import { type Briefing, renderWithinBudget } from '../../memory/briefing';
import { withoutAbandoned } from '../../memory/import/abandoned';
import type { Memory } from '../../memory/memory';
import type { Verify } from '../../memory/pins/verify';
import { type Recalled, rankMemories, retrieveMemories, verifyOffers, verifyResults } from '../../memory/recall';
import type { Similar } from '../../search/query';
import type { SearchQuery } from '../../search/search-index';
import type { Grove } from '../grove';
import { filesOfCheckout, MAX_SEARCHED_NEARBY, nearbyVerifier, type ProjectRoot } from './nearby';

export interface Question extends Omit<SearchQuery, 'limit' | 'similar'> {
  /** How many results to rank. With none, only the briefing is made. */
  limit?: number;
  /** The tokens that the briefing may take, if fewer than usual. */
  budget?: number;
  /** Memories that the session has already. */
  has?: (memory: Memory) => boolean;
  /** Other projects to search as well, the likeliest first. */
  nearby?: readonly ProjectRoot[];
}

export interface Answer {
  results: Recalled[];
  /** Undefined if a session would be told nothing. */
  briefing?: Briefing<Recalled>;
}

export async function consult(
  grove: Grove,
  place: ProjectRoot & Pick<Place, 'checkouts'>,
  question: Question,
  verify: Verify = nearbyVerifier(grove, place, question.nearby ?? []),
): Promise<Answer> {
  const { db } = grove;
  const { text, limit = 0, before, budget, has, nearby = [] } = question;
  const searched = [...(place.project ? [place] : []), ...nearby.slice(0, MAX_SEARCHED_NEARBY)];
  // An embedding is a call over the network, and a hook waits for only one.
  const similar = searched[0] && (await findSimilar(grove, searched[0].project, text));
  const hits = searched.flatMap(({ project, root }, index) => {
    const files = filesOfCheckout(place, root, question.files);
    const folder = root === place.root ? question.folder : undefined;
    const query = { ...question, files, folder, similar: index === 0 ? similar : [], limit };
    return withoutAbandoned(db, { project, root }, grove.env, rankMemories(retrieveMemories(db, project, query)));
  });
  if (searched.length > 1) hits.sort((a, b) => b.score - a.score);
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
