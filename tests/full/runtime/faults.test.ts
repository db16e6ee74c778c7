import { DatabaseSync } from '@photostructure/sqlite';
import { expect, test } from 'vitest';
import { transcribe } from '../../../src/runtime/steps';
import { rig } from '../../runtime/rig';
import { done, pool, testWorker } from '../../runtime/worker/rig';
import { call, isSummary } from '../../support/gro.mjs';
import { HOUR, jumpingClock, YEAR } from '../../support/jumping-clock.mjs';
import { countSteps, damagedStores, killAfter, killAt, seededPoints } from '../../support/kills.mjs';
import { eventually, finished } from '../../support/sandbox.mjs';
import { canMount, smallDisk } from '../../support/small-disk.mjs';
import { repliesIn } from '../../support/workers.mjs';

const ROUNDS = Number(process.env.KILL_ROUNDS ?? 6);
const FLAGS = ['-y', '--bash', '--no-sandbox', '--context-tokens', '5000', '--output-format', 'stream-json'];

/** A session that thinks, calls tools side by side and pages, until `work.left` runs out. */
async function busySession(pace = {}) {
  const work = { left: 0, marks: 0, onRequest() {} };
  function reply(request) {
    work.onRequest();
    if (isSummary(request)) return { text: 'Work went on.', ...pace };
    if (work.left-- <= 0) return { text: 'Done.' };
    const mark = `mark-${++work.marks}-`;
    const calls = [call('read', { path: 'a.txt' }), call('bash', { command: `sleep 0.02; echo ${mark}` })];
    return { thinking: 'Hm.', text: mark + 'x '.repeat(1000), tools: calls.flatMap(({ tools }) => tools), ...pace };
  }
  return { ...(await rig({ reply })), work };
}

/** Checks that every step that was printed is stored, and that each step is either in context or on a page. */
function expectWhole(box, stdout) {
  expect(damagedStores(box)).toEqual([]);
  const events = stdout.split('\n').flatMap((line) => (line.endsWith('}') ? JSON.parse(line) : []));
  const db = new DatabaseSync(box.path('.grov/runs.db'));
  const { key, state } = db.prepare('SELECT * FROM runs ORDER BY updated DESC').get();
  const column = (sql) =>
    db
      .prepare(sql)
      .all(key)
      .map((row) => JSON.parse(Object.values(row)[0]));
  const steps = column('SELECT body FROM steps WHERE run = ? ORDER BY seq');
  const paged = column('SELECT text FROM passages WHERE run = ? ORDER BY key').join('');
  db.close();
  const told = (list) => list.map((step) => transcribe(step)).join('');
  expect(paged).toBe(told(steps.slice(0, JSON.parse(state).firstLive - 1)));
  for (const { type, text, id } of events) {
    if (type === 'reply') expect(told(steps)).toContain(text);
    if (type === 'tool_result') expect(steps).toContainEqual(expect.objectContaining({ callId: id, text }));
  }
  return events;
}

async function expectToResume({ box, gro, work }, stdout) {
  work.left = 0;
  const resumed = await gro([...FLAGS, '-c', 'Go on']);
  expect([resumed.status, resumed.stderr]).toEqual([0, '']);
  return expectWhole(box, stdout + resumed.stdout);
}

test('a kill before any write loses no step, and the session resumes', async () => {
  const session = await busySession();
  const { box, gro, work } = session;
  async function run(env) {
    await gro([...FLAGS, 'Begin']);
    work.left = 7;
    return gro([...FLAGS, '-c', 'Work'], { env });
  }
  const steps = await countSteps(box, async (env) => expect((await run(env)).stdout).toContain('"type":"move"'));
  let kills = 0;
  for (const step of seededPoints(ROUNDS, steps)) {
    work.left = 0;
    const { status, stdout } = await run(killAt(box, step));
    if (status === null) kills++;
    await expectToResume(session, stdout);
  }
  expect(kills).toBeGreaterThan(ROUNDS / 2);
}, 600_000);

