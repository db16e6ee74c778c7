import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Database, HOOK_LOCK_TIMEOUT_MS } from '../../src/base/database';
import { faultLogPath, logFault } from '../../src/base/fault-log';
import { hunkBetween } from '../../src/base/hunks';
import { beginJob, dueJob, enqueue, failedJobs } from '../../src/base/job-queue';
import { claimWakeUp } from '../../src/chat/attention';
import { recordEdit, takeCollisions } from '../../src/chat/collisions';
import { grep } from '../../src/chat/grep';
import { join, updatePresence } from '../../src/chat/presence';
import { withGrpvnNames } from '../../src/older/aliases';
import { openGrove } from '../../src/session/grove';
import { CHAT_TOOLS } from '../../src/tools/chat-tools';
import { CAPPED, stated } from '../support/limits.mjs';
import { chatInProcess } from '../support/open-chat.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

describe('a message', () => {
  const [bytes, depth, mentions] = stated('A chat message');

  test('has a size, also from an endless input', async () => {
    const { box, agent } = chatInProcess();
    const author = await agent('author');
    await author.send('#dev', 'x '.repeat(bytes / 2));
    await expect(author.send('#dev', `${'x '.repeat(bytes / 2 - 1)}xé`)).rejects.toThrow('65,536 bytes');
    const { status, stderr } = box.run('grpvn', ['s', '#dev', '-'], { ...CAPPED, input: Buffer.alloc(3e8, 'x') });
    expect([status, stderr]).toEqual([1, expect.stringContaining('65,536 bytes')]);
  });

  test('has a depth', async () => {
    const author = await chatInProcess().agent('author');
    let { message } = await author.send('#dev', 'top');
    for (let count = 0; count < depth; count++) ({ message } = await author.send(message.id, 'deeper'));
    expect(message).toMatchObject({ chain_depth: depth, target: '#dev' });
    await expect(author.send(message.id, 'deeper')).rejects.toThrow(`depth ${depth}`);
  });

  test('calls only so many agents', async () => {
    const { agent } = chatInProcess();
    const agents = [];
    for (let count = 0; count <= mentions; count++) agents.push(await agent(`a${count}`));
    await (await agent('author')).send('#dev', agents.map(({ me }) => `@${me().name}`).join(' '));
    expect(agents.map(({ read }) => read().length)).toEqual([...Array(mentions).fill(1), 0]);
  });
});

test('names', async () => {
  const { agent } = chatInProcess();
  const name = 'n'.repeat(stated("An agent's or a channel's name")[0]);
  expect((await agent(name, `#${name}`)).me()).toMatchObject({ name, follow: [`#${name}`] });
  await expect(agent(`${name}n`)).rejects.toThrow('Use up to 64');
  await expect(agent('other', `#${name}n`)).rejects.toThrow('64');
});

test('a search pattern', async () => {
  const [typed, steps] = stated('A chat search pattern');
  const { db, agent } = chatInProcess();
  const author = await agent('author');
  await author.send('#dev', 'x '.repeat(steps));
  const found = (pattern) => [...grep(db, author.me(), pattern)].flat().length;
  const repeats = (count) => `(?:x ){1000}(?:x ){1000}(?:x ){${count / 2 - 2000}}`;
  expect([found('x '.repeat(typed / 2)), found(repeats(steps - 2))]).toEqual([1, 1]);
  expect(() => found('x'.repeat(typed + 1))).toThrow('at most 2,000');
  expect(() => found(repeats(steps + 2))).toThrow('repeats too much');
});

