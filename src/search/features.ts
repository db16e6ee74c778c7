// Computes each candidate's features. The weights that turn them into a score and a confidence are in weights.json.
import { pickCandidates, scorePassages, toWeightedTerm, type WeightedTerm } from './candidates';
import type { StoredPassage } from './collection';
import { createEvidenceGatherer, type Evidence } from './evidence';
import { BODY, FILES, fieldSize, passageField, TITLE } from './passages';
import type { PostingList } from './postings';
import type { ParsedQuery } from './query';
import { firstPassage, type Timeline } from './timeline';
import type weights from './weights.json';

export type RankFeatures = typeof weights.rank;
type RelevanceFeatures = typeof weights.relevance;

export interface Candidate extends StoredPassage {
  words: WeightedTerm[];
  rank: RankFeatures;
  relevance: RelevanceFeatures;
}

/** What the ranking reads of a collection. */
export interface RankingSource {
  timeline: Timeline;
  postings(terms: number[]): PostingList[];
  passages(ordinals: number[]): StoredPassage[];
}

interface Match extends StoredPassage, Evidence {
  /** The first stage's score, as a share of the best. */
  overall: number;
  /** The logarithm of its place among all documents, newest first. */
  age: number;
}

export const CANDIDATES = 100;

/** From this many passages on, a store's term statistics get full weight. No store in the fit was much larger. */
const LARGE_STORE = 4000;
/** Age is a rank among documents, in steps of this many, so that the newest few count as about equally new. */
const AGE_STEP = 4;
/** The squared rarity that a title's unmatched term is assumed to have. */
const USUAL_RARITY = 20;
/**
 * How much age counts when the matches name no files. Work on code goes out of date faster than a conversation does.
 */
const AGE_WITHOUT_FILES = 0.1;

const sum = <Item>(items: readonly Item[], value: (item: Item) => number): number =>
  items.reduce((total, item) => total + value(item), 0);
const share = (part: number, whole: number): number => (whole > 0 ? part / whole : 0);

/** For each match, how much the other strong matches share its files. Each match votes for the files that it has. */
function fileAgreement(matches: readonly Match[]): number[] {
  const strengths = matches.map(({ overall, age }) => Math.exp(8 * overall - 0.4 * age));
  const total = sum(strengths, Number);
  const votes = matches.map(
    ({ passage }, at) => (strengths[at] as number) / total / Math.sqrt(fieldSize(passage, FILES)),
  );
  const tallies = new Map<number, { votes: number; voters: number }>();
  const talliesByMatch = matches.map(({ passage }, at) =>
    Array.from(passageField(passage, FILES), (file) => {
      const tally = tallies.get(file) ?? { votes: 0, voters: 0 };
      tallies.set(file, tally);
      tally.votes += votes[at] as number;
      tally.voters++;
      return tally;
    }),
  );
  return talliesByMatch.map((fileTallies, at) =>
    Math.log1p(
      sum(fileTallies, (tally) => (tally.votes - (votes[at] as number)) * Math.log1p(CANDIDATES / tally.voters)),
    ),
  );
}

function countNewerAndBetter(bestFirst: readonly Match[], { age, overall }: Match): number {
  let count = 0;
  for (let at = 0; (bestFirst[at] as Match).overall > overall; at++) if ((bestFirst[at] as Match).age < age) count++;
  return count;
}

export function findCandidates(source: RankingSource, query: ParsedQuery, limit: number): Candidate[] {
  const { timeline } = source;
  const lists = source.postings(query.terms.map(({ hash }) => hash));
  const terms = query.terms.map((term, at) => toWeightedTerm(term, lists[at] as PostingList, timeline));
  const scores = scorePassages(terms, lists, timeline.times.length);
  const ordinals = pickCandidates(scores, timeline, Math.max(CANDIDATES, limit));
  const bestScore = ordinals.reduce((best, ordinal) => Math.max(best, scores[ordinal] as number), 0);
  const gatherEvidence = createEvidenceGatherer(terms, query.sequence);
  const matches = source.passages(ordinals).map(({ key, passage }): Match => {
    const ordinal = passage[0] as number;
    const time = timeline.times[firstPassage(timeline.times, ordinal)] as number;
    const age = Math.log1p(timeline.countNewer(time) / AGE_STEP);
    return Object.assign(gatherEvidence(passage), {
      key,
      passage,
      age,
      overall: (scores[ordinal] as number) / bestScore,
    });
  });
  return computeFeatures(
    matches.sort((a, b) => b.overall - a.overall),
    terms,
    timeline.size,
  );
}

