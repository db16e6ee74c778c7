import { once } from 'node:events';
import { Agent, request as httpRequest } from 'node:http';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { shareTarget } from '../../../src/chat/team';
import { DEFAULT_RATE, rateLimits } from '../../../src/server/team/rate-limit';
import { requireTopicCapacity } from '../../../src/sync/sharing';
import { syncStatus } from '../../../src/sync/status';
import { CAPPED, stated } from '../../support/limits.mjs';
import { machine, SHOP } from '../../support/replica.mjs';
import { join, note, request, startServer } from '../../support/team.mjs';
import { sharedSandbox } from '../../support/test-sandbox.mjs';

const box = sharedSandbox();
let server;
let owner;
beforeAll(async () => {
  server = await startServer(box, CAPPED);
  owner = await server.found('acme', 'Owner');
});
afterAll(async () => {
  await server?.stop();
  box.remove();
});

/** What `attempt` gives at the limit, and just past it. */
const around = async (limit, attempt) => [await attempt(limit), await attempt(limit + 1)];
const padded = (body, bytes) => ({ ...body, pad: 'x'.repeat(bytes - JSON.stringify({ ...body, pad: '' }).length) });

test('a request', async () => {
  const [bytes, changes, strangerBytes] = stated('A request to the team server');
  const now = Date.now();
  const post = async (body) => (await owner.call('POST', '/log', body)).status;
  expect(await around(bytes, (size) => post(padded({ changes: [], now }, size)))).toEqual([200, 413]);
  expect(await around(changes, (length) => post({ changes: Array.from({ length }, () => note('x')), now }))).toEqual([
    200, 400,
  ]);
  const asStranger = async (size) => (await request(server.url, '', 'POST', '/api/device', padded({}, size))).status;
  expect(await around(strangerBytes, asStranger)).toEqual([200, 413]);
});

test('a refused upload leaves its connection fit for the next request, and one of unknown length is counted', async () => {
  const [bytes, , strangerBytes] = stated('A request to the team server');
  const agent = new Agent({ keepAlive: true, maxSockets: 1 });
  onTestFinished(() => agent.destroy());
  async function post(size, headers = {}) {
    const call = httpRequest(`${server.url}/api/device`, { method: 'POST', agent, headers });
    const [response] = await once(call.end(JSON.stringify(padded({}, size))), 'response');
    const port = response.socket.localPort;
    await response.toArray();
    return { status: response.statusCode, port };
  }
  const refused = await post(bytes);
  expect([refused.status, await post(100)]).toEqual([413, { status: 200, port: refused.port }]);
  const chunked = async (size) => (await post(size, { 'transfer-encoding': 'chunked' })).status;
  expect(await around(strangerBytes, chunked)).toEqual([200, 413]);
});

test('a shared memory, of which a page of the log holds only a few', async () => {
  const [bytes] = stated('A shared memory');
  const writer = await server.found('large', 'Writer');
  const sized = (size) => {
    const rest = JSON.stringify(note('x', { reasoning_trace: [''] }).record).length;
    return note('x', { reasoning_trace: [' '.repeat(size - rest)] }, SHOP);
  };
  expect(await around(bytes, async (size) => (await writer.push(sized(size)))[0].status)).toEqual([
    'stored',
    'refused',
  ]);
  await writer.push(...Array.from({ length: 11 }, () => sized(bytes)));
  expect((await writer.pull('memory', SHOP.id)).length).toBeLessThan(12);

  const own = machine(server, writer);
  own.note('Too large', { reasoning_trace: [' '.repeat(bytes)] });
  for (let count = 0; count < 12; count++) own.note('Large', { reasoning_trace: [' '.repeat(bytes - 1000)] });
  expect(await own.sync()).toMatchObject({ sent: 12, received: 12, refused: 1 });
  expect((await syncStatus(own.connection.replica)).teams[0].refused).toHaveLength(1);
});

test('projects and channels', async () => {
  const [most] = stated('Projects and channels shared with a team');
  const own = machine(server, owner);
  for (let count = 1; count < most; count++) {
    requireTopicCapacity(own.connection.replica, owner.team);
    shareTarget(own.grove.chat, `#${'語'.repeat(60)}${count}`, owner.team);
  }
  expect((await own.sync()).error).toBeUndefined();
  expect(() => requireTopicCapacity(own.connection.replica, owner.team)).toThrow(`At most ${most}`);
});

test('names, and the life of an invitation', async () => {
  const [person, team] = stated('A name on the team server');
  const works = (attempt) => attempt.then(Boolean, () => false);
  const named = async (length) => works(join(server.url, await owner.invite(), 'n'.repeat(length)));
  expect(await around(person, named)).toEqual([true, false]);
  expect(await around(team, (length) => works(server.invite('t'.repeat(length))))).toEqual([true, false]);
  const lasting = async (days) => (await owner.call('POST', '/invitations', { days })).status;
  expect(await around(stated('An invitation')[0], lasting)).toEqual([200, 400]);
});

test('a search of the dashboard', async () => {
  const [length, matches] = stated('A search of the dashboard');
  const search = async (size) => (await owner.call('GET', `/memories?q=${'語'.repeat(size)}`)).status;
  expect(await around(length, search)).toEqual([200, 400]);
  await owner.push(...Array.from({ length: matches + 1 }, (_, n) => note(`Invoice ${n}`)));
  const { memories, next } = (await owner.call('GET', `/memories?q=invoice&limit=${matches}`)).body;
  expect([memories.length, next]).toEqual([matches, undefined]);
});

test('the rate of requests', () => {
  const [rate, burst, strangerRate, strangerBurst] = stated('Requests to the team server');
  let now = 0;
  const { allowAccount, allowAnonymous } = rateLimits(DEFAULT_RATE, () => now);
  const taken = (limit) => Array.from({ length: 2 * burst }, () => limit('caller')).filter(Boolean).length;
  expect([taken(allowAccount), taken(allowAnonymous)]).toEqual([burst, strangerBurst]);
  now += 1000;
  expect([taken(allowAccount), taken(allowAnonymous)]).toEqual([rate, strangerRate]);
});
