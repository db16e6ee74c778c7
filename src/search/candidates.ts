// The first stage of a search. BM25 over every posting of every term, biased towards recent documents, picks the
// passages that the second stage ranks.
import { IMPACT_BITS, MAX_IMPACT, type PostingList } from './postings';
import type { QueryTerm } from './query';
import { firstPassage, type Timeline } from './timeline';

export interface WeightedTerm extends QueryTerm {
  /** How many passages hold it. */
  frequency: number;
  /** Its inverse document frequency. */
  rarity: number;
  /** Its rarity, raised if the query repeats it or leads with it. */
  weight: number;
}

// Smoothing: frequencies are counted as if there were this many more passages, of which a share hold the term. Without
// it, every word would look common in a store of three memories.
const PRIOR_PASSAGES = 100;
const PRIOR_SHARE = { common: 0.15, other: 0.002 };
const SHARE_OF_KIND = { word: 1, path: 0.3, file: 1, folder: 0.3 };
const LEAD_BOOST = 1.5;
const AGE_DAMPING = 0.13;

function countBeforeCutoff(list: PostingList, times: Float64Array, cutoff: number): number {
  let count = 0;
  for (const postings of [list.flushed, list.tail])
    for (let at = 0; at < postings.length; at++)
      if ((times[firstPassage(times, (postings[at] as number) >> IMPACT_BITS)] as number) < cutoff) count++;
  return count;
}

export function toWeightedTerm(term: QueryTerm, list: PostingList, { times, cutoff, size }: Timeline): WeightedTerm {
  const { kind, text, hash, count, leads, common } = term;
  const frequency =
    cutoff === undefined ? list.flushed.length + list.tail.length : countBeforeCutoff(list, times, cutoff);
  const prior = PRIOR_PASSAGES * PRIOR_SHARE[common ? 'common' : 'other'];
  const rarity = Math.log((Math.max(size, frequency) + PRIOR_PASSAGES + 1) / (frequency + prior + 0.5));
  const weight = rarity * (1 + Math.log(count)) * (leads ? LEAD_BOOST : 1);
  return { kind, text, hash, count, leads, common, frequency, rarity, weight };
}

/** Each passage's BM25 score, by ordinal. */
export function scorePassages(
  terms: readonly WeightedTerm[],
  lists: readonly PostingList[],
  count: number,
): Float32Array {
  const scores = new Float32Array(count);
  const total = { words: 0, paths: 0 };
  for (const { kind, weight, frequency } of terms) {
    if (frequency > 0) total[kind === 'word' ? 'words' : 'paths'] += weight * SHARE_OF_KIND[kind];
  }
  // A long session has touched many files. Together they never outweigh what the prompt says.
  const pathScale = total.words > 0 && total.paths > total.words ? total.words / total.paths : 1;
  for (const [at, term] of terms.entries()) {
    const weight = term.weight * SHARE_OF_KIND[term.kind] * (term.kind === 'word' ? 1 : pathScale);
    const { flushed, tail } = lists[at] as PostingList;
    for (const postings of [flushed, tail]) addPostings(scores, postings, weight / MAX_IMPACT);
  }
  return scores;
}

function addPostings(scores: Float32Array, postings: Int32Array, weight: number): void {
  for (let at = 0; at < postings.length; at++) {
    const posting = postings[at] as number;
    (scores[posting >> IMPACT_BITS] as number) += weight * (posting & MAX_IMPACT);
  }
}

/**
 * The hot loop: the last ordinal up to `from` whose score passes `floor`, or `oldFloor` if it is older than
 * `recentSince`.
 */
function findLastAbove(
  scores: Float32Array,
  times: Float64Array,
  from: number,
  floor: number,
  recentSince: number,
  oldFloor: number,
): number {
  for (let at = from; at >= 0; at--) {
    const score = scores[at] as number;
    if (score > floor && (score > oldFloor || !((times[at] as number) < recentSince))) return at;
  }
  return -1;
}

/** The best passage of each of the `count` best documents after damping by age, and of the best few without it. */
export function pickCandidates(scores: Float32Array, timeline: Timeline, count: number): number[] {
  const { times, ageSteps, cutoff = Number.POSITIVE_INFINITY } = timeline;
  const factors = [...ageSteps.map(timeline.countNewer), 0].map((newer) => (1 + newer / 10) ** -AGE_DAMPING);
  // Documents older than the newest thirtieth are damped by at least this factor, so most can be passed over quickly.
  const old = factors.findIndex((factor) => factor >= (1 + timeline.size / 300) ** -AGE_DAMPING);
  const recentSince = ageSteps[old] ?? cutoff;
  const oldFactor = factors[old] ?? 1;
  const damped = new TopScores(count);
  const undamped = new TopScores(Math.ceil(count / 4));
  for (let first = scores.length; ; ) {
    const floor = Math.min(damped.floor, undamped.floor);
    const oldFloor = Math.min(damped.floor / oldFactor, undamped.floor);
    const last = findLastAbove(scores, times, first - 1, floor, recentSince, oldFloor);
    if (last < 0) return [...new Set([...damped.ordinals(), ...undamped.ordinals()])];
    first = firstPassage(times, last);
    const time = times[first] as number;
    if (time >= cutoff) continue;
    let best = last;
    for (let at = first; at < last; at++) if ((scores[at] as number) > (scores[best] as number)) best = at;
    let step = 0;
    while (step < ageSteps.length && (ageSteps[step] as number) < time) step++;
    undamped.add(best, scores[best] as number);
    damped.add(best, (scores[best] as number) * (factors[step] as number));
  }
}

/** Keeps the `count` highest scores. Of equal scores, the first that was added wins. */
class TopScores {
  /** What a score must pass to be worth adding. */
  floor = 0;
  readonly #entries: { ordinal: number; score: number }[] = [];

  constructor(readonly count: number) {}

  add(ordinal: number, score: number): void {
    if (score > this.floor && this.#entries.push({ ordinal, score }) >= 2 * this.count) this.#prune();
  }

  ordinals(): number[] {
    this.#prune();
    return this.#entries.map(({ ordinal }) => ordinal);
  }

  #prune(): void {
    this.#entries.sort((a, b) => b.score - a.score).splice(this.count);
    this.floor = this.#entries[this.count - 1]?.score ?? 0;
  }
}
