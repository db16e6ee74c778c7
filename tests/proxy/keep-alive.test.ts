import { expect, test } from 'vitest';
import { identifyPortOwner } from '../../src/hosts/proxy/handshake';
import { inOrder } from '../fakes/provider.mjs';
import { raiseTax } from '../support/hooked-session.mjs';
import { conversation } from '../support/proxied.mjs';
import { eventually } from '../support/sandbox.mjs';
import { LONG, MINUTE, rig } from './rig';

const DONE = { thinking: 'Hm.', text: 'Done.' };

/** A session that has had one turn. */
async function idleSession({
  reply = () => DONE,
  extendedCache = true,
  headers = {},
  fields = {},
  prepare = (_) => {},
} = {}) {
  const proxy = await rig(reply, { extendedCache });
  prepare(proxy.repo);
  const own = { ...proxy.headers, 'x-claude-code-session-id': 'one', ...headers };
  const chat = conversation('messages', proxy.tokenUrl, { headers: own, fields: { system: LONG, ...fields } });
  await chat.say('Why is the tax in the cart 0.2?');
  const renewals = () => proxy.provider.requests.slice(1);
  const stats = async (...flags) => {
    await proxy.restart();
    return JSON.parse(proxy.repo.grov('stats', '--json', ...flags));
  };
  return { ...proxy, chat, renewals, stats, cached: proxy.last().usage.cacheWrite };
}

const total = (rows, pick) => rows.reduce((sum, row) => sum + pick(row), 0);

test('after 20 idle minutes the cache is hit with the flag, and stats show what that cost and saved', async () => {
  const { chat, idle, last, renewals, cached, stats, provider, repo } = await idleSession({ prepare: raiseTax });
  await idle(20);
  expect(renewals().map(({ at }) => (at - provider.requests[0].at) / MINUTE)).toEqual([4, 8, 12, 16, 20]);
  for (const { usage, body } of renewals()) {
    expect(usage).toMatchObject({ cacheRead: cached, cacheWrite: 0, output: 0 });
    expect(body).toEqual({ ...provider.requests[0].body, max_tokens: 0, stream: false });
  }
  const uncached = last().usage.input;
  await chat.say('Go on');
  expect(last().usage.cacheRead).toBe(cached);

  const rows = await stats();
  expect(total(rows, (row) => row.keep_alive.cost)).toBeCloseTo((5 * (cached * 0.2 + uncached * 4)) / 1e6, 9);
  expect(total(rows, (row) => row.keep_alive.saved)).toBeCloseTo((cached * (5 - 0.2)) / 1e6, 9);
  expect(repo.grov('stats')).toMatch(/shop[\s\S]*no misses\n.*Keep-alive: .*saved \$0.0/);
});

test('without the flag it is missed, and stats give the cause of each miss', async () => {
  const { chat, idle, last, renewals, stats } = await idleSession({
    extendedCache: false,
    reply: () => ({ text: 'Done.' }),
  });
  await idle(20);
  expect(renewals()).toEqual([]);
  await chat.say('Go on');
  expect(last().usage.cacheRead).toBe(0);
  await chat.say('A hit');
  const changes = {};
  for (const change of [{ system: `New. ${LONG}` }, { tools: [{ name: 'read' }] }, { model: 'claude-sonnet-5-5' }]) {
    await chat.say('Go on', '', Object.assign(changes, change));
  }
  const rows = await stats();
  const misses = Object.keys(rows[0].misses).map((cause) => [cause, total(rows, (row) => row.misses[cause])]);
  expect(Object.fromEntries(misses)).toEqual({
    expired: 1,
    'prefix changed': 1,
    'tools changed': 1,
    'model changed': 1,
    unexplained: 0,
  });
});

