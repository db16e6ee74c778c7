// Sync through kills, full disks and wrong clocks, on either side.
import { expect, test } from 'vitest';
import { ulidAt } from '../../support/chat.mjs';
import { importRecords } from '../../support/dashboard.mjs';
import { HOUR, jumpingClock, YEAR } from '../../support/jumping-clock.mjs';
import { countSteps, damagedStores, killAt, seededPoints } from '../../support/kills.mjs';
import { machine, SHOP } from '../../support/replica.mjs';
import { eventually } from '../../support/sandbox.mjs';
import { canMount, smallDisk } from '../../support/small-disk.mjs';
import { laptop, note } from '../../support/team.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';
import { bytesUnder, grov, testServer } from '../../support/test-team.mjs';

const ROUNDS = Number(process.env.KILL_ROUNDS ?? 6);

const titles = (prefix, length) => Array.from({ length }, (_, n) => `${prefix} ${n}`);
const storedTasks = async (repo) =>
  (await grov(repo, 'export'))
    .split('\n')
    .flatMap((line) => (line ? JSON.parse(line).task : []))
    .sort();
const logged = async (person) => (await person.pull('memory', SHOP.id)).map(({ record }) => record.task).sort();
const pushNotes = (person, tasks) => person.push(...tasks.map((task) => note(task, {}, SHOP)));

/** Paused, so that no listener does the work of the command under test. */
async function member(owner, name, box = sandbox()) {
  const repo = laptop(box, name, await owner.invite());
  await grov(repo, 'sync', '--enable');
  await grov(repo, 'pause');
  return repo;
}

const write = (repo, tasks, now = Date.now()) =>
  importRecords(
    repo,
    tasks.map((task) => ({ kind: 'note', host: 'grov', task, created_at: new Date(now).toISOString() })),
  );

test('a client that is killed at any point of a push or a pull loses and doubles nothing', async () => {
  const owner = await (await testServer()).found('acme', 'Owner');
  const repo = await member(owner, 'Member');
  const expected = [];
  async function round(name, env) {
    const [mine, theirs] = [titles(`Mine ${name}`, 4), titles(`Theirs ${name}`, 4)];
    expected.push(...mine, ...theirs);
    write(repo, mine);
    await pushNotes(owner, theirs);
    return (await repo.runAsync('grov', ['sync'], { env })).status;
  }
  const steps = await countSteps(repo.box, (env) => round('first', env));
  const statuses = [];
  for (const [at, step] of seededPoints(ROUNDS, steps - 5).entries()) {
    statuses.push(await round(at, killAt(repo.box, step)));
    expect(damagedStores(repo.box)).toEqual([]);
    await grov(repo, 'sync');
  }
  expect(new Set(statuses)).toEqual(new Set([null]));
  expected.sort();
  expect([await logged(owner), await storedTasks(repo)]).toEqual([expected, expected]);
});

test('a server that is killed at any point loses and doubles nothing, and still erases what was retracted', async () => {
  const box = sandbox();
  const first = await testServer({}, box);
  const owner = await first.found('acme', 'Owner');
  const [writer, reader] = [machine(first, await owner.add('Writer')), machine(first, owner)];
  await first.stop();
  const expected = [];
  async function round(name, env) {
    expected.push(...titles(`Note ${name}`, 4).map((task) => writer.note(task).task));
    const server = await testServer({ port: first.port, env }, box).catch(() => undefined);
    await writer.sync();
    await reader.sync();
    await owner.call('GET', '/overview').catch(() => {});
    return server?.stop();
  }
  const steps = await countSteps(box, (env) => round('first', env));
  for (const [at, step] of seededPoints(ROUNDS, steps - 5).entries()) {
    expect(await round(at, killAt(box, step))).not.toBe(0);
    expect(damagedStores(box)).toEqual([]);
  }

  const last = await testServer({ port: first.port }, box);
  const doomed = note('zebra', {}, SHOP);
  await owner.push(doomed);
  await owner.call('GET', '/overview');
  await owner.push({ kind: 'retract', id: doomed.record.id });
  await last.stop('SIGKILL');
  await testServer({ port: first.port }, box);
  await eventually(() => !bytesUnder(box.path('.grov')).includes('zebra'));
  for (const { sync } of [writer, reader]) expect((await sync()).error).toBeUndefined();
  const searchable = (await owner.call('GET', '/memories?limit=100')).body.memories.map(({ task }) => task);
  expected.sort();
  expect([await logged(owner), reader.tasks()]).toEqual([expected, expected]);
  expect(expected).toEqual(expect.arrayContaining(searchable));
  expect((await owner.call('GET', '/overview')).body.contributions[0].count).toBe(expected.length);
});

