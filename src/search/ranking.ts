import type { Candidate, RankFeatures } from './features';
import { fieldEnd, HEADER, PATHS } from './passages';
import type { ParsedQuery } from './query';
import fitted from './weights.json';

export interface SearchHit {
  key: number;
  /** Higher is better. It is a log-odds: a hit that scores 1 more is about e times as likely to be the right one. */
  score: number;
  /** Whether the hit is good enough to offer unasked. */
  relevant: boolean;
  /** The key of the best relevant hit that says nearly the same; otherwise its own. */
  group: number;
  /** From 0 to 1: how well its words fit the query. */
  confidence: number;
  why?: Explanation;
}

interface Explanation {
  /** The query's terms that the best passage holds, heaviest first. */
  terms: string[];
  /** They add up to the score. */
  parts: Record<string, number>;
}

export type Weights = typeof fitted;

/** One of this many first hits must pass the threshold, or nothing is relevant. The fit reads it too. */
export const DECIDING_HITS = 5;
/**
 * Once one has, any hit is relevant that reaches `share` of the threshold and scores at most `behind` below the best.
 */
const RUNNERS_UP = { share: 0.5, behind: 3.5 };
/** A single shared word is treated as coincidence if it makes up less than this share of the prompt's weight. */
const LONE_WORD_SHARE = 0.18;
/** The Jaccard similarity from which two passages are near-duplicates. */
const DUPLICATE_SIMILARITY = 0.8;

function dot<Name extends string>(features: Record<Name, number>, weights: Record<Name, number>): number {
  let total = 0;
  for (const name in weights) total += features[name] * weights[name];
  return total;
}

function computeConfidence({ words, rank, relevance }: Candidate, query: ParsedQuery, weights: Weights): number {
  const distinctive = words.filter(({ common }) => !common).length;
  if (distinctive === 1 && Math.max(relevance.coverage, relevance.leadCoverage) < LONE_WORD_SHARE) return 0;
  if (distinctive > 0) return 1 / (1 + Math.exp(-dot(relevance, weights.relevance)));
  // Everyday words count only as a question that a title answers whole: "How do I run the tests?"
  const asked = query.terms.filter(({ kind }) => kind === 'word').length;
  return Number(query.isQuestion && asked > 1 && words.length === asked && rank.title >= 0.25);
}

function isNearDuplicate(a: Set<number>, b: Set<number>): boolean {
  if (Math.min(a.size, b.size) < DUPLICATE_SIMILARITY * Math.max(a.size, b.size)) return false;
  let shared = 0;
  for (const term of a) if (b.has(term)) shared++;
  return shared >= DUPLICATE_SIMILARITY * (a.size + b.size - shared);
}

/** Returns a function that is given passages in order, and returns the key of the first near-duplicate of each. */
function createGrouper(): (candidate: Candidate) => number {
  const groups: { key: number; terms: Set<number> }[] = [];
  return ({ key, passage }) => {
    const terms = new Set(passage.subarray(HEADER, fieldEnd(passage, PATHS)));
    const group = groups.find((other) => isNearDuplicate(terms, other.terms));
    if (!group) groups.push({ key, terms });
    return group?.key ?? key;
  };
}

function explain({ words, rank }: Candidate, weights: Weights): Explanation {
  const parts = Object.entries(weights.rank).map(([name, weight]) => [name, weight * rank[name as keyof RankFeatures]]);
  return {
    terms: words.toSorted((a, b) => b.weight - a.weight).map(({ text }) => text),
    parts: Object.fromEntries(parts),
  };
}

/** Best first. */
export function rankCandidates(
  candidates: readonly Candidate[],
  query: ParsedQuery,
  weights: Weights = fitted,
): SearchHit[] {
  const scored = candidates
    .map((candidate) => ({
      candidate,
      score: dot(candidate.rank, weights.rank),
      confidence: computeConfidence(candidate, query, weights),
    }))
    .sort((a, b) => b.score - a.score || b.candidate.key - a.candidate.key);
  // A hit that shares files but no word with the query is never offered, so it must not use up a deciding place.
  const sharingWords = scored.filter(({ candidate }) => candidate.words.length > 0);
  const passesThreshold = sharingWords
    .slice(0, DECIDING_HITS)
    .some(({ confidence }) => confidence >= weights.threshold);
  const minScore = (sharingWords[0]?.score ?? 0) - RUNNERS_UP.behind;
  const findGroup = createGrouper();
  return scored.map(({ candidate, score, confidence }) => {
    const { key } = candidate;
    const relevant = passesThreshold && score >= minScore && confidence >= RUNNERS_UP.share * weights.threshold;
    const why = query.explain ? explain(candidate, weights) : undefined;
    return { key, score, relevant, group: relevant ? findGroup(candidate) : key, confidence, why };
  });
}
