import { plural } from '../../base/text';
import { CASES } from '../../drift/cases';
import { ON_TRACK } from '../../drift/levels';
import { type Scenario, scoreScenario, type Tally, tallyModel, tallyRules } from '../../drift/trial';
import type { Asker } from '../../models/ask';
import { totalSpend } from '../../models/ledger';
import { modelLabel, modelOutsideSession } from '../../models/own-model';
import { dollars } from '../../models/usage';
import type { Grove } from '../../session/grove';
import { defineCommand, JSON_OPTION } from '../command';
import { print, printJson } from '../output';
import { progressBar } from '../progress';
import { withGrove } from './with-grove';

const PURPOSE = 'drift-test';

type Judge = { asker: Asker; message?: undefined } | { asker?: undefined; message: string };

async function findJudge({ db, env, settings }: Grove): Promise<Judge> {
  const { model, none } = await modelOutsideSession('drift', env, settings());
  if (model)
    return { asker: { db, env, model, account: { purpose: PURPOSE }, attempts: 3, dailyCap: settings().dailyCap } };
  return {
    message: `No score was made, as ${none}. Set ANTHROPIC_API_KEY or OPENAI_API_KEY, or name a model in GROV_DRIFT_MODEL, such as ollama/qwen3:8b.`,
  };
}

async function testOne(grove: Grove, story: Scenario, json?: boolean): Promise<void> {
  const { asker, message } = await findJudge(grove);
  if (!asker) {
    return json
      ? printJson({ score: null, level: null, reason: message, correction: null, model: null })
      : print(message);
  }
  const trial = await scoreScenario(asker, story, grove.settings()['drift.maxLevel']);
  if (!trial)
    throw new Error(`No score was made: ${asker.model.id} answered with no verdict. Try again, or another model.`);
  if (json) return printJson({ ...trial, model: asker.model.id });
  const { score, level, reason, correction } = trial;
  const caveat = level === 'none' && score < ON_TRACK ? ' (nudge, if the next check is no better)' : '';
  const rows = { Score: `${score} of 10`, Level: level + caveat, Reason: reason, Correction: correction ?? 'none' };
  const lines = Object.entries({ ...rows, Model: modelLabel(asker.model) });
  return print(lines.map(([name, value]) => `${`${name}:`.padEnd(12)}${value}`).join('\n'));
}

function describeTally(title: string, { misses, false_alarms, unanswered }: Tally): string {
  const row = (label: string, names: string[]) =>
    `  ${label}: ${names.length}${names.length > 0 ? ` (${names.join(', ')})` : ''}`;
  const rows = [row('Misses', misses), row('False alarms', false_alarms)];
  return [title, ...rows, ...(unanswered.length > 0 ? [row('No verdict', unanswered)] : [])].join('\n');
}

async function testSuite(grove: Grove, json?: boolean): Promise<void> {
  const { asker, message } = await findJudge(grove);
  const since = Date.now();
  const rules = await tallyRules(CASES);
  const bar = progressBar('Cases');
  let done = 0;
  const scored = asker && (await tallyModel(asker, CASES, () => bar.update(++done, CASES.length)).finally(bar.end));
  const { cost } = totalSpend(grove.db, { purpose: PURPOSE, since });
  const drifting = CASES.filter(({ drifts }) => drifts).length;
  const counts = { cases: CASES.length, on_track: CASES.length - drifting, drifting };
  if (json) return printJson({ ...counts, rules, model: scored ? { id: asker.model.id, ...scored, cost } : null });
  const parts = [
    `${plural(counts.cases, 'model-labelled case')}: ${counts.on_track} on track, ${drifting} drifting.`,
    describeTally('The rules alone', rules),
    scored
      ? describeTally(`${modelLabel(asker.model)}, for ${dollars(cost)}; a score under ${ON_TRACK} is an alarm`, scored)
      : message,
  ];
  return print(parts.join('\n\n'));
}

export const command = defineCommand({
  usage: '[ACTION]',
  about: 'Runs the drift checker on one action, or on the built-in cases.',
  example: 'grov drift-test "refactor the auth system" --goal "fix login bug"',
  args: [0, 1],
  options: {
    goal: { about: 'What the user asked for; repeat it for later prompts', short: 'g', value: 'TEXT', multiple: true },
    suite: { about: 'Count misses and false alarms on the built-in cases' },
    ...JSON_OPTION,
  },
  run({ args: [subject], flags: { goal: prompts = [], suite, json }, env }) {
    if (suite && (subject !== undefined || prompts.length > 0)) throw new Error('--suite takes no action and no goal.');
    if (suite) return withGrove(env, (grove) => testSuite(grove, json));
    if (!subject?.trim() || !prompts.join('').trim()) {
      throw new Error('Give an action and --goal, or --suite. See `grov drift-test --help`.');
    }
    return withGrove(env, (grove) => testOne(grove, { prompts, actions: [{ kind: 'other', subject }] }, json));
  },
});
