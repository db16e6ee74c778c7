import { once } from 'node:events';
import { createServer } from 'node:http';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { addProject } from '../../src/base/project';
import { countMemories, memoryById, replaceMemory } from '../../src/memory/memory-store';
import { correct, earlierRevisions } from '../../src/memory/remember';
import { linkProject } from '../../src/session/link-project';
import { requirePlace } from '../../src/session/places';
import { erase } from '../../src/session/upkeep';
import { createClient } from '../../src/sync/client';
import { guardCorrection, makePrivate, makeSessionPrivate } from '../../src/sync/privacy';
import { leaveAllTeams, shareProject, unshareProject } from '../../src/sync/sharing';
import { machine, SHOP } from '../support/replica.mjs';
import { note, startServer } from '../support/team.mjs';
import { sharedSandbox } from '../support/test-sandbox.mjs';

const box = sharedSandbox();
let server;
let count = 0;
beforeAll(async () => {
  server = await startServer(box, { env: { GROVE_RATE_LIMIT: '10000' } });
});
afterAll(async () => {
  await server?.stop();
  box.remove();
});

async function team() {
  const owner = await server.found(`team ${++count}`, `Owner ${count}`);
  const member = await owner.add(`Member ${count}`);
  const shared = async () => (await owner.pull('memory', SHOP.id)).map(({ record }) => record.task);
  return { owner, member, shared, own: machine(server, member) };
}

const correctOn = ({ db, box: { dir } }, id, text) =>
  correct(db, { project: 'shop', root: dir, excluded: [] }, id, { text, cwd: dir, author: 'dev' }, Date.now());

test('what is forgotten or made private while a server moves to a new address is still retracted', async () => {
  const { own, shared } = await team();
  const [forgotten, hidden] = [own.note('Forgotten'), own.note('Hidden'), own.note('Kept')];
  await own.sync();
  erase(own.grove, forgotten, Date.now());
  leaveAllTeams(own.connection.replica);
  makePrivate(own.db, hidden);
  own.share();
  await own.sync();
  expect(await shared()).toEqual(['Kept']);
});

test("a private session cannot correct the team's memory, and makes an unshared one private", async () => {
  const { own, shared } = await team();
  const sent = own.note('Sent');
  await own.sync();
  const waiting = own.note('Waiting');
  makeSessionPrivate(own.db, 'hushed');
  for (const from of [{ session: 'hushed' }, { private: true }])
    expect(() => guardCorrection(own.db, sent, from)).toThrow('would reach the team');
  guardCorrection(own.db, sent, { session: 'open' });
  guardCorrection(own.db, waiting, { session: 'hushed' });
  await own.sync();
  expect(await shared()).toEqual(['Sent']);
});

test.each([
  ['by `grov project link`', (grove, fork) => linkProject(grove, fork.dir, 'shop')],
  ['by gaining its remote', (_, fork) => fork.git('remote', 'add', 'origin', 'git@git.example.com:acme/shop.git')],
])('an unshared project that joins a shared one %s does not share its past', async (_, join) => {
  const { own, shared } = await team();
  const fork = own.box.repo('fork');
  const { project } = requirePlace(own.grove, fork.dir);
  own.note('Of the fork', { project });
  own.note('Queued');
  join(own.grove, fork);
  expect(requirePlace(own.grove, fork.dir).project).toBe('shop');
  expect(countMemories(own.db, 'shop', false)).toBe(2);
  own.note('Later');
  await own.sync();
  expect(await shared()).toEqual(['Queued', 'Later']);

  addProject(own.db, { id: 'client', name: 'client' }, ['remote:example.com/client']);
  shareProject(own.db, 'another team', 'remote:example.com/client', 0);
  expect(() => linkProject(own.grove, fork.dir, 'client')).toThrow('different teams');
  fork.git('config', 'remote.origin.url', 'https://example.com/client');
  expect(requirePlace(own.grove, fork.dir).project).toBe('client');
  expect(countMemories(own.db, 'client', false)).toBe(0);
});

test('sharing begins when it is turned on, whatever the clock said before or then', async () => {
  const { own, shared } = await team();
  const nextYear = Date.now() + 365 * 86_400_000;
  unshareProject(own.db, 'shop');
  const earlier = [own.note('Earlier'), own.note('Ahead', { created_at: new Date(nextYear + 1).toISOString() })];
  own.share(nextYear);
  for (const memory of earlier) replaceMemory(own.db, { ...memory, revision: 2 });
  own.note('Imported', { created_at: '2020-01-01T00:00:00.000Z' });
  own.note('Later');
  await own.sync();
  expect(await shared()).toEqual(['Later']);
});

test('a memory can be corrected again after the team passed over its corrections', async () => {
  const { owner, own } = await team();
  const { id } = own.note('First');
  await own.sync();
  await owner.call('PATCH', '', { review: true });
  for (const text of ['Second', 'Third']) await correctOn(own, id, text);
  await own.sync();
  await owner.call('PATCH', '', { review: false });
  await owner.call('POST', `/memories/${id}/correction`, { text: 'Official' });
  await own.sync();
  await correctOn(own, id, 'Last');
  expect([...earlierRevisions(own.db, id), memoryById(own.db, id)].map(({ task }) => task)).toEqual([
    'First',
    'Official',
    'Last',
  ]);
});

test('a removed member is told what to do, and can stop for good', async () => {
  const { owner, member, own } = await team();
  const memory = own.note('Shared');
  await own.sync();
  await owner.call('DELETE', `/members/${member.id}`);
  await owner.push(note('After the removal', {}, SHOP));
  expect((await own.sync()).error).toMatch(/not a member.*grov sync --disable/);
  expect(own.tasks()).toEqual(['Shared']);
  unshareProject(own.db, 'shop');
  erase(own.grove, memory, Date.now());
  expect((await own.sync()).error).toContain('stays there');
  expect(await own.sync()).toBeUndefined();
});

test('any text arrives as text that is safe to print, and blocks no queue', async () => {
  const { owner, own } = await team();
  const other = machine(server, owner);
  const bits = ['\0', '\ud800', '\x1b[2J', '\x9b', '\u202e', "'", '"', '%00', '\\u0000', '$1', '\n# ', '😀', 'word'];
  const texts = fc.sample(fc.string({ unit: fc.constantFrom(...bits), minLength: 1 }), 100);
  for (const text of texts) own.note(text, { branch: text, keywords: [text], constraints: [text] });
  expect(await own.sync()).toMatchObject({ sent: 100, refused: 0 });
  expect(await other.sync()).toMatchObject({ received: 100 });
  const stored = other.db.all('SELECT record FROM memories').map(({ record }) => JSON.parse(record));
  const words = stored.flatMap(({ task, branch, keywords, constraints }) => [task, branch, keywords, constraints]);
  expect(words.join().replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Cs}\u202e]/u);
});

test.each([
  [502, 'is down'],
  [413, 'refuses large requests'],
  [301, 'redirects'],
  [200, 'does not answer as a Grove server'],
])("a proxy's own page with status %i is explained", async (status, words) => {
  const proxy = createServer((_, response) => response.writeHead(status, { Location: '/' }).end('<html>'));
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close().closeAllConnections());
  await expect(createClient({ server: `127.0.0.1:${proxy.address().port}` })('GET', '/me')).rejects.toThrow(words);
});
