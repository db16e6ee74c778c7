// Whose work reaches a team, and under which account.
import { afterAll, beforeAll, expect, test } from 'vitest';
import { countOutgoing, shareTarget } from '../../src/chat/team';
import { memoryById } from '../../src/memory/memory-store';
import { correct, remember } from '../../src/memory/remember';
import { linkProject } from '../../src/session/link-project';
import { applySplit, moveToProject, planSplit } from '../../src/session/split-project';
import { erase } from '../../src/session/upkeep';
import { switchAccount, UNKNOWN_ACCOUNT } from '../../src/sync/accounts';
import { createClient } from '../../src/sync/client';
import { findShare } from '../../src/sync/links';
import { makePrivate } from '../../src/sync/privacy';
import { createExporter } from '../../src/sync/shared-record';
import { earlierMemories, shareMemories, shareProject } from '../../src/sync/sharing';
import { syncAll } from '../../src/sync/sync';
import { cloner, keyOf } from '../support/clones.mjs';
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
  const own = machine(server, member);
  const entries = () => owner.pull('memory', SHOP.id);
  const shared = async () => (await entries()).map(({ record }) => record.task);
  const earlier = (project = 'shop') => [...earlierMemories(own.db, findShare(own.db, project))];
  /** Signs `person` in, and returns a function that syncs as them. */
  function signIn(person, before = member.id) {
    const { replica } = own.connection;
    switchAccount(replica, person.id, before);
    const call = createClient({ server: server.url, ...person });
    return async () => (await syncAll({ replica, user: person, call }))[0];
  }
  return { owner, member, own, entries, shared, earlier, signIn };
}

test.each(['b/app', null])('a shared clone whose remote becomes %j neither sends nor receives', async (remote) => {
  const { owner, own, shared } = await team();
  const shop = cloner(own.box, own.grove)('shop', 'acme/shop');
  await shop.note('Sent');
  await owner.push(note('Of a teammate', {}, SHOP));
  await own.sync();
  await shop.point(remote).note('After the change');
  await owner.push(note('Later, of a teammate', {}, SHOP));
  await own.sync();
  expect(shop.tasks()).toEqual(['After the change', 'Sent']);
  expect(await shared()).toEqual(['Of a teammate', 'Sent', 'Later, of a teammate']);

  await shop.point('acme/shop').note('Back');
  await own.sync();
  expect(shop.tasks()).toEqual(expect.arrayContaining(['Sent', 'Of a teammate', 'Later, of a teammate']));
  expect((await shared()).slice(3)).toEqual(['Back']);
});

test('work that ends after its remote was removed is not sent, but that of a linked folder with none is', async () => {
  const { own, shared } = await team();
  const clone = cloner(own.box, own.grove);
  const [shop, notes] = [clone('shop', 'acme/shop'), clone('notes', null)];
  const began = shop.open();
  shop.point(null);
  await remember(own.db, began, { text: 'Removed', cwd: shop.dir, author: 'dev', host: 'grov' }, Date.now());
  linkProject(own.grove, notes.dir, 'shop');
  await remember(own.db, began, { text: 'Still removed', cwd: shop.dir, author: 'dev', host: 'grov' }, Date.now());
  await notes.note('Linked');
  await own.sync();
  expect(await shared()).toEqual(['Linked']);
});

test("what one team got is not offered to the next remote's team", async () => {
  const { own, earlier } = await team();
  const shop = cloner(own.box, own.grove)('shop', 'acme/shop');
  await shop.note('Sent');
  await own.sync();
  await shop.point('b/app').note('For B');
  shareProject(own.db, 'team b', keyOf('b/app'), Date.now() + 1);
  expect(earlier(shop.open().project).map(({ task }) => task)).toEqual(['For B']);
});

test('a link shares memories on this machine, and with the team only once that remote is enabled', async () => {
  const { member, own, shared, earlier } = await team();
  const clone = cloner(own.box, own.grove);
  const [shop, fork] = [clone('shop', 'acme/shop'), clone('fork', 'dev/shop')];
  linkProject(own.grove, fork.dir, shop.dir);
  await fork.note('Of the fork');
  await shop.note('Of the shop');
  const either = own.note('Of either');
  await own.sync();
  expect([await shared(), earlier(), fork.tasks().length]).toEqual([['Of the shop'], [], 3]);
  shareProject(own.db, member.team, keyOf('dev/shop'), Date.now(), SHOP.id);
  await fork.note('Enabled');
  await own.sync();
  expect(await shared()).toEqual(['Of the shop', 'Enabled']);
  expect(
    earlier()
      .map(({ task }) => task)
      .sort(),
  ).toEqual(['Of either', 'Of the fork']);

  applySplit(own.db, await planSplit(own.grove, fork.dir, async () => new Map()));
  expect(earlier()).toEqual([]);
  moveToProject(own.grove, shop.dir, [either]);
  expect(earlier().map(({ id }) => id)).toEqual([either.id]);
  await fork.note('Apart');
  await own.sync();
  expect([shop.tasks(), fork.tasks()]).toEqual([
    ['Of either', 'Of the shop'],
    ['Apart', 'Enabled', 'Of the fork'],
  ]);
  expect(await shared()).toEqual(['Of the shop', 'Enabled']);
});