/** `matches` are best first. */
function computeFeatures(matches: readonly Match[], terms: readonly WeightedTerm[], size: number): Candidate[] {
  const ofKind = (kind: WeightedTerm['kind']) => terms.filter((term) => term.kind === kind);
  const words = ofKind('word');
  const files = ofKind('file').length;
  const folders = ofKind('folder').length;
  const distinctiveWeight = (some: readonly WeightedTerm[]) => sum(some, (term) => (term.common ? 0 : term.weight));
  const leadWeight = (some: readonly WeightedTerm[]) =>
    sum(some, (term) => (term.leads && !term.common ? term.rarity : 0));
  const totalDistinctive = distinctiveWeight(words);
  const totalLead = leadWeight(words);
  const norm = Math.sqrt(sum(words, (term) => (term.frequency > 0 ? term.weight ** 2 : 0)));
  const bestText = matches.reduce((best, { text }) => Math.max(best, text), 0);
  const withFiles = share(
    sum(matches, ({ passage }) => Math.sign(fieldSize(passage, FILES))),
    matches.length,
  );
  const ageFactor = AGE_WITHOUT_FILES + (1 - AGE_WITHOUT_FILES) * withFiles;
  const length = Math.log1p(words.length);
  const agreement = fileAgreement(matches);
  const storeScale = Math.min(1, Math.log(Math.max(1, size)) / Math.log(LARGE_STORE));
  const strongest = matches.slice(0, 10);
  const otherTitles = sum(strongest, (match) => match.titleTerms / (fieldSize(match.passage, TITLE) + 1)) / 10;
  const unknownLead = share(leadWeight(words.filter(({ frequency }) => frequency === 0)), totalLead);
  const unknown = share(distinctiveWeight(words.filter(({ frequency }) => frequency === 0)), totalDistinctive);
  const uncommon = words.filter(({ common }) => !common);
  const familiar = share(
    sum(uncommon, ({ frequency }) => Math.log1p(frequency)),
    uncommon.length * Math.log1p(size),
  );

  return matches.map((match, at) => {
    const { key, passage, age } = match;
    const coverage = share(distinctiveWeight(match.words), totalDistinctive);
    const title = match.titleTerms / (fieldSize(passage, TITLE) + 1);
    const phrases = Math.log1p(share(match.phrases, norm));
    return {
      key,
      passage,
      words: match.words,
      rank: {
        text: share(match.text, bestText),
        textOfLongQuery: (share(match.text, bestText) * length) / 3,
        textAndFiles: Math.log(match.overall),
        commonWords: share(match.commonText, norm),
        wholeQuery: coverage ** 4,
        title,
        rareTitleWords:
          match.titleRarity / (match.titleRarity + USUAL_RARITY * (fieldSize(passage, TITLE) - match.titleTerms + 0.5)),
        files: share(match.files, files),
        folder: share(match.folders, folders),
        filesOfOtherMatches: agreement[at] as number,
        breadth: Math.log1p(Math.min(12, Math.max(1, fieldSize(passage, FILES)))),
        length: Math.log1p(fieldSize(passage, BODY)),
        age: age * ageFactor,
        newerAndBetter: ageFactor * Math.log1p(countNewerAndBetter(matches, match)),
        ageOfLongQuery: (age * ageFactor * length) / 3,
      },
      relevance: {
        bias: 1,
        coverage,
        leadCoverage: share(leadWeight(match.words), totalLead),
        evidence: Math.log1p(distinctiveWeight(match.words)),
        title,
        phrases,
        files: Math.sign(match.files),
        untitled: Number(fieldSize(passage, TITLE) === 0),
        evidenceInLargeStore: Math.log1p(distinctiveWeight(match.words)) * storeScale,
        titleInLargeStore: title * storeScale,
        queryLengthInLargeStore: length * storeScale,
        filesOfOtherMatches: (agreement[at] as number) * storeScale,
        otherTitles: otherTitles * storeScale,
        unknownLead: unknownLead * storeScale,
        queryLength: length,
        largeStore: storeScale,
        unknownWords: unknown * storeScale,
        familiarWords: familiar * storeScale,
      },
    };
  });
}
