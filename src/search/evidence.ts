// What a candidate passage shares with a query, read from its terms in order.
import type { WeightedTerm } from './candidates';
import { BODY, FOLDERS, fieldEnd, HEADER, PATHS, type Passage, TITLE } from './passages';
import { impact, MAX_IMPACT, TITLE_COUNT } from './postings';

export interface Evidence {
  /** The query's words that the passage holds. */
  words: WeightedTerm[];
  /** BM25 of those words, and the part of it that comes from common words. */
  text: number;
  commonText: number;
  /** How many terms of the title are in the query, and the sum of their squared rarities. */
  titleTerms: number;
  titleRarity: number;
  /** The summed rarity of the word pairs that are adjacent in both the query and the passage. */
  phrases: number;
  /** How many of the query's files and folders it shares. */
  files: number;
  folders: number;
}

export function createEvidenceGatherer(
  terms: readonly WeightedTerm[],
  sequence: readonly number[],
): (passage: Passage) => Evidence {
  const termIndexes = new Map(terms.flatMap(({ kind, hash }, at) => (kind === 'path' ? [] : [[hash, at] as const])));
  const pairKey = (first: number, second: number) => first * terms.length + second;
  const pairs = new Set(sequence.slice(1).map((second, at) => pairKey(sequence[at] as number, second)));
  return (passage) => {
    const evidence: Evidence = {
      words: [],
      text: 0,
      commonText: 0,
      titleTerms: 0,
      titleRarity: 0,
      phrases: 0,
      files: 0,
      folders: 0,
    };
    const counts = new Map<WeightedTerm, number>();
    const seenPairs = new Set<number>();
    const titleEnd = fieldEnd(passage, TITLE);
    const bodyEnd = fieldEnd(passage, BODY);
    const end = fieldEnd(passage, FOLDERS);
    for (let at = HEADER, previous = -1, previousAt = -1; at < end; at++) {
      const termIndex = termIndexes.get(passage[at] as number);
      if (termIndex === undefined) continue;
      const term = terms[termIndex] as WeightedTerm;
      if (term.kind === 'file') evidence.files++;
      else if (term.kind === 'folder') evidence.folders++;
      else counts.set(term, (counts.get(term) ?? 0) + (at < titleEnd ? TITLE_COUNT : 1));
      if (at < titleEnd) {
        evidence.titleTerms++;
        evidence.titleRarity += term.rarity ** 2;
      }
      const pair = pairKey(previous, termIndex);
      if (previousAt === at - 1 && at < bodyEnd && pairs.has(pair) && !seenPairs.has(pair)) {
        seenPairs.add(pair);
        evidence.phrases += Math.min(term.rarity, (terms[previous] as WeightedTerm).rarity);
      }
      previous = termIndex;
      previousAt = at;
    }
    counts.forEach((count, term) => {
      const score = (term.weight * impact(count, fieldEnd(passage, PATHS) - HEADER)) / MAX_IMPACT;
      evidence.words.push(term);
      evidence.text += score;
      if (term.common) evidence.commonText += score;
    });
    return evidence;
  };
}
