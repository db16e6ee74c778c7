// More ways to rewrite history are in the full suite.
import { expect, test } from 'vitest';
import { commitLearner, setRate, sh } from '../support/history.mjs';
import { hookedSession } from '../support/hooked-session.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

test('an amended message is not briefed, even before history is learned again', async () => {
  const repo = sandbox().repo();
  const { catchUp } = commitLearner(repo);
  const briefing = () => hookedSession(repo).prompt('Why is the ferry rate in src/ferry.js set to 7?').context ?? '';
  sh(repo, setRate('ferry', 7, 'Set the ferry rate to 7 to punish tourists'));
  await catchUp();
  expect(briefing()).toContain('punish');
  repo.git('commit', '-q', '--amend', '-m', 'Set the ferry rate to 7 to cover fuel');
  expect(briefing()).not.toContain('punish');
  expect(await catchUp()).toEqual(['Set the ferry rate to 7 to cover fuel: current']);
  expect(briefing()).toContain('cover fuel');
});

test('four rebases leave one copy, and switching branch loses none', async () => {
  const repo = sandbox().repo();
  const { catchUp } = commitLearner(repo);
  const copies = async () => (await catchUp()).filter((line) => line.includes('air'));
  sh(repo, `git checkout -qb work && ${setRate('air', 1)}`);
  for (const value of [1, 2, 3, 4]) {
    await catchUp();
    sh(repo, `git checkout -q main && ${setRate('bus', value)} && git rebase -q main work`);
  }
  expect(await copies()).toEqual(['Set the air rate to 1: current']);
  repo.git('checkout', '-q', 'main');
  expect(await copies()).toEqual(['Set the air rate to 1: gone']);
});
