import type { ParsedQuery, Similar } from '../query';
import type { SearchHit } from '../ranking';

// Reciprocal rank fusion, which needs no knowledge of how a model's cosines are spread.
const RANK_OFFSET = 10;
/** A first place in one ranking is then worth 4, about as much as a good match of words is without fusion. */
const SCALE = 4 * RANK_OFFSET;

const rankScore = (rank: number): number => SCALE / (RANK_OFFSET + rank);

/** Merges the ranking by words with the ranking by embeddings. */
export function fuse(byWords: readonly SearchHit[], byEmbedding: readonly Similar[], query: ParsedQuery): SearchHit[] {
  const hits = new Map<number, SearchHit>();
  for (const [rank, hit] of byWords.entries()) {
    const score = rankScore(rank);
    hits.set(hit.key, { ...hit, score, why: hit.why && { terms: hit.why.terms, parts: { rankByWords: score } } });
  }
  for (const [rank, { key, relevant }] of byEmbedding.entries()) {
    const why = query.explain ? { terms: [], parts: {} } : undefined;
    const hit: SearchHit = hits.get(key) ?? { key, score: 0, relevant: false, group: key, confidence: 0, why };
    hit.score += rankScore(rank);
    hit.relevant ||= relevant && !query.isRoutine;
    if (hit.why) hit.why.parts.rankByMeaning = rankScore(rank);
    hits.set(key, hit);
  }
  return [...hits.values()].sort((a, b) => b.score - a.score);
}