test('a memory that is moved to another project is retracted from the team, and kept', async () => {
  const { owner, own, shared } = await team();
  const blog = cloner(own.box, own.grove)('blog', 'b/blog');
  const memory = own.note('Of the blog');
  const theirs = note('Of a teammate', {}, SHOP);
  await owner.push(theirs);
  await own.sync();
  expect(() => moveToProject(own.grove, blog.dir, [memoryById(own.db, theirs.record.id)])).toThrow("a teammate's");
  expect(moveToProject(own.grove, blog.dir, [memory])).toHaveLength(1);
  await own.sync();
  expect([await shared(), blog.tasks()]).toEqual([['Of a teammate'], ['Of the blog']]);
});

test("the remote's URL, the session's id and a secret in the branch do not leave", async () => {
  const { own } = await team();
  const session = crypto.randomUUID();
  const urls = [
    'https://git.example.com/acme/shop.git',
    'git@git.example.com:Acme/shop',
    'ssh://git@git.example.com:22/acme/shop',
  ];
  const commands = urls.map((url) => ({ failed: `agent --resume ${session}`, error: `failed to push to '${url}'` }));
  const memory = own.note('Import git.example.com/acme/shop/cart', {
    session,
    commands,
    branch: 'DB_PASSWORD=hunter22',
  });
  const record = await createExporter(own.connection.replica, 'shop')(memory);
  expect(record.commands).toEqual(
    urls.map(() => ({ failed: 'agent --resume [session]', error: "failed to push to '[remote]'" })),
  );
  expect(record.task).toBe(memory.task);
  expect(record.branch).not.toContain('hunter22');
});

test("one account's queue waits for that account, whatever another does meanwhile", async () => {
  const { owner, member, own, entries, signIn } = await team();
  const other = await owner.add(`Other ${count}`);
  const [forgotten, hidden] = [own.note('Forgotten'), own.note('Hidden')];
  const theirs = note('Wrong', {}, SHOP);
  await owner.push(theirs);
  await own.sync();
  own.note('Queued');
  erase(own.grove, forgotten, Date.now());
  const { dir } = own.box;
  await correct(
    own.db,
    { project: 'shop', root: dir, excluded: [] },
    theirs.record.id,
    { text: 'Right', cwd: dir, author: 'dev' },
    Date.now(),
  );
  shareTarget(own.grove.chat, '#ops', member.team);
  own.box.run('grpvn', ['--as', 'writer', 's', '#ops', 'Queued too']);
  expect(countOutgoing(own.grove.chat, member.team)).toBe(1);

  const syncAsOther = signIn(other);
  own.note('Of the other');
  expect((await own.sync()).error).toContain('Another account');
  expect(await syncAsOther()).toMatchObject({ sent: 1, refused: 0 });
  makePrivate(own.db, hidden);
  await syncAsOther();
  expect(await owner.pull('message', '#ops')).toEqual([]);

  await signIn(member)();
  expect(
    (await entries()).map(({ record, author, corrected_by }) => [record.task, corrected_by ?? author]).sort(),
  ).toEqual([
    ['Of the other', other.name],
    ['Queued', member.name],
    ['Right', member.name],
    ['Wrong', owner.name],
  ]);
  expect(await owner.pull('message', '#ops')).toMatchObject([{ from: member.handle }]);
});

test.each(['another', UNKNOWN_ACCOUNT])('notes queued under %s account are sent when asked for', async (before) => {
  const { member, own, shared, earlier, signIn } = await team();
  own.note('Queued');
  const sync = signIn(member, before);
  await sync();
  expect(await shared()).toEqual([]);
  shareMemories(
    own.db,
    findShare(own.db, 'shop'),
    earlier().map(({ id }) => id),
  );
  await sync();
  expect(await shared()).toEqual(['Queued']);
});
