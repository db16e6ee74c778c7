// Erasure on the server with a full disk, a slow scrub, and several nodes on one PostgreSQL.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { startPostgres } from '../../support/postgres.mjs';
import { eventually } from '../../support/sandbox.mjs';
import { canMount, smallDisk } from '../../support/small-disk.mjs';
import { note, request } from '../../support/team.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';
import { bytesUnder, testServer } from '../../support/test-team.mjs';
import { openFile, serverWithSecret } from '../../sync/erasure-rig';

const holdsSecret = ({ box }) => bytesUnder(box.path('.grov')).includes('zebrafish');

test('the node that answers erases first, and the others as they run, stop or start again', async () => {
  const postgres = await startPostgres();
  onTestFinished(postgres.remove);
  const env = { DATABASE_URL: await postgres.database() };
  const nodes = await Promise.all(Array.from({ length: 4 }, () => testServer({ env })));
  const [answering, running, stopping, down] = nodes;
  const owner = await answering.found('acme', 'Owner');
  const doomed = note('The password is zebrafish');
  await owner.push(doomed);
  const fetchFrom = ({ url }) =>
    request(url, owner.token, 'GET', `/api/teams/${owner.team}/memories/${doomed.record.id}`);
  for (const node of nodes) expect([(await fetchFrom(node)).status, holdsSecret(node)]).toEqual([200, true]);
  await down.stop();

  await owner.push({ kind: 'retract', id: doomed.record.id });
  await Promise.all([answering.stop('SIGKILL'), stopping.stop()]);
  expect([answering, stopping, down].map(holdsSecret)).toEqual([false, false, true]);
  expect(await postgres.query(env.DATABASE_URL, "SELECT 1 FROM entries WHERE body LIKE '%zebrafish%'")).toEqual([]);
  expect((await fetchFrom(running)).status).toBe(404);
  await testServer({ env }, down.box);
  await eventually(() => !holdsSecret(running) && !holdsSecret(down));
});

test.runIf(canMount)('a retraction needs no room for a second copy of the files', async () => {
  const box = sandbox();
  const disk = smallDisk(box);
  const server = await testServer({}, box);
  const owner = await server.found('acme', 'Owner');
  const doomed = note('The password is zebrafish');
  const first = note('Retracted while there is room');
  await owner.push(doomed, first, ...Array.from({ length: 400 }, (_, n) => note(`Note ${n} ${'word '.repeat(300)}`)));
  await owner.call('GET', '/overview');
  // This leaves both -wal files empty, so that every write needs new space.
  await owner.push({ kind: 'retract', id: first.record.id });
  const retraction = { kind: 'retract', id: doomed.record.id };
  disk.fill(400_000);
  expect(await owner.push(retraction)).toEqual([{ status: 'stored' }]);
  await server.stop('SIGKILL');
  expect(holdsSecret(server)).toBe(false);
});

test('a sign-in that waits for a scrub of the database holds up no other request', async () => {
  const { server, owner, retraction } = await serverWithSecret();
  // The scrub waits two seconds for this reader, and the server's writes wait for the scrub.
  openFile(server.box.path('.grov/server/team.db')).exec('BEGIN; SELECT * FROM sqlite_schema');
  const erasing = owner.call('POST', '/log', { changes: [retraction], now: Date.now() });
  const signIns = [];
  let longestMs = 0;
  for (let isDone = false; !isDone; isDone = await Promise.race([erasing, sleep(200)])) {
    signIns.push(request(server.url, owner.token, 'POST', '/api/me/link', {}));
    const start = performance.now();
    await request(server.url, undefined, 'GET', '/health');
    longestMs = Math.max(longestMs, performance.now() - start);
  }
  expect(longestMs).toBeLessThan(1000);
  for (const { status } of await Promise.all(signIns)) expect(status).toBe(200);
});
