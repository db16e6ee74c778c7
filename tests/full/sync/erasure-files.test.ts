// Once the server has acknowledged an erasure, the text is in none of its files. SIGKILL leaves it no time to catch up.

import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { eventually } from '../../support/sandbox.mjs';
import { note } from '../../support/team.mjs';
import { openFile, SECRET, serverWithSecret } from '../../sync/erasure-rig';

test.each([
  ['in a push', (owner, retraction) => owner.call('POST', '/log', { changes: [retraction], now: Date.now() })],
  ['from the dashboard', (owner, { id }) => owner.call('DELETE', `/memories/${id}`)],
])('a retraction %s has left every file and the search index when it is acknowledged', async (_, retract) => {
  const { server, owner, replicaFolder, retraction, holds } = await serverWithSecret();
  expect((await retract(owner, retraction)).status).toBe(200);
  await server.stop('SIGKILL');
  expect([holds(SECRET), holds('Prices are in cents')]).toEqual([false, true]);
  const indexed = openFile(`${replicaFolder}/memory.db`).prepare('SELECT DISTINCT key FROM search_passages').all();
  expect(indexed).toHaveLength(1);
});

test('a proposal that is rejected, or replaced by a correction, has left every file too', async () => {
  const { server, owner, restart, holds } = await serverWithSecret();
  await owner.call('PATCH', '', { review: true });
  const draft = note('Mentions a giraffe');
  await owner.push(note('Mentions an okapi'), draft);
  const [{ seq }] = (await owner.call('GET', '/proposals')).body;
  await owner.call('POST', `/proposals/${seq}`, { approve: false });
  await server.stop('SIGKILL');
  expect([holds('okapi'), holds('giraffe')]).toEqual([false, true]);

  const again = await restart();
  await owner.push(note('Mentions no animal', { id: draft.record.id, revision: 2, corrected: true }));
  await again.stop('SIGKILL');
  expect([holds('giraffe'), holds('no animal')]).toEqual([false, true]);
});

test('an erasure that cannot be finished is not acknowledged, and holds up no other push', async () => {
  const { server, owner, replicaFolder, retraction, holds } = await serverWithSecret();
  const reader = openFile(`${replicaFolder}/memory.db`);
  reader.exec('BEGIN; SELECT * FROM sqlite_schema');
  const erasing = owner.call('POST', '/log', { changes: [retraction], now: Date.now() });
  await eventually(async () => (await owner.pull('retract')).length > 0);
  expect(await Promise.race([owner.push(note('Meanwhile')), erasing])).toEqual([{ status: 'stored' }]);
  expect((await erasing).status).toBe(503);
  await eventually(() => server.logs.some(({ message }) => /Another program is reading/.test(message)));

  reader.exec('COMMIT');
  expect(await owner.push(retraction)).toEqual([{ status: 'known' }]);
  await server.stop('SIGKILL');
  expect(holds(SECRET)).toBe(false);
});

test('a retraction erases a memory that only the replica still has, after a restore from a backup', async () => {
  const { server, owner, restart, holds } = await serverWithSecret();
  const [live, backup] = [server.box.path('.grov/server/team.db'), server.box.path('team.bak')];
  const copy = (from, to) => {
    const db = openFile(from);
    db.prepare('VACUUM INTO ?').run(to);
    db.close();
  };
  copy(live, backup);
  const later = note('Mentions an okapi');
  await owner.push(later);
  await owner.call('GET', '/overview');
  await server.stop();
  for (const suffix of ['', '-wal', '-shm']) rmSync(live + suffix, { force: true });
  copy(backup, live);

  const again = await restart();
  await owner.push({ kind: 'retract', id: later.record.id });
  await again.stop('SIGKILL');
  expect(holds('okapi')).toBe(false);
});
