import { expect, onTestFinished, test } from 'vitest';
import { startProvider } from '../../../fakes/provider.mjs';
import { done, never, testWorker } from '../../../runtime/worker/rig';
import { eventually } from '../../../support/sandbox.mjs';
import { grov, twoClones } from '../../../support/test-team.mjs';
import { repliesIn, taskIn } from '../../../support/workers.mjs';

test("workers span a team once they opt in, and a killed worker's task crosses machines", async () => {
  const { lead, peer } = await twoClones();
  for (const repo of [lead, peer]) {
    await grov(repo, 'sync', '--enable', '--channel', '#work');
    await grov(repo, 'config', 'memory', 'false');
  }
  const provider = await startProvider((request) => {
    const { body, isRetry } = taskIn(request);
    return body === 'fatal' && !isRetry ? never() : done(request);
  });
  onTestFinished(provider.close);
  const start = (repo, name) => testWorker(repo, provider.url, name, ['--join', '#work', '--lease', '8']).ready();
  const ask = async (body) => (await lead.runAsync('grpvn', ['--as', 'boss', 'q', '#work', body, '--wait'])).stdout;

  const far = await start(peer, 'far');
  const first = ask('first');
  await eventually(() => far.log.includes('grpvn --as far remote on'));
  expect(provider.requests).toEqual([]);
  await peer.runAsync('grpvn', ['--as', 'far', 'remote', 'on']);
  expect(await first).toContain('peer/far: Did first');

  const near = await start(lead, 'near');
  const tasks = ['a', 'b', 'c', 'd'];
  await Promise.all(tasks.map(ask));
  const fatal = ask('fatal');
  const { key } = await eventually(() => provider.requests.find((request) => taskIn(request).body === 'fatal'));
  await { far, near }[key].stop('SIGKILL');
  expect(await fatal).toContain(`${key === 'far' ? 'near' : 'peer/far'}: Did fatal`);

  const all = [...tasks, 'fatal', 'first'];
  for (const repo of [lead, peer, lead]) await grov(repo, 'sync');
  for (const { box } of [lead, peer])
    expect(
      repliesIn(box)
        .map(({ task }) => task)
        .sort(),
    ).toEqual(all);
  expect(provider.requests).toHaveLength(all.length + 1);
  await Promise.all([far.stop(), near.stop(), grov(lead, 'logout'), grov(peer, 'logout')]);
}, 240_000);
