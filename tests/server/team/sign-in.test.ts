import { once } from 'node:events';
import { statSync } from 'node:fs';
import { get } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { startGithub } from '../../fakes/github.mjs';
import { useRealProcesses } from '../../support/runners.mjs';
import { laptop, request } from '../../support/team.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';
import { bytesUnder, grov, testServer } from '../../support/test-team.mjs';

/** Keeps cookies and follows redirects. A form makes the request a POST. */
function browser(site) {
  const jar = new Map();
  return async function visit(address, form?, origin = site) {
    const url = new URL(address, site);
    const cookie = [...jar].map((pair) => pair.join('=')).join('; ');
    const headers = { cookie, ...(form && origin && { origin }) };
    const body = form && new URLSearchParams(form);
    const response = await fetch(url, { method: form ? 'POST' : 'GET', body, headers, redirect: 'manual' });
    for (const line of response.headers.getSetCookie()) jar.set(...line.split(';')[0].split('='));
    const next = response.headers.get('location');
    if (next && !new URL(next, url).hostname.startsWith('127.')) throw new Error(`Redirected to ${next}`);
    return next ? visit(new URL(next, url)) : { status: response.status, url: url.href, text: await response.text() };
  };
}

async function startLogin(url) {
  const box = sandbox();
  box.env.GROVE_NO_KEYCHAIN = '1';
  const child = box.start('grov', ['login'], { env: { GROV_SERVER: url } });
  onTestFinished(() => void child.kill());
  const exit = once(child, 'exit');
  const [, link, code] = /Open (\S+)\nand approve the code (\S+)/.exec(String(await once(child.stdout, 'data')));
  return { box, link, code, exit };
}

test('GitHub signs a browser in, which joins a team and approves or denies a terminal', async () => {
  const github = await startGithub();
  onTestFinished(github.close);
  const server = await testServer({ env: github.env });
  const visit = browser(server.url);
  const me = async (from = visit) => JSON.parse((await from('/api/me')).text);
  const [login, denied] = await Promise.all([startLogin(server.url), startLogin(server.url)]);
  const [, signIn] = /href="([^"]+)">Sign in with GitHub/.exec((await visit(login.link)).text);
  expect((await visit(signIn)).text).toContain(login.code);
  expect(await me()).toMatchObject({ user: { name: 'lead' }, teams: [] });

  const { url } = await server.invite('<b>acme</b>');
  expect((await visit(url)).text).toContain('Join &lt;b&gt;acme');
  await visit(url, {});
  const approval = { code: login.code, answer: 'approve' };
  for (const origin of ['https://other.example', ''])
    expect((await visit('/device', approval, origin)).status).toBe(403);
  expect((await visit('/api/me/link', {}, '')).status).toBe(403);
  await visit('/device', approval);
  await visit('/device', { code: denied.code, answer: 'deny' });
  expect([(await login.exit)[0], (await denied.exit)[0]]).toEqual([0, 1]);
  expect(await grov(login.box, 'login')).toMatch(/as lead\.\n {2}<b>acme<\/b> \(member/);

  const other = browser(server.url);
  expect((await other('/login/github/callback?code=1&state=1')).status).toBe(400);
  github.user = undefined;
  expect((await other('/login/github')).text).toContain('cancelled');
  github.error = 'redirect_uri_mismatch';
  expect((await other('/login/github')).text).toMatch(/Tell its operator.*redirect_uri_mismatch/);
  github.user = { id: 2, login: 'lead' };
  await other('/login/github?next=//other.example');
  expect(await me(other)).toMatchObject({ user: { name: 'lead-2' }, teams: [] });
  await visit('/logout', {});
  expect((await visit('/api/me')).status).toBe(401);
});

test('a token is private on the machine, hashed on the server, in no log, and revoked by logout', async () => {
  useRealProcesses();
  const server = await testServer();
  const { url } = await server.invite('acme', '--owner');
  const visit = browser(server.url);
  await visit(url);
  const lead = laptop(sandbox(), 'Lead', url);
  expect(statSync(lead.box.path('.grov/login.json')).mode & 0o777).toBe(0o600);
  const { token } = JSON.parse(lead.box.read('.grov/login.json'));
  const taken = await browser(server.url)((await server.invite('acme')).url, { name: 'LEAD' });
  expect(taken).toMatchObject({ status: 409, text: expect.stringMatching(/is taken[\s\S]*<input id="name"/) });
  const link = (await grov(lead, 'login', '--web')).trim();
  await visit(link, {});
  expect((await visit('/api/me')).text).toContain('Lead');
  expect((await browser(server.url)(link, {})).status).toBe(404);
  const kept = bytesUnder(server.box.path('.grov')) + JSON.stringify(server.logs);
  for (const secret of [token, url, link]) expect(kept.includes(secret.slice(-43))).toBe(false);
  await grov(lead, 'logout');
  expect(lead.box.read('.grov/login.json')).not.toContain(token);
  expect((await request(server.url, token, 'GET', '/api/me')).status).toBe(401);
});

test('login says how to start a server, and refuses plain HTTP before it connects', () => {
  const box = sandbox();
  expect(box.run('grov', ['login']).stderr).toContain('grov server invite --team');
  expect(box.run('grov', ['login', 'http://grove.invalid/invite/x', '--name', 'A']).stderr).toContain('plain HTTP');
});

test('the server limits rates, answers only to its own name, and shuts down gracefully', async () => {
  const server = await testServer({ env: { GROVE_RATE_LIMIT: '2' } });
  const lead = await server.found('acme', 'Lead');
  const { seq, at } = (await lead.call('GET', '/log')).body.next;
  const waiting = lead.call('GET', `/log?seq=${seq}&at=${at}&wait=25`);
  const strangers = await Promise.all(Array.from({ length: 20 }, () => request(server.url, 'guess', 'GET', '/api/me')));
  expect(new Set(strangers.map(({ status }) => status))).toEqual(new Set([401, 429]));
  expect((await lead.call('GET', '')).status).toBe(200);
  expect((await request(server.url, undefined, 'GET', '/health')).body).toMatchObject({
    status: 'ok',
    database: 'sqlite',
  });
  const [foreign] = await once(get(`${server.url}/login`, { headers: { host: 'other.example' } }), 'response');
  expect(foreign.resume().statusCode).toBe(403);
  expect(await server.stop()).toBe(0);
  expect(await waiting).toMatchObject({ status: 200, body: { entries: [] } });
});