test.runIf(canMount)("while the server's disk is full, changes stay queued and the log can be read", async () => {
  const box = sandbox();
  const disk = smallDisk(box);
  const server = await testServer({}, box);
  const owner = await server.found('acme', 'Owner');
  const [writer, reader] = [machine(server, await owner.add('Writer')), machine(server, owner)];
  writer.note('Before');
  await writer.sync();
  disk.fill();
  const tasks = titles('During', 400).map((task) => writer.note(task).task);
  expect((await writer.sync()).error).toMatch(/server's disk is full.*stay queued/);
  expect(await reader.sync()).toMatchObject({ received: 1 });
  disk.free();
  await writer.sync();
  await reader.sync();
  const expected = ['Before', ...tasks].sort();
  expect([await logged(owner), reader.tasks()]).toEqual([expected, expected]);
  expect((await owner.call('GET', '/overview')).body.contributions[0].count).toBe(expected.length);
  expect(damagedStores(box)).toEqual([]);
});

test.runIf(canMount)("a member's full disk is named, and sync goes on where it stopped", async () => {
  const owner = await (await testServer()).found('acme', 'Owner');
  const box = sandbox();
  const disk = smallDisk(box);
  const repo = await member(owner, 'Member', box);
  const [mine, theirs] = [titles('Mine', 20), titles('Theirs', 500)];
  write(repo, mine);
  await pushNotes(owner, theirs);
  for (const spare of [0, 100_000, 200_000]) {
    disk.fill(spare);
    const { status, stderr } = await repo.runAsync('grov', ['sync']);
    expect([status, stderr]).toEqual([1, expect.stringMatching(/disk.*full/i)]);
    disk.free();
  }
  await grov(repo, 'sync');
  const expected = [...mine, ...theirs].sort();
  expect([await logged(owner), await storedTasks(repo), damagedStores(box)]).toEqual([expected, expected, []]);
});

test('with clocks that disagree and jump, memories arrive, a message keeps its age, and a lease ends', async () => {
  const boxes = [sandbox(), sandbox(), sandbox()];
  const [ofServer, ofAsker, ofHelper] = boxes.map(jumpingClock);
  ofAsker.jump(YEAR);
  ofHelper.jump(5 * HOUR);
  const owner = await (await testServer({}, boxes[0])).found('acme', 'Owner');
  const [asker, helper] = await Promise.all([member(owner, 'Asker', boxes[1]), member(owner, 'Helper', boxes[2])]);
  await Promise.all([asker, helper].map((repo) => grov(repo, 'sync', '--enable', '--channel', '#ops')));
  write(asker, ['Ahead'], ofAsker.now());
  await grov(asker, 'sync');
  ofAsker.jump(-2 * YEAR);
  ofServer.jump(-3 * HOUR);
  write(asker, ['Behind'], ofAsker.now());
  await asker.runAsync('grpvn', ['--as', 'asker', 'q', '#ops', 'Which port?']);
  for (const repo of [asker, helper]) await grov(repo, 'sync');
  expect(await storedTasks(helper)).toEqual(['Ahead', 'Behind']);
  const question = JSON.parse((await helper.runAsync('grpvn', ['--as', 'helper', 'l', '#ops', '--json'])).stdout);
  expect(Math.abs([question].flat()[0].created_at - ofHelper.now())).toBeLessThan(HOUR / 6);

  const id = ulidAt(Date.now(), 1);
  const thread = { chain_root: id, chain_depth: 0, parent_id: null, question: true };
  await owner.push({
    kind: 'message',
    message: { id, sender: 'a', target: '#ops', body: '?', created_at: 1, ...thread },
  });
  const claim = async (agent) => (await owner.call('POST', `/claims/${id}`, { agent, ms: 600_000 })).body.granted;
  expect([await claim('first'), await claim('second')]).toEqual([true, false]);
  ofServer.jump(-YEAR);
  expect(await claim('second')).toBe(true);
});
