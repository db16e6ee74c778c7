// The first stage: BM25 over every posting of every term, with a lean towards the recent, picks the passages to rank.
import { IMPACT_BITS, MAX_IMPACT, type PostingList } from './postings';
import type { QueryTerm } from './query';
import { firstPassage, type Timeline } from './timeline';

export interface WeighedTerm extends QueryTerm {
  /** How many passages hold it. */
  frequency: number;
  rarity: number;
  /** Rarity, and how much the query stresses it. */
  weight: number;
}

// A collection is taken to begin with this many imagined passages, so that rarity has a meaning in the smallest.
const IMAGINED = 100;
const IMAGINED_SHARE = { common: 0.15, other: 0.002 };
const SHARE_OF_KIND = { word: 1, path: 0.3, file: 1, folder: 0.3 };
const LEAD_STRESS = 1.5;
const AGE_DAMPING = 0.13;

function countSeen(list: PostingList, times: Float64Array, horizon: number): number {
  let count = 0;
  for (const postings of list)
    for (let at = 0; at < postings.length; at++)
      if ((times[firstPassage(times, (postings[at] as number) >> IMPACT_BITS)] as number) < horizon) count++;
  return count;
}

export function weighTerm(term: QueryTerm, list: PostingList, { times, horizon, size }: Timeline): WeighedTerm {
  const { kind, text, hash, count, leads, common } = term;
  const frequency = horizon === undefined ? list[0].length + list[1].length : countSeen(list, times, horizon);
  const imagined = IMAGINED * IMAGINED_SHARE[common ? 'common' : 'other'];
  const rarity = Math.log((Math.max(size, frequency) + IMAGINED + 1) / (frequency + imagined + 0.5));
  const weight = rarity * (1 + Math.log(count)) * (leads ? LEAD_STRESS : 1);
  return { kind, text, hash, count, leads, common, frequency, rarity, weight };
}

/** Each passage's BM25 score, by ordinal. */
export function scorePassages(
  terms: readonly WeighedTerm[],
  lists: readonly PostingList[],
  count: number,
): Float32Array {
  const scores = new Float32Array(count);
  const total = { words: 0, places: 0 };
  for (const { kind, weight, frequency } of terms) {
    if (frequency > 0) total[kind === 'word' ? 'words' : 'places'] += weight * SHARE_OF_KIND[kind];
  }
  // A long session has touched many files. Together they never outweigh what the prompt says.
  const placesScale = total.words > 0 && total.places > total.words ? total.words / total.places : 1;
  for (const [at, term] of terms.entries()) {
    const weight = term.weight * SHARE_OF_KIND[term.kind] * (term.kind === 'word' ? 1 : placesScale);
    for (const postings of lists[at] ?? []) addPostings(scores, postings, weight / MAX_IMPACT);
  }
  return scores;
}

function addPostings(scores: Float32Array, postings: Int32Array, weight: number): void {
  for (let at = 0; at < postings.length; at++) {
    const posting = postings[at] as number;
    (scores[posting >> IMPACT_BITS] as number) += weight * (posting & MAX_IMPACT);
  }
}

/** The hot loop. A passage older than `lately` must pass the higher floor. */
function lastAbove(
  scores: Float32Array,
  times: Float64Array,
  from: number,
  floor: number,
  lately: number,
  oldFloor: number,
): number {
  for (let at = from; at >= 0; at--) {
    const score = scores[at] as number;
    if (score > floor && (score > oldFloor || !((times[at] as number) < lately))) return at;
  }
  return -1;
}

/** The best passages of the `count` most promising documents, and of the best few whatever their age. */
export function pickCandidates(scores: Float32Array, timeline: Timeline, count: number): number[] {
  const { times, landmarks, horizon = Number.POSITIVE_INFINITY } = timeline;
  const factors = [...landmarks.map(timeline.countNewer), 0].map((newer) => (1 + newer / 10) ** -AGE_DAMPING);
  // All but the newest thirtieth is damped at least as much as at this landmark.
  const old = factors.findIndex((factor) => factor >= (1 + timeline.size / 300) ** -AGE_DAMPING);
  const lately = landmarks[old] ?? horizon;
  const oldFactor = factors[old] ?? 1;
  const recent = new Leaders(count);
  const ageless = new Leaders(Math.ceil(count / 4));
  for (let first = scores.length; ; ) {
    const floor = Math.min(recent.floor, ageless.floor);
    const oldFloor = Math.min(recent.floor / oldFactor, ageless.floor);
    const last = lastAbove(scores, times, first - 1, floor, lately, oldFloor);
    if (last < 0) return [...new Set([...recent.ordinals(), ...ageless.ordinals()])];
    first = firstPassage(times, last);
    const time = times[first] as number;
    if (time >= horizon) continue;
    let best = last;
    for (let at = first; at < last; at++) if ((scores[at] as number) > (scores[best] as number)) best = at;
    let landmark = 0;
    while (landmark < landmarks.length && (landmarks[landmark] as number) < time) landmark++;
    ageless.add(best, scores[best] as number);
    recent.add(best, (scores[best] as number) * (factors[landmark] as number));
  }
}

/** The highest few of many scores; of equal ones, the first added. */
class Leaders {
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
