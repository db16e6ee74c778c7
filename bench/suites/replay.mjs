// Real sessions, played to Grove: whether it names the files that they go on to need, and at what cost.
//
// GROVE_REPLAY_CLONES names a folder of clones that have an `entire/checkpoints/v1` branch. Options:
//   --only PATTERN      the clones whose names match
//   --prompts N         the first N prompts of each (300), or `all`
//   --mode MODE         `hooks` (as installed; the default), `in-process` (quick, for fitting), or `both` to compare them
//   --briefings FOLDER  writes there each prompt with what Grove said
import { mkdirSync, writeFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { median, percentile } from '../measure.mjs';
import { briefingsPage } from '../replay/briefings-page.mjs';
import { findClones } from '../replay/clones.mjs';
import { replayInThread } from '../replay/in-thread.mjs';
import { openInstalledHooks } from '../replay/installed-hooks.mjs';
import { replay } from '../replay/play.mjs';
import { agreement, mean, measures } from '../replay/score.mjs';

const MODES = {
  hooks: (clone, limit) => replay(clone, openInstalledHooks, limit),
  'in-process': replayInThread,
};

const MEASURES = [
  { field: 'firstCoverage', label: 'Coverage, first prompts', unit: '%' },
  { field: 'coverage', label: 'Coverage, all prompts', unit: '%' },
  { field: 'precision', label: 'Precision of named files', unit: '%' },
  { field: 'tokens', label: 'Tokens a prompt', unit: 'tokens' },
  { field: 'idle', label: 'Follow-ups that touch no file, yet are briefed', unit: '%' },
];

/** The mean over the repositories that have a figure, with each one's in the note. */
function reportMean(report, label, unit, runs, figure) {
  const values = runs.map(figure);
  const shown = (value) => (Number.isNaN(value) ? 'none' : value.toFixed(unit === 'tokens' || unit === 'ms' ? 0 : 1));
  const note = runs.map(({ name }, at) => `${name} ${shown(values[at])}`).join(', ');
  const counted = values.filter((value) => !Number.isNaN(value));
  if (counted.length > 0) report(label, { value: mean(counted), unit, note });
}

function reportRuns(report, mode, runs) {
  const row = (label, unit, figure) => reportMean(report, `${label} (${mode})`, unit, runs, figure);
  for (const { field, label, unit } of MEASURES) row(label, unit, (run) => measures(run)[field]);
  for (const share of mode === 'hooks' ? [0.5, 0.95] : []) {
    const label = `Prompt hook, p${100 * share}`;
    row(label, 'ms', ({ timings }) => percentile(timings.prompt, share));
    row(label, '× node', ({ timings }) => percentile(timings.prompt, share) / median(timings.node));
  }
}

async function replayAll(clones, mode, limit, briefings) {
  const runs = new Map();
  const waiting = [...clones];
  async function replayWaiting() {
    for (let clone = waiting.shift(); clone; clone = waiting.shift()) {
      const start = performance.now();
      const run = await MODES[mode](clone, limit);
      const took = `${run.turns.length} prompts in ${Math.round((performance.now() - start) / 1000)} s`;
      console.error(`  ${clone.name} (${mode}): ${took}, ${run.faults.length} faults logged`);
      if (briefings) writeFileSync(join(briefings, `${clone.name}.${mode}.md`), briefingsPage(clone.name, run));
      runs.set(clone, { name: clone.name, ...run });
    }
  }
  // The hooks are timed, so they get the machine to themselves.
  await Promise.all(Array.from({ length: mode === 'hooks' ? 1 : availableParallelism() }, replayWaiting));
  return clones.map((clone) => runs.get(clone)).filter(({ turns }) => turns.length > 0);
}

export default async function run(report, { only, prompts = '300', mode = 'hooks', briefings } = {}) {
  const folder = process.env.GROVE_REPLAY_CLONES;
  if (!folder) {
    console.log('  Skipped. Set GROVE_REPLAY_CLONES to a folder of clones with real sessions; see docs/benchmarks.md.');
    return;
  }
  if (!/^([1-9]\d*|all)$/.test(prompts)) throw new Error(`--prompts takes a number or "all", not "${prompts}".`);
  if (mode !== 'both' && !Object.hasOwn(MODES, mode))
    throw new Error(`--mode takes hooks, in-process or both, not "${mode}".`);
  const limit = prompts === 'all' ? Infinity : Number(prompts);
  const clones = findClones(folder, only);
  if (briefings) mkdirSync(briefings, { recursive: true });

  const results = [];
  for (const name of mode === 'both' ? Object.keys(MODES) : [mode]) {
    results.push(await replayAll(clones, name, limit, briefings));
    reportRuns(report, name, results.at(-1));
  }
  const [hooks, inProcess] = results;
  if (inProcess)
    reportMean(report, 'Named files on which the two modes agree', '%', hooks, (run, at) =>
      agreement(run, inProcess[at]),
    );
}
