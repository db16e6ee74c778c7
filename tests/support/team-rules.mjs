// What the team server must do on any database. `environment` gives the variables for a new one.

import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { teamApp } from '../../src/server/team/app';
import { ulidAt } from './chat.mjs';
import { join, note, PROJECT, request, startServer } from './team.mjs';
import { sharedSandbox } from './test-sandbox.mjs';

const ROUTES = teamApp({ rate: 1 })
  .routes.filter(({ method }) => method !== 'ALL')
  .map(({ method, path }) => `${method} ${path}`);

/** These are for people who have no token yet. Any other route below /api must ask for one. */
const OPEN = ['POST /api/join', 'POST /api/device', 'POST /api/device/token'];

export function serverRules(environment) {
  const box = sharedSandbox();
  let server;
  let count = 0;
  beforeAll(async () => {
    server = await startServer(box, { env: await environment() });
  });
  afterAll(async () => {
    await server?.stop();
    box.remove();
  });

  async function team() {
    const lead = await server.found(`team ${++count}`, `Lead ${count}`);
    return { lead, peer: await lead.add(`Peer ${count}`) };
  }
  const statuses = (outcomes) => outcomes.map(({ status }) => status);

  test('every route turns away an outsider, a member of another team and a removed member', async () => {
    const [{ lead, peer }, other] = [await team(), await team()];
    const memory = note('Prices are in cents');
    await peer.push(memory);
    await lead.call('PATCH', `/members/${peer.id}`, { role: 'owner' });
    const backDoor = await peer.invite();
    await lead.call('DELETE', `/members/${peer.id}`);
    const entries = async () => (await lead.call('GET', `/log?topic=${PROJECT.id}`)).body.entries;
    const before = await entries();
    const body = {
      changes: [note('x')],
      now: 0,
      role: 'owner',
      review: true,
      text: 'x',
      approve: true,
      agent: 'a',
      ms: 1,
    };
    const guarded = ROUTES.filter((route) => route.includes(' /api/') && !OPEN.includes(route));
    expect(guarded.length).toBeGreaterThan(18);
    for (const route of guarded) {
      const [method, pattern] = route.split(' ');
      const values = { team: lead.team, user: lead.id, id: memory.record.id };
      const path = pattern.replace(/:(\w+)(\{.*?\})?/g, (_, name) => values[name] ?? '1');
      const send = async (token) =>
        (await request(server.url, token, method, path, method === 'GET' ? undefined : body)).status;
      expect([await send(), await send('grove_wrong')], route).toEqual([401, 401]);
      if (pattern.includes(':team'))
        expect([await send(other.lead.token), await send(peer.token)], route).toEqual([403, 403]);
    }
    await expect(join(server.url, backDoor, 'Back again')).rejects.toThrow('used or expired');
    const [token] = (await request(server.url, lead.token, 'GET', '/api/me/tokens')).body;
    expect((await request(server.url, peer.token, 'DELETE', `/api/me/tokens/${token.id}`)).status).toBe(404);
    await other.lead.push({ kind: 'retract', id: memory.record.id });
    expect(await entries()).toEqual(before);
  });

  test("a member cannot do an owner's work, and a team keeps its last owner", async () => {
    const { lead, peer } = await team();
    const attempts = [
      peer.call('POST', '/invitations', {}),
      peer.call('GET', '/invitations'),
      peer.call('DELETE', '/invitations/1'),
      peer.call('PATCH', '', { review: true }),
      peer.call('PATCH', `/members/${peer.id}`, { role: 'owner' }),
      peer.call('DELETE', `/members/${lead.id}`),
    ];
    expect(new Set(statuses(await Promise.all(attempts)))).toEqual(new Set([403]));
    expect((await lead.call('DELETE', `/members/${lead.id}`)).status).toBe(409);
    expect((await peer.call('DELETE', `/members/${peer.id}`)).status).toBe(200);
  });

  test('an open stream gets news, and ends when its member is removed or its token revoked', async () => {
    const { lead, peer } = await team();
    const guest = await lead.add(`Guest ${count}`);
    async function listen(person, change) {
      const { seq, at } = (await person.call('GET', '/log')).body.next;
      const waiting = person.call('GET', `/log?seq=${seq}&at=${at}&wait=25&topic=${PROJECT.id}`);
      await sleep(100);
      await change();
      return waiting;
    }
    expect((await listen(peer, () => lead.push(note('News')))).body.entries).toHaveLength(1);
    expect((await listen(peer, () => lead.call('DELETE', `/members/${peer.id}`))).status).toBe(403);
    const revoke = () => request(server.url, guest.token, 'DELETE', '/api/me/tokens/current');
    expect((await listen(guest, revoke)).status).toBe(401);
  });

  test('an invitation works once, however many race for it, and not after it expires', async () => {
    const { lead } = await team();
    const invitation = await lead.invite();
    await expect(join(server.url, invitation, `LÉAD-${count}`)).rejects.toThrow('is taken');
    const racers = await Promise.allSettled([1, 2, 3, 4, 5].map((n) => join(server.url, invitation, `Racer ${n}`)));
    expect(statuses(racers).filter((status) => status === 'fulfilled')).toHaveLength(1);
    const brief = (await lead.call('POST', '/invitations', { days: 1e-8 })).body;
    const cancelled = (await lead.call('POST', '/invitations', {})).body;
    await lead.call('DELETE', `/invitations/${cancelled.id}`);
    for (const { url } of [brief, cancelled]) await expect(join(server.url, url, 'Late')).rejects.toThrow('expired');
    expect((await join(server.url, (await server.invite(lead.team, '--user', lead.name)).url)).id).toBe(lead.id);
  });

  test('nobody writes as someone else, a retry adds nothing, and a bad change fails alone', async () => {
    const { lead, peer } = await team();
    const mine = {
      ...note('Mine', { author: lead.name, created_at: '2999-01-01T00:00:00.000Z' }),
      author: lead.name,
    };
    const escaping = note('x', { pins: [{ path: '../../etc/passwd', blocks: [] }] });
    expect(statuses(await peer.push(escaping, mine, note('x'.repeat(200_000))))).toEqual([
      'refused',
      'stored',
      'refused',
    ]);
    expect(statuses(await peer.push(mine))).toEqual(['known']);
    const { id } = mine.record;
    expect(statuses(await lead.push(note('Overwritten', { id, revision: 2 })))).toEqual(['refused']);
    expect(statuses(await lead.push(note('Corrected\0', { id, corrected: true })))).toEqual(['stored']);
    expect(statuses(await peer.push(note('Captured again', { id, revision: 9 })))).toEqual(['known']);
    const entries = await lead.pull();
    expect(entries.map(({ author, corrected_by, record }) => [author, corrected_by, record.revision])).toEqual([
      [peer.name, undefined, 1],
      [peer.name, lead.name, 2],
    ]);
    expect(Date.parse(entries[0].record.created_at)).toBeLessThanOrEqual(Date.now());
    await peer.push({ kind: 'retract', id });
    expect((await peer.push(mine))[0].current).toEqual({ kind: 'retract', id });
    expect([await lead.pull(), (await lead.call('GET', `/memories/${id}/history`)).body]).toEqual([[], []]);
  });

  test('a review approves the text that was read, and no later one', async () => {
    const { lead, peer } = await team();
    await lead.call('PATCH', '', { review: true });
    const first = note('First');
    await peer.push(first);
    const [read] = (await lead.call('GET', '/proposals')).body;
    await peer.push(note('Second', { id: first.record.id, revision: 2 }));
    expect((await lead.call('POST', `/proposals/${read.seq}`, { approve: true })).status).toBe(404);
    expect(await lead.pull()).toEqual([]);
    const [later] = (await lead.call('GET', '/proposals')).body;
    await lead.call('POST', `/proposals/${later.seq}`, { approve: true });
    expect(await lead.pull()).toMatchObject([{ author: peer.name, record: { task: 'Second' } }]);
  });

  test('a direct message reaches only its recipient, and a question is leased to one agent until answered', async () => {
    const { lead, peer } = await team();
    const guest = await lead.add(`Guest ${count}`);
    let sent = 0;
    async function say(person, target, fields) {
      const id = ulidAt(Date.now(), sent++);
      const thread = { chain_root: id, chain_depth: 0, parent_id: null, question: false };
      await person.push({
        kind: 'message',
        message: { id, sender: 'a', target, body: 'Hi', created_at: 1, ...thread, ...fields },
      });
      return id;
    }
    await say(lead, `@${peer.handle}/reviewer`);
    expect([await peer.pull('message'), await guest.pull('message')]).toMatchObject([[{ from: lead.handle }], []]);
    expect((await guest.call('GET', `/log?topic=@${peer.id}`)).status).toBe(400);

    const question = await say(lead, '#ops', { question: true });
    const claim = async (person, agent, ms = 60_000) =>
      (await person.call('POST', `/claims/${question}`, { agent, ms })).body;
    const rivals = ['a', 'b', 'c'].flatMap((agent) => [peer, guest].map((person) => [person, agent]));
    const grants = await Promise.all(rivals.map((rival) => claim(...rival)));
    const winners = rivals.filter((_, at) => grants[at].granted);
    expect(winners).toHaveLength(1);
    expect(await claim(...winners[0], 1)).toEqual({ granted: true });
    await sleep(5);
    expect(await claim(peer, 'heir')).toEqual({ granted: true, retry: true });
    await say(peer, '#ops', { parent_id: question });
    expect(await claim(peer, 'heir')).toEqual({ granted: false });
  });

  test('bad and oversized requests are refused, and no failure was logged', async () => {
    const { lead } = await team();
    expect((await lead.call('POST', '/log', { changes: 'none', now: Date.now() })).status).toBe(400);
    expect((await lead.call('GET', '/memories/a%00/history')).status).toBe(400);
    expect((await lead.call('GET', '/log?seq=-1')).status).toBe(400);
    expect((await request(server.url, undefined, 'POST', '/api/join', { name: 'x'.repeat(20_000) })).status).toBe(413);
    expect(server.logs.filter(({ level }) => level === 'error')).toEqual([]);
  });
}
