// Erasure on a server that crashed, or whose replica is far behind.

import { cpSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { eventually } from '../../support/sandbox.mjs';
import { note } from '../../support/team.mjs';
import { openFile, SECRET, serverWithSecret } from '../../sync/erasure-rig';

test('a retraction reaches a replica that is not open yet and far behind the log', async () => {
  const { server, owner, retraction, restart, holds } = await serverWithSecret();
  const backlog = (length) => Array.from({ length }, (_, n) => note(`Note ${n}`));
  await Promise.all([500, 500, 500].map((length) => owner.push(...backlog(length))));
  await server.stop('SIGKILL');
  const again = await restart();
  // This request sets the replica catching up, page by page, while the retraction comes in.
  const reading = owner.call('GET', '/overview').catch(() => {});
  expect(await owner.push(retraction)).toEqual([{ status: 'stored' }]);
  await again.stop('SIGKILL');
  await reading;
  expect(holds(SECRET)).toBe(false);

  await restart();
  expect((await owner.call('GET', '/overview')).body.contributions[0].count).toBe(1501);
});

test.each([
  ['the restart', ({ holds }) => eventually(() => !holds(SECRET))],
  [
    "the client's retry",
    async ({ owner, retraction }) => expect(await owner.push(retraction)).toEqual([{ status: 'known' }]),
  ],
])('after a crash between the commit and the erasure, %s finishes it', async (_, finish) => {
  const world = await serverWithSecret();
  const { server, owner, replicaFolder, retraction, restart, holds } = world;
  const before = server.box.path('replica before');
  cpSync(replicaFolder, before, { recursive: true });
  // The files as such a crash leaves them: a reader keeps the database from being scrubbed, and the replica is put back.
  const reader = openFile(server.box.path('.grov/server/team.db'));
  reader.exec('BEGIN; SELECT * FROM sqlite_schema');
  expect((await owner.call('POST', '/log', { changes: [retraction], now: Date.now() })).status).toBe(503);
  await owner.call('GET', '/overview');
  await server.stop('SIGKILL');
  reader.exec('COMMIT');
  rmSync(replicaFolder, { recursive: true });
  expect(holds(SECRET)).toBe(true);
  cpSync(before, replicaFolder, { recursive: true });

  const again = await restart();
  await finish(world);
  await again.stop('SIGKILL');
  expect(holds(SECRET)).toBe(false);
});