test.each([
  [{ thinking: { type: 'enabled', budget_tokens: 1024 } }, { max_tokens: 1025, stream: true }],
  [{ output_config: { format: { type: 'json_schema', schema: {} } } }, { max_tokens: 1, stream: false }],
  [
    { model: 'claude-sonnet-4-6', tools: [{ name: 'read' }], tool_choice: { type: 'any' } },
    { max_tokens: 1, stream: false },
  ],
])('where max_tokens 0 is refused, the cheapest allowed request reads the cache: %j', async (fields, cheapest) => {
  const { idle, last, cached } = await idleSession({ fields, reply: inOrder(DONE, { ...DONE, chunkMs: 300 }) });
  await idle(4);
  expect(last()).toMatchObject({ body: cheapest, usage: { cacheRead: cached } });
  if (cheapest.stream) await eventually(() => last().aborted);
});

test('four minutes count from the start of the last request', async () => {
  const { chat, clock, idle, provider } = await idleSession({ reply: () => ({ ...DONE, delayMs: 100 }) });
  const slow = chat.say('Think hard');
  await eventually(() => provider.requests.length === 2);
  clock.now += 3 * MINUTE;
  await slow;
  await idle(1);
  expect(provider.requests).toHaveLength(3);
});

test('renewing stops before it has cost more than it can save', async () => {
  const { idle, renewals, log } = await idleSession({ fields: { model: 'claude-sonnet-5' } });
  await idle(90);
  // A read costs a tenth of the input price, and saves 1.15 of it.
  expect(renewals()).toHaveLength(11);
  expect(log.join()).toContain('more than it can save');
});

test('it stops at the daily cap, on an error, when the session ends, and after the machine slept', async () => {
  const capped = await idleSession({ prepare: (repo) => repo.grov('config', 'dailyCap', '0.0008') });
  const failing = await idleSession({ reply: inOrder(DONE, { status: 429 }) });
  const [ended, slept] = [await idleSession(), await idleSession()];
  await identifyPortOwner(
    ended.box.env,
    { host: '127.0.0.1', port: ended.proxy().port },
    { visit: { session: 'one', ended: true } },
  );
  slept.clock.now += 6 * MINUTE;
  for (const [{ idle, renewals, log }, count, reason] of [
    [capped, 2, 'daily cap'],
    [failing, 1, '429'],
    [ended, 0, 'has ended'],
    [slept, 0, 'expired'],
  ]) {
    await idle(20);
    expect(renewals()).toHaveLength(count);
    expect(log.join()).toContain(reason);
  }
});

test.each([
  ['two minutes', [-2]],
  ['a year', [-365 * 24 * 60]],
  ['further than the machine slept', [60, -90]],
])('a clock that is set back %s brings no renewal that could come too late, and loses no call', async (_, jumps) => {
  const { clock, idle, renewals, log, chat, stats } = await idleSession();
  await idle(1);
  for (const minutes of jumps) clock.now += minutes * MINUTE;
  await idle(40);
  expect(renewals()).toEqual([]);
  expect(log.join()).toContain('the clock was set back');

  await chat.say('Go on');
  await idle(4);
  expect(renewals().map(({ body }) => body.max_tokens)).toEqual([2000, 0]);
  const rows = await stats('--days', '400');
  expect([total(rows, (row) => row.requests), total(rows, (row) => row.keep_alive.requests)]).toEqual([2, 1]);
});

test.each([
  ['a subscription token', { headers: { 'x-api-key': '', authorization: 'Bearer sk-ant-oat01-x' } }],
  ['a token in the header of a key', { headers: { 'x-api-key': 'sk-ant-oat01-x' } }],
  ['an OAuth request', { headers: { 'anthropic-beta': 'other,oauth-2025-04-20' } }],
  [
    'an hour-long cache',
    { fields: { system: [{ type: 'text', text: LONG, cache_control: { type: 'ephemeral', ttl: '1h' } }] } },
  ],
  ['a prompt too short to be cached', { fields: { system: 'Short.' } }],
  ['a thread that the provider keeps', { fields: { thread: { type: 'create' } } }],
  ['fast mode', { fields: { speed: 'fast' } }],
  ['a subagent', { headers: { 'x-claude-code-agent-id': 'a1' } }],
  ['a model without a price', { fields: { model: 'homemade' } }],
])('nothing is sent for %s', async (_, options) => {
  const { idle, renewals } = await idleSession(options);
  await idle(5);
  expect(renewals()).toEqual([]);
});
