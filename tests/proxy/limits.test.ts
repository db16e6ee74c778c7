import { expect, test } from 'vitest';
import { amendGoal, NO_GOAL } from '../../src/drift/goal';
import { questionFor } from '../../src/drift/judge';
import { newWatch, observe, unjudged } from '../../src/drift/watch';
import { inputTokens } from '../../src/models/ask';
import { HEADING, raiseTax } from '../support/hooked-session.mjs';
import { stated } from '../support/limits.mjs';
import { conversation } from '../support/proxied.mjs';
import { rig } from './rig';

test('a prompt through the proxy', async () => {
  const [characters] = stated('A prompt through the proxy');
  const { tokenUrl, headers, repo, last } = await rig();
  raiseTax(repo);
  const question = 'Why is the tax in the cart 0.2?';
  for (const [padding, isBriefed] of [
    [characters - question.length, true],
    [characters, false],
  ]) {
    await conversation('messages', tokenUrl, { headers }).say(' '.repeat(padding) + question);
    expect(last().raw.includes(question)).toBe(true);
    expect(last().raw.includes(HEADING)).toBe(isBriefed);
  }
});

const goalAfter = (...prompts) =>
  prompts.reduce((goal, text, at) => amendGoal(goal, { text, kind: 'task', at }), NO_GOAL);

test('a drift check', async () => {
  const [tokens, prompts, actions] = stated('A drift check');
  const asked = (count) => Array.from({ length: count }, (_, at) => `Task ${at}`);
  expect(goalAfter(...asked(prompts)).requests.map(({ text }) => text)).toEqual(asked(prompts));
  expect(goalAfter(...asked(prompts + 1)).requests.map(({ text }) => text)).toEqual(asked(prompts + 1).toSpliced(1, 1));

  const goal = goalAfter(...asked(50).map((text) => `${text} ${'"漢字" '.repeat(1000)}`));
  const watch = newWatch();
  for (let step = 0; step < 500; step++)
    observe(watch, goal, [{ kind: 'run', subject: `${step} ${'漢'.repeat(235)}` }]);
  expect(unjudged(watch)).toEqual({ from: 500 - actions, to: 500 });
  expect(inputTokens(await questionFor(goal, watch, unjudged(watch)))).toBeLessThan(tokens);
});

test('paths not to touch', () => {
  const [most] = stated('Paths not to touch');
  const paths = Array.from({ length: most + 1 }, (_, at) => `src/part${at}.js`);
  const bannedPaths = (list) =>
    goalAfter(list.map((path) => `Don't touch ${path}`).join('\n')).bans.map(({ path }) => path);
  expect(bannedPaths(paths.slice(1))).toEqual(paths.slice(1));
  expect(bannedPaths(paths)).toEqual(paths.slice(1));
});
