// Fits src/search/weights.json, and prints how each repository fares under weights that were fitted without it.
// The same data gives the same file. `npm run fit:recall -- --check` only prints.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { mean, readRepositories, recallAt10, reciprocalRank } from '../../bench/recall/data.mjs';
import { root } from '../npm.mjs';
import { BRIEFING_SIZE, fitWeights, fitWithout, isGold, topHits } from './fit.mjs';
import { buildTrials } from './trials.mjs';

function evaluate(trials, weights) {
  const figures = {};
  const note = (name, value) => {
    figures[name] ??= [];
    figures[name].push(value);
  };
  for (const trial of trials) {
    const { set, gold } = trial;
    const hits = topHits(trial, weights, set.includes(' ') ? 10 : 100);
    const briefed = hits
      .slice(0, 10)
      .filter(({ relevant, key, group }) => relevant && key === group)
      .slice(0, BRIEFING_SIZE);
    if (gold.length === 0) note(`${set}: silent`, briefed.length === 0);
    else note(`${set}: gold briefed`, briefed.some(isGold(trial)));
    if (set === 'text') for (const hit of briefed) note(`${set}: precision`, isGold(trial)(hit));
    if (set.includes(' ') || gold.length === 0) continue;
    note(`${set}: R@10`, recallAt10(hits.map(trial.memoryId), gold));
    note(`${set}: MRR`, reciprocalRank(hits.map(trial.memoryId), gold));
  }
  return Object.fromEntries(Object.entries(figures).map(([name, values]) => [name, 100 * mean(values)]));
}

const printRow = (label, cells) => console.log(label.padEnd(28) + cells.map((cell) => cell.padStart(11)).join(''));

const repositories = readRepositories();
const trials = buildTrials(repositories);
const leftOut = repositories.map((repository) => {
  const own = trials.filter((trial) => trial.repository === repository);
  return evaluate(own, fitWithout(trials, repository));
});
printRow('Left out of the fit', [...repositories.map(({ name }) => name), 'mean']);
for (const name of Object.keys(leftOut[0])) {
  const values = leftOut.map((figures) => figures[name]);
  const cells = [...values, mean(values)].map((value) => value.toFixed(1));
  printRow(name, cells);
}
if (!process.argv.includes('--check'))
  writeFileSync(join(root, 'src/search/weights.json'), `${JSON.stringify(fitWeights(trials), null, 2)}\n`);
