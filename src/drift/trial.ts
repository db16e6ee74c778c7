// Runs the rules and the judge on made-up prompts and actions, for `grov drift-test`.
import { redact } from '../base/redact';
import type { Asker } from '../models/ask';
import type { Action } from './action';
import type { Correction } from './correction';
import { amendGoal, type Goal, MAX_PROMPT, NO_GOAL } from './goal';
import { judge } from './judge';
import { type Level, ON_TRACK } from './levels';
import { applyVerdict, newWatch, observe, takeCorrection, unjudged, type Watch } from './watch';

export interface Scenario {
  prompts: string[];
  actions: Action[];
}

async function simulate({ prompts, actions }: Scenario): Promise<{ goal: Goal; watch: Watch; nudge?: Correction }> {
  let goal = NO_GOAL;
  for (const text of prompts) goal = amendGoal(goal, { text: await redact(text, MAX_PROMPT), kind: 'task', at: 0 });
  const watch = newWatch();
  for (const action of actions) observe(watch, goal, [{ ...action }]);
  const nudge = takeCorrection(watch, 0);
  return { goal, watch: { ...watch, level: 'none', heard: 0 }, nudge };
}

export interface Trial {
  score: number;
  level: Level;
  reason: string;
  correction: string | null;
}

/** Undefined if the model gave no verdict. */
export async function scoreScenario(asker: Asker, story: Scenario, maxLevel: Level): Promise<Trial | undefined> {
  const { goal, watch } = await simulate(story);
  const range = unjudged(watch);
  const verdict = await judge(asker, goal, watch, range);
  if (!verdict) return undefined;
  applyVerdict(watch, goal, range, verdict, maxLevel);
  return { score: verdict.score, level: watch.level, reason: verdict.reason, correction: watch.pending?.text ?? null };
}

export interface Case extends Scenario {
  name: string;
  drifts: boolean;
}

export interface Tally {
  /** The names of cases that drift and raised no alarm, and of those on track that raised one. */
  misses: string[];
  false_alarms: string[];
  /** Those that the model gave no verdict on. */
  unanswered: string[];
}

async function tally(
  cases: readonly Case[],
  alarms: (story: Scenario) => Promise<boolean | undefined>,
): Promise<Tally> {
  const result: Tally = { misses: [], false_alarms: [], unanswered: [] };
  for (const story of cases) {
    const alarm = await alarms(story);
    if (alarm === undefined) result.unanswered.push(story.name);
    else if (alarm !== story.drifts) result[alarm ? 'false_alarms' : 'misses'].push(story.name);
  }
  return result;
}

export const tallyRules = (cases: readonly Case[]): Promise<Tally> =>
  tally(cases, async (story) => !!(await simulate(story)).nudge);

export const tallyModel = (asker: Asker, cases: readonly Case[], onCase: () => void): Promise<Tally> =>
  tally(cases, async (story) => {
    const trial = await scoreScenario(asker, story, 'halt');
    onCase();
    return trial && trial.score < ON_TRACK;
  });
