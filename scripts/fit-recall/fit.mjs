// Fits the ranking's weights, then those of the confidence, then the threshold below which nothing is briefed.
import { fitChoices } from './newton.mjs';
import { engine } from './trials.mjs';

export const BRIEFING_SIZE = 5;
const REAL_QUERY_SETS = ['text', 'title', 'files', 'folder', 'stale-files'];
/** The share of other repositories' queries that the threshold is set to silence. */
const SILENCE = 0.94;

export const isGold = (trial) => (hit) => trial.gold.includes(trial.memoryId(hit));
export const topHits = (trial, weights, limit) =>
  engine.rankCandidates(trial.candidates, trial.query, weights).slice(0, limit);
const vector = (features) => Float64Array.from(Object.values(features));
const named = (features, values) =>
  Object.fromEntries(Object.keys(features).map((name, at) => [name, Number(values[at].toFixed(2))]));
/** A compromise between giving each query the same weight and giving each repository the same. */
const queryImportance = ({ repository }) => Math.sqrt(300 / repository.queries.length);

function rankingChoices(trial) {
  const right = trial.candidates.flatMap((candidate, at) => (isGold(trial)(candidate) ? [at] : []));
  if (right.length === 0 || ![...REAL_QUERY_SETS, 'lookup'].includes(trial.set)) return [];
  const importance = trial.set === 'lookup' ? 0.5 : queryImportance(trial);
  return [{ rows: trial.candidates.map(({ rank }) => vector(rank)), right, importance }];
}

/** A gold memory that was found is relevant. The best hits of a store that holds no answer are not. */
function relevanceChoices(trial, weights) {
  const hasAnswer = trial.gold.length > 0;
  const hits = hasAnswer ? topHits(trial, weights, BRIEFING_SIZE).filter(isGold(trial)) : topHits(trial, weights, 2);
  const importance = REAL_QUERY_SETS.includes(trial.set) ? queryImportance(trial) / 2 : 1;
  return hits.flatMap(({ key }) => {
    const { relevance, words } = trial.candidates.find((candidate) => candidate.key === key);
    const row = vector(relevance);
    return words.every(({ common }) => common)
      ? []
      : [{ rows: [row, row.map(() => 0)], right: [hasAnswer ? 0 : 1], importance }];
  });
}

/** The same trials give the same weights, in the form of src/search/weights.json. */
export function fitWeights(trials) {
  const [sample] = trials[0].candidates;
  const rank = named(sample.rank, fitChoices(trials.flatMap(rankingChoices)));
  const ranked = { rank, relevance: {}, threshold: 0 };
  const relevance = named(sample.relevance, fitChoices(trials.flatMap((trial) => relevanceChoices(trial, ranked))));
  const topConfidences = trials
    .filter(({ set }) => set === 'foreign')
    .map((trial) =>
      Math.max(
        0,
        ...topHits(trial, { ...ranked, relevance }, engine.DECIDING_HITS).map(({ confidence }) => confidence),
      ),
    )
    .sort((a, b) => a - b);
  return { rank, relevance, threshold: Number(topConfidences[Math.floor(topConfidences.length * SILENCE)].toFixed(2)) };
}

/**
 * Weights that owe nothing to a repository: not to its memories, nor to its queries as foreign ones in other stores.
 */
export const fitWithout = (trials, left) =>
  fitWeights(trials.filter(({ repository, origin }) => repository !== left && origin !== left));