test('so do kills in the middle of replies, commands and summaries, one after another', async () => {
  const session = await busySession({ chunks: 4, chunkMs: 2 });
  const { gro, start, work } = session;
  await gro([...FLAGS, 'Begin']);
  let stdout = '';
  for (const milliseconds of seededPoints(ROUNDS, 500)) {
    work.left = Infinity;
    const child = start([...FLAGS, '-c', 'Work']);
    const ended = finished(child);
    const { marks } = work;
    await eventually(() => work.marks > marks + 1);
    await killAfter(child, milliseconds);
    stdout += (await ended).stdout;
  }
  expect((await expectToResume(session, stdout)).map(({ type }) => type)).toContain('move');
}, 600_000);

test.runIf(canMount)(
  'a disk that fills during a turn is named, and the session resumes once there is room',
  async () => {
    const session = await busySession();
    const { box, gro, work } = session;
    const disk = smallDisk(box);
    for (const spare of seededPoints(ROUNDS / 2, 600_000)) {
      work.left = Infinity;
      work.onRequest = () => {
        disk.fill(spare);
        work.onRequest = () => {};
      };
      const { status, stdout, stderr } = await gro([...FLAGS, 'Work']);
      expect([status, stderr]).toEqual([1, expect.stringMatching(/^gro: .*disk.*\n$/im)]);
      disk.free();
      await expectToResume(session, stdout);
    }
  },
  600_000,
);

test.runIf(canMount)('a move that finds the disk full leaves every step in context', async () => {
  const { box, agent, lastText } = await rig();
  const disk = smallDisk(box);
  const gro = await agent({ memory: 'fragmentation' });
  await gro.prompt(`First. ${'word '.repeat(5000)} The middle. ${'word '.repeat(5000)}`);
  disk.fill();
  await expect(gro.compact()).rejects.toThrow(/full/);
  disk.free();
  await gro.setModel({ model: 'claude-opus-5-5' });
  await gro.prompt('Second.');
  expect([gro.status().pages, lastText().includes('The middle.')]).toEqual([0, true]);
  expectWhole(box, '');
});

test('-c takes the session that was last used, whatever the clock did', async () => {
  const { box, gro, lastText } = await rig();
  const clock = jumpingClock(box);
  for (const [jump, prompt] of [
    [YEAR, 'From the future'],
    [-3 * YEAR, 'From the past'],
  ]) {
    clock.jump(jump);
    await gro([prompt]);
    await gro(['-c', 'Go on']);
    expect(lastText()).toContain(prompt);
  }
});

test('workers answer each task once while the clock jumps either way in the middle of it', async () => {
  const jumps = [HOUR, -3 * YEAR, YEAR];
  const { box, worker, replies } = await pool((request) => {
    clock.jump(jumps.shift() ?? 0);
    return { ...done(request), delayMs: 400 };
  });
  const clock = jumpingClock(box);
  const workers = await Promise.all(['w1', 'w2'].map((name) => worker(name).ready()));
  for (const count of [1, 2, 3]) {
    await box.runAsync('grpvn', ['--as', 'asker', 'q', '#work', `task ${count}`]);
    await replies(count);
  }
  expect(await Promise.all(workers.map(({ stop }) => stop()))).toEqual([0, 0]);
  expect((await replies(3)).map(({ body }) => body)).toEqual(['Did task 1', 'Did task 2', 'Did task 3']);
});

test.runIf(canMount)('a worker on a full disk says so and ends, and its task is answered later', async () => {
  let isFull = true;
  const { box, provider, repo } = await rig({
    reply(request) {
      if (isFull) disk.fill();
      return done(request);
    },
  });
  const disk = smallDisk(box);
  const first = await testWorker(repo, provider.url, 'w1').ready();
  box.run('grpvn', ['--as', 'asker', 'q', '#work', 'the task']);
  expect([await first.exited, first.log]).toEqual([1, expect.stringMatching(/gro: .*disk/i)]);
  isFull = false;
  disk.free();
  await testWorker(repo, provider.url, 'w1').ready();
  expect(await eventually(() => repliesIn(box)[0])).toMatchObject({ body: 'Did the task' });
  expect([repliesIn(box).length, damagedStores(box)]).toEqual([1, []]);
});
