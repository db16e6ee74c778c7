import { expect, test } from 'vitest';
import { openInProcess } from '../../../bench/replay/in-process.mjs';
import { openInstalledHooks } from '../../../bench/replay/installed-hooks.mjs';
import { replay } from '../../../bench/replay/play.mjs';
import { agreement, measures } from '../../../bench/replay/score.mjs';
import { shop } from '../../bench/replay-rig';

test('the installed hooks and the in-process mode tell sessions the same, at the time of the session', async () => {
  const [clone] = shop();
  const [hooks, inProcess] = await Promise.all([replay(clone, openInstalledHooks, 3), replay(clone, openInProcess, 3)]);
  expect(hooks.turns[2].needed).toContainEqual({ path: 'src/cart.js', wasNamed: true });
  expect(JSON.stringify(hooks.turns[2].said)).toMatch(/(23 hours|1 day) ago/);
  expect(inProcess.faults).toEqual([]);
  expect(agreement(hooks, inProcess)).toBe(100);
  expect(measures(inProcess)).toEqual({ ...measures(hooks), tokens: expect.closeTo(measures(hooks).tokens, -1) });
  expect(hooks.timings.prompt).toHaveLength(3);
});
