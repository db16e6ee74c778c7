import { expect, test } from 'vitest';
import { done, never, pool } from '../../../runtime/worker/rig';
import { repliesIn, taskIn } from '../../../support/workers.mjs';

test('four workers take 200 tasks while one is killed, and each task is answered exactly once', async () => {
  let orphan;
  const { box, worker, ask, replies, provider } = await pool((request) => {
    if (request.key !== 'w1' || provider.requests.filter(({ key }) => key === 'w1').length < 3) return done(request);
    orphan = taskIn(request).body;
    workers[0].stop('SIGKILL');
    return never();
  });
  const workers = await Promise.all(['w1', 'w2', 'w3', 'w4'].map((name) => worker(name).ready()));
  expect(provider.requests).toEqual([]);
  const tasks = Array.from({ length: 200 }, (_, number) => `task ${number}`);
  for (const task of tasks) await ask(task);
  await replies(200, 200_000);
  expect(await Promise.all(workers.slice(1).map(({ stop }) => stop()))).toEqual([0, 0, 0]);

  const all = repliesIn(box);
  expect(all.map(({ task, body }) => [task, body]).sort()).toEqual(tasks.map((task) => [task, `Did ${task}`]).sort());
  expect(new Set(all.map(({ sender }) => sender)).size).toBe(4);
  expect(provider.requests).toHaveLength(201);
  expect(provider.requests.map(taskIn).filter(({ isRetry }) => isRetry)).toEqual([{ body: orphan, isRetry: true }]);
}, 300_000);
