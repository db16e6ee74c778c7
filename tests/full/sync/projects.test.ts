// Two customers' repositories that began as clones of one starter, through the built programs.
import { rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { openStore } from '../../../src/session/store';
import { toTeamProject } from '../../../src/sync/sharing';
import { keyOf, urlOf } from '../../support/clones.mjs';
import { CART, hookedSession, storedMemories } from '../../support/hooked-session.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';
import { bytesUnder, grov, testServer } from '../../support/test-team.mjs';

const tasks = (repo, ...flags) =>
  storedMemories(repo, ...flags)
    .map(({ task }) => task)
    .sort();
const point = (repo, remote) => repo.git('remote', 'set-url', 'origin', urlOf(remote));

function work(repo, name, meanwhile = () => {}) {
  const session = hookedSession(repo);
  const { notice } = session.hook('SessionStart', { source: 'startup' });
  session.turn(`Add ${name}`, `Added ${name}, as it was missing.`, () => {
    meanwhile();
    session.write(`src/${name}.js`, `export const ${name} = 12;\n`);
  });
  session.hook('SessionEnd');
  return { ...session, notice };
}

async function setUp() {
  const server = await testServer();
  const owner = await server.found('acme', 'Operator');
  const box = sandbox();
  box.env.GROVE_NO_KEYCHAIN = '1';
  const starter = box.repo('starter', { 'src/cart.js': CART });
  await grov(box, 'login', await owner.invite(), '--name', 'First');
  const clone = (name) => box.git('clone', '-q', starter.dir, name) || box.at(name);
  const a = clone('a');
  work(a, 'aEarly');
  point(a, 'a/app');
  await grov(a, 'sync', '--enable');
  async function shared(show = ({ record }) => record.task) {
    await grov(a, 'sync');
    return (await owner.pull('memory', toTeamProject(keyOf('a/app')).id)).map(show).sort();
  }
  return { server, owner, box, clone, a, shared };
}

test("the second customer's work stays off the first one's server, and a rename has a way on", async () => {
  const { clone, a, shared } = await setUp();
  const b = clone('b');
  work(b, 'bEarly');
  point(b, 'b/app');
  expect(work(b, 'bLate').notice).toBeUndefined();
  work(a, 'aLate');
  expect([tasks(a), tasks(b)]).toEqual([
    ['Add aEarly', 'Add aLate'],
    ['Add bEarly', 'Add bLate'],
  ]);
  expect(await shared()).toEqual(['Add aLate']);

  work(a, 'midTurn', () => point(a, 'a/renamed'));
  expect(work(a, 'renamed').notice).toMatch(/no longer shared.*`grov project link git.example.com\/a\/app`/);
  expect(work(a, 'again').notice).toBeUndefined();
  expect([tasks(a).length, await shared()]).toEqual([5, ['Add aLate']]);
  await grov(a, 'project', 'link', 'git.example.com/a/app');
  await grov(a, 'sync', '--enable');
  work(a, 'linked');
  expect(await shared()).toEqual(['Add aLate', 'Add linked']);
});

test('sharing that a clone left behind can be disabled from there', async () => {
  const { a } = await setUp();
  point(a, 'b/app');
  expect(await grov(a, 'sync', '--disable')).toContain('no longer shared');
  expect(await grov(a, 'sync', '--status')).toContain('Nothing is shared');
});

test('a store that an older Grove merged stops leaking, and a split takes back what leaked', async () => {
  const { server, box, clone, a, shared } = await setUp();
  // With A's remote, B's work is published as it was in a merged store.
  const b = clone('b');
  point(b, 'a/app');
  const [, expired, unrecorded] = ['zebraLive', 'zebraTranscript', 'zebraCode'].map((name) => work(b, name));
  b.commit('Add the zebra modules of B');
  b.grov('import', '--git');
  const bare = JSON.parse(b.grov('remember', '--json', 'A zebra note')).id;
  work(a, 'aLate');
  expect(await shared()).toHaveLength(5);

  point(b, 'b/app');
  rmSync(unrecorded.path);
  const db = openStore(box.env);
  onTestFinished(() => db.close());
  db.write(() => {
    db.run(
      'INSERT INTO project_keys SELECT ?, project, stamp FROM project_keys WHERE key = ?',
      keyOf('b/app'),
      `path:${b.dir}`,
    );
    db.run('DELETE FROM live_sessions WHERE session IN (?, ?)', expired.id, unrecorded.id);
    db.exec('DELETE FROM clones; DELETE FROM memory_origins');
  });
  expect(work(b, 'zebraLater').notice).toContain('`grov project split`');
  await grov(a, 'sync', '--existing');
  expect(await shared()).toHaveLength(5);

  const plan = JSON.parse(await grov(b, 'project', 'split', '--dry-run', '--json'));
  expect([plan.parts[1].retracted.length, plan.unplaced, tasks(b).length]).toEqual([3, [bare], 7]);
  expect(await grov(b, 'project', 'split')).toMatch(/Retracted[\s\S]*\(the team has it\) A zebra note/);
  await grov(b, 'project', 'move', bare);
  expect(await shared()).toEqual(['Add aLate']);
  expect(tasks(a, '--commits').join()).not.toContain('zebra');
  expect(tasks(b, '--commits').filter((task) => task.includes('zebra'))).toHaveLength(6);
  expect(bytesUnder(server.box.path('.grov'))).not.toContain('zebra');
  expect(await grov(b, 'project', 'split')).toContain('Nothing to split');
});

test('a note that was queued while signed out waits for its own account, also across another server', async () => {
  const { server, owner, a, shared } = await setUp();
  const authors = () => shared(({ record, author }) => `${author}: ${record.task}`);
  await grov(a, 'logout');
  await grov(a, 'remember', 'Queued');
  const { stderr } = await a.runAsync('grov', ['login', await owner.invite(), '--name', 'Second']);
  expect(stderr).toContain('1 change queued under an earlier sign-in');
  await grov(a, 'remember', 'Later');
  expect(await authors()).toEqual(['Second: Later']);

  const other = await (await testServer()).found('other', 'Operator');
  await grov(a, 'logout');
  await grov(a, 'login', await other.invite(), '--name', 'Third');
  await grov(a, 'sync', '--enable');
  expect((await other.call('GET', '')).body.projects).toEqual([]);

  await grov(a, 'logout');
  await grov(a, 'login', (await server.invite('acme', '--user', 'First')).url);
  await grov(a, 'sync', '--enable');
  expect(await authors()).toEqual(['First: Queued', 'Second: Later']);
});
