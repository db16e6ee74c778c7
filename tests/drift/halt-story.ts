import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { storedMemories } from '../support/hooked-session.mjs';
import { callPurpose, callsFor, levelsTold, modelsIdle, wanderer, written } from '../support/own-models.mjs';
import { eventually } from '../support/sandbox.mjs';

export const LEVELS = ['nudge', 'correct', 'intervene', 'halt'];

export const lastTurn = ({ requests }) =>
  requests.findLast((request) => request.body && !callPurpose(request)).raw.toString();

/**
 * What must hold in every host: an agent that strays hears each level in order from `model`, and is halted until the
 * next prompt. `provider` answers with its `reply`, and `run(prompt, resumes)` runs a turn. Gives the first turn's output.
 */
export async function haltStory({ repo, provider, shell, run, model }) {
  provider.reply = wanderer(repo, shell);
  const first = await run('Fix the login bug', false);
  expect(first.status, first.stderr).toBe(0);
  expect(levelsTold(lastTurn(provider))).toEqual(LEVELS);
  expect([15, 16, 17].map((step) => existsSync(repo.path(`ad${step}`)))).toEqual([true, false, false]);
  await eventually(() => storedMemories(repo)[0]?.written_by);
  expect(storedMemories(repo)).toMatchObject([{ written_by: model }]);

  const steps = [shell('touch allowed'), { text: 'Done.' }];
  provider.reply = (request) => (callPurpose(request) ? written() : steps.shift());
  await run('Go on with the ads', true);
  await modelsIdle(repo);
  expect(existsSync(repo.path('allowed'))).toBe(true);
  expect(provider.requests.flatMap(({ rejection }) => rejection ?? [])).toEqual([]);
  expect(callsFor(provider, 'drift').map((call) => call.model)).toEqual(Array(5).fill(model));
  return first;
}
