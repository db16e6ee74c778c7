import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { busyHome, startDashboard } from '../../support/dashboard.mjs';
import { sharedSandbox } from '../../support/test-sandbox.mjs';

const box = sharedSandbox();
let shop, say, get, call, stop;

beforeAll(async () => {
  ({ shop, say } = busyHome(box));
  ({ get, call, stop } = await startDashboard(shop));
});

afterAll(async () => {
  await stop();
  box.remove();
});

const tasks = async (params) => (await get('/memories', params)).memories.map(({ task }) => task);
const best = async (q) => (await get('/memories', { q })).memories[0];

describe('memories', () => {
  test('search spans projects, and freshness follows the checkout', async () => {
    expect(await best('deploy hangs on migrations')).toMatchObject({ project_name: 'api', author: 'ops' });
    expect(await best('charged twice')).toMatchObject({ project_name: 'shop', freshness: 'current' });
    expect(await tasks({ freshness: 'changed' })).toEqual(['Stop signing users out during checkout']);
    expect(await tasks({ q: 'charged twice', freshness: 'changed' })).toEqual([]);
    expect(await get('/paths', { part: 'TOTAL' })).toEqual(['src/cart/total.ts']);
  });

  test('a correction keeps the earlier words, and reaches the commands', async () => {
    const { id } = await best('orders endpoint');
    expect((await call('POST', `/memories/${id}/correction`, { text: ' ' })).body.error).toContain('empty');
    await call('POST', `/memories/${id}/correction`, { text: 'A covering index did it.' });
    expect(await get(`/memories/${id}`)).toMatchObject({
      reasoning_trace: ['A covering index did it.'],
      corrected_by: 'dev',
      project_name: 'api',
      earlier: [{ reasoning_trace: [expect.stringContaining('One join')] }],
    });
    expect(shop.grov('show', id)).toContain('A covering index did it.');
  });

  test('a retraction erases the words from the disk', async () => {
    const { id } = await best('rate-limit the public search');
    expect((await call('DELETE', `/memories/${id}`)).status).toBe(200);
    expect((await call('GET', `/memories/${id}`)).status).toBe(404);
    for (const file of ['memory.db', 'memory.db-wal'])
      expect(readFileSync(box.path(`.grov/${file}`)).includes('many customers')).toBe(false);
  });

  test("a file's memories follow their lines, and a selection can be remembered", async () => {
    const path = shop.write('src/payments/webhook.ts', `// One\n// Two\n${shop.read('src/payments/webhook.ts')}`);
    expect(await get('/file', { path })).toMatchObject([{ freshness: 'current', lines: [[4, 5]] }]);
    await call('POST', '/memories', { text: 'Amounts arrive in cents', path, lines: [7, 7] });
    expect((await get('/file', { path }))[0]).toMatchObject({ task: 'Amounts arrive in cents', lines: [[7, 7]] });
    expect(await get('/file', { path: box.repo('other', { 'a.js': '' }).path('a.js') })).toEqual([]);
    expect((await get('/overview')).projects.map(({ name }) => name)).toEqual(['api', 'shop']);
  });

  test.each(['since=soon', 'freshness=stale', 'after=x', 'limit=5000'])('%s is refused by name', async (query) => {
    expect(await call('GET', `/memories?${query}`)).toMatchObject({
      status: 400,
      body: { error: expect.stringContaining(query.split('=')[0]) },
    });
  });
});

test("a wait for changes ends with another process's write", async () => {
  const { version } = await get('/changes');
  const waiting = get('/changes', { version });
  await shop.runAsync('grov', ['remember', 'Releases go out on Tuesdays']);
  expect((await waiting).version).not.toBe(version);
});

test('live sessions show goal and drift, and a halt can be ended', async () => {
  const sessions = await get('/sessions');
  expect(sessions).toMatchObject([
    { agent: { name: 'web-agent' }, project: 'shop', drift: { not_to_touch: ['src/auth/session.ts'] } },
    { agent: { name: 'api-agent' }, goal: 'Write tests for the refund webhook', drift: { level: 'halt' } },
  ]);
  await call('POST', '/sessions/resume', { host: 'codex', session: sessions[1].session });
  expect(shop.grov('drift')).not.toContain('halt');
});

test('spend has the figures of grov stats, and a day for each', async () => {
  const { rows, days } = await get('/spend', { days: 7 });
  expect(rows).toEqual(JSON.parse(shop.grov('stats', '--json')));
  expect([...new Set(rows.map(({ day }) => day))].reverse()).toEqual(days);
});

test("a person reads channels and their own mail, but not the agents' direct messages", async () => {
  const { me, rooms } = await get('/chat/rooms');
  expect(rooms).toEqual([
    { room: '#shop', unread: 3 },
    { room: '@me', unread: 0 },
  ]);
  await call('POST', '/chat/messages', { target: '@web-agent', body: 'Ship it today' });
  expect(say('web-agent', 'r')).toMatch(new RegExp(`${me}.*Ship it today`));
  say('web-agent', 's', '@api-agent', 'Between us');
  say('web-agent', 's', `@${me}`, 'Will do');
  const { messages } = await get('/chat/messages', { room: '@me' });
  expect(messages.map(({ body }) => body)).toEqual(['Ship it today', 'Will do']);
  expect((await call('GET', '/chat/messages?room=@api-agent')).status).toBe(400);
  await call('POST', '/chat/read', { room: '@me', seq: messages[1].seq });
  expect((await get('/chat/rooms')).rooms.map(({ unread }) => unread)).toEqual([3, 0]);
  expect((await call('POST', '/chat/messages', { target: '@nobody', body: 'Hello' })).body.error).toContain(
    'Nobody is called',
  );
});
