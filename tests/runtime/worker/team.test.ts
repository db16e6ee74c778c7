import { expect, onTestFinished, test } from 'vitest';
import { startProvider } from '../../fakes/provider.mjs';
import { grov, twoClones } from '../../support/test-team.mjs';
import { done, testWorker } from './rig';

test('a worker that has opted in answers a task from another machine', async () => {
  const { lead, peer } = await twoClones();
  for (const repo of [lead, peer]) await grov(repo, 'sync', '--enable', '--channel', '#work');
  await grov(peer, 'config', 'memory', 'false');
  const provider = await startProvider(done);
  onTestFinished(provider.close);
  await testWorker(peer, provider.url, 'far').ready();
  await peer.runAsync('grpvn', ['--as', 'far', 'remote', 'on']);
  const { stdout } = await lead.runAsync('grpvn', ['--as', 'boss', 'q', '#work', 'first', '--wait']);
  expect(stdout).toContain('peer/far: Did first');
  expect(provider.requests).toHaveLength(1);
});