test('what a tool reads, lists and waits', async () => {
  const [[budget], [listed, seconds]] = [stated('One read of chat'), stated('A chat tool')];
  const { box, agent } = chatInProcess();
  const [author, reader] = [await agent('author'), await agent('reader')];
  const grove = openGrove({ ...box.env, GRPVN_AS: 'reader' });
  onTestFinished(grove.close);
  const call = (name, input) =>
    withGrpvnNames(CHAT_TOOLS)
      .find((tool) => tool.name === name)
      .run({ grove, cwd: box.dir }, input);

  for (let count = 0; count < budget / 1000; count++) await author.send('@reader', 'x '.repeat(500));
  const first = await call('r', {});
  expect([first.length < budget, first.length > budget - 2000, first]).toEqual([
    true,
    true,
    expect.stringMatching(/\d more unread$/),
  ]);
  reader.read();

  for (let count = 0; count < listed; count++) await author.send('#dev', 'short');
  expect(await call('l', { target: '#dev' })).not.toContain('only the newest');
  await author.send('#dev', 'short');
  expect(await call('l', { target: '#dev' })).toContain(`only the newest ${listed}`);

  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] });
  onTestFinished(() => vi.useRealTimers());
  const began = performance.now();
  const waited = call('w', { timeout: 10 * seconds });
  await vi.waitFor(() => expect(vi.getTimerCount()).toBe(1), { interval: 1 });
  await vi.runAllTimersAsync();
  expect([await waited, Math.round((performance.now() - began) / 10_000)]).toEqual([
    'no unread messages (timeout)',
    seconds / 10,
  ]);
});

test('a chain of wake-ups', async () => {
  const [most] = stated('Wake-ups and holds with no human turn');
  const { db, agent } = chatInProcess();
  const [script, idler, key] = [await agent('script'), await agent('idler'), { host: 'claude', session: 's' }];
  join(db, key, undefined, Date.now(), idler.me());
  const woke = [];
  for (let count = 0; count <= most; count++) {
    updatePresence(db, key, { idle: 1 });
    await script.send('@idler', 'again');
    woke.push(claimWakeUp(db, key, idler.me(), Date.now()));
  }
  expect(woke).toEqual([...Array(most).fill(true), false]);
});

test('the lines of an edit that can collide', () => {
  const [bytes, most] = stated('An edit that chat guards');
  const { box, db } = chatInProcess();
  const [first, second] = ['first', 'second'].map((session) => ({ host: 'claude', session }));
  join(db, first, undefined, 0);
  function overwritten(path, text) {
    const file = { project: 'shop', root: box.dir, path };
    box.write(path, text);
    recordEdit(db, first, file, { hunks: [hunkBetween('', text, 1)] }, 0);
    return takeCollisions(db, second, file, { deleted: true }, 0).map(({ lines }) => lines.length);
  }
  const numbered = Array.from({ length: most + 1 }, (_, line) => `${line}\n`).join('');
  const results = [
    overwritten('a', 'x'.repeat(bytes)),
    overwritten('b', 'x'.repeat(bytes + 1)),
    overwritten('c', numbered),
  ];
  expect(results).toEqual([[1], [0], [most]]);
});

test("a job's attempts, and a hook's timeout", () => {
  const { db, close } = openGrove(sandbox().env);
  onTestFinished(close);
  enqueue(db, 'job', 'key', {}, 0);
  let attempts = 0;
  for (; dueJob(db, attempts * 1e9); attempts++) beginJob(db, dueJob(db, attempts * 1e9), attempts * 1e9);
  expect([attempts, failedJobs(db).length]).toEqual([...stated('A background job'), 1]);
  expect([HOOK_LOCK_TIMEOUT_MS]).toEqual(stated("A hook's wait for a lock"));
});

test('writes that wait for a store', () => {
  const [most] = stated('Other records that wait for a locked or full store');
  const path = sandbox().path('a.db');
  const [db, other] = [1, 2].map(() => new Database(path, [(store) => store.exec('CREATE TABLE notes (number)')]));
  other.write(() => {
    for (let count = 0; count <= most; count++) db.writeSoon(() => db.run('INSERT INTO notes VALUES (?)', count));
  });
  db.flush();
  expect(db.get('SELECT count(*) AS count, min(number) AS first FROM notes')).toEqual({ count: most, first: 1 });
});

test('the log of faults', () => {
  const box = sandbox();
  const path = box.write(faultLogPath(box.env), 'x'.repeat(stated('The log of faults')[0]));
  for (const message of ['kept with the rest', 'first of a new file']) logFault(box.env, 'test', message);
  expect([box.read(`${path}.old`), box.read(path)]).toEqual([
    expect.stringMatching(/kept with the rest\n$/),
    expect.stringMatching(/^\S+\ttest\tfirst of a new file\n$/),
  ]);
});
