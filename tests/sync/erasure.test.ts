// Once the server has acknowledged an erasure, the text is in none of its files. SIGKILL leaves it no time to catch up.
import { cpSync, rmSync } from 'node:fs';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect, onTestFinished, test } from 'vitest';
import { eventually } from '../support/sandbox.mjs';
import { note } from '../support/team.mjs';
import { bytesUnder, testServer } from '../support/test-team.mjs';

const SECRET = 'zebrafish';

/** A server whose replica has indexed one note with the secret, and one without. */
async function serverWithSecret() {
  const server = await testServer();
  const owner = await server.found('acme', 'Owner');
  const doomed = note(`The password is ${SECRET}`);
  await owner.push(doomed, note('Prices are in cents'));
  await owner.call('GET', '/overview');
  const replicaFolder = server.box.path(`.grov/server/replicas/${owner.team}`);
  expect(bytesUnder(replicaFolder)).toContain(SECRET);
  return {
    server,
    owner,
    replicaFolder,
    retraction: { kind: 'retract', id: doomed.record.id },
    restart: () => testServer({ port: server.port }, server.box),
    holds: (text) => bytesUnder(server.box.path('.grov')).includes(text),
  };
}

function openFile(path) {
  const db = new DatabaseSync(path, { timeout: 20_000 });
  onTestFinished(() => void (db.isOpen && db.close()));
  return db;
}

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
