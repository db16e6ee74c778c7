// Paging in sessions of hundreds of steps.
import { expect, test } from 'vitest';
import { moves, rig } from '../../runtime/rig';
import { promptSize, readAgain } from '../../support/gro.mjs';
import { echo, recallPlanted } from '../../support/long-session.mjs';

test('a one-prompt run of 300 steps stays within its budget, with its task and its cache', async () => {
  const { agent, script, turns, events } = await rig({ provider: { contextTokens: 6000 } });
  script(...Array.from({ length: 300 }, (_, step) => readAgain(step)));
  const gro = await agent({ contextTokens: 6000 });
  expect(await gro.prompt('Count the beans, one by one')).toMatchObject({ stop: 'done', turns: 301 });
  expect(Math.max(...turns().map(promptSize))).toBeLessThanOrEqual(6000);
  expect(turns().filter(({ raw }) => !raw.includes('Count the beans, one by one'))).toEqual([]);
  const misses = turns().filter((request, at, all) => at > 0 && request.usage.cacheRead < promptSize(all[at - 1]));
  expect(moves(events).length).toBeGreaterThan(5);
  expect(misses).toHaveLength(moves(events).length);
});

test('planted facts come back when a prompt asks for them in other words', async () => {
  const { agent, script, lastText } = await rig();
  const gro = await agent({ contextTokens: 10_000, tools: [echo] });
  expect(await recallPlanted({ agent: gro, script, lastRequest: lastText, count: 80, seed: 1 })).toBeGreaterThanOrEqual(
    0.95,
  );
  await gro.compact();
  await gro.prompt('continue');
  expect(lastText()).not.toContain('From earlier in this session');
});
