import { once } from 'node:events';
import { chmodSync, existsSync } from 'node:fs';
import { request as httpRequest } from 'node:http';
import { createInterface } from 'node:readline';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { localApp } from '../../../src/server/dashboard/local-app';
import { startDashboard } from '../../support/dashboard.mjs';
import { eventually } from '../../support/sandbox.mjs';
import { request } from '../../support/team.mjs';
import { sharedSandbox } from '../../support/test-sandbox.mjs';

const box = sharedSandbox();
let shop, dashboard;

beforeAll(async () => {
  shop = box.repo();
  shop.grov('remember', 'The vault code is in the drawer');
  dashboard = await startDashboard(shop);
});

afterAll(async () => {
  await dashboard.stop();
  box.remove();
});

/** `fetch` will not send a Host of the caller's choosing. */
async function ask(method, path, headers) {
  const [response] = await once(httpRequest(dashboard.origin + path, { method, headers }).end(), 'response');
  return { status: response.statusCode, headers: response.headers, text: (await response.toArray()).join('') };
}

test('no route answers without the token, or to a foreign Host or Origin', async () => {
  const routes = localApp(undefined, '', {}).routes.filter(({ path }) => path.startsWith('/api/'));
  expect(routes.length).toBeGreaterThan(15);
  const own = { Authorization: `Bearer ${dashboard.token}` };
  const refused = [
    [401, {}],
    [401, { Authorization: 'Bearer wrong' }],
    [401, { Cookie: `token=${dashboard.token}` }],
    [403, { ...own, Host: 'example.com' }],
    [403, { ...own, Host: '127.0.0.1.example.com' }],
    [403, { ...own, Origin: 'https://example.com' }],
    [403, { ...own, Origin: 'http://127.0.0.1:1' }],
    [403, { ...own, Origin: 'null' }],
  ];
  for (const { method, path } of routes)
    for (const [status, headers] of refused) {
      const answer = await ask(method, path, headers);
      expect([method, path, answer.status, Object.keys(JSON.parse(answer.text))]).toEqual([
        method,
        path,
        status,
        ['error'],
      ]);
    }
  expect((await ask('GET', '/api/memories', { ...own, Origin: dashboard.origin })).text).toContain('vault');
});

test('the page holds no data, runs only its own script, and cannot be framed', async () => {
  const { status, text, headers } = await ask('GET', '/');
  expect(status).toBe(200);
  expect(text).not.toMatch(new RegExp(`vault|${dashboard.token}`));
  expect(headers['content-security-policy']).toMatch(/default-src 'self';.*frame-ancestors 'none'/);
  expect((await ask('GET', '/', { Host: 'example.com' })).status).toBe(403);
});

test("the link on the browser's command line works once, and only to get the token", async () => {
  const BROWSER = box.write('browser', '#!/bin/sh\necho "$1" > "$HOME/url.new" && mv "$HOME/url.new" "$HOME/url"\n');
  chmodSync(BROWSER, 0o755);
  const opened = await startDashboard(shop, { args: ['--port', '0'], env: { BROWSER } });
  onTestFinished(opened.stop);
  await eventually(() => existsSync(box.path('url')));
  const [origin, ticket] = box.read('url').trim().split('/#token=');
  expect((await request(origin, ticket, 'GET', '/api/memories')).status).toBe(401);
  expect((await request(origin, ticket, 'POST', '/api/token')).body).toEqual({ token: opened.token });
  expect((await request(origin, ticket, 'POST', '/api/token')).status).toBe(401);
});

test('a port that is taken, or is no port, is named', () => {
  const { port } = new URL(dashboard.origin);
  expect(shop.run('grov', ['dashboard', '--port', port]).stderr).toContain(`Port ${port} is in use`);
  expect(shop.run('grov', ['dashboard', '--port', '70000']).stderr).toContain('--port must be 0 to 65535');
});

test('an attached dashboard ends with its editor, also while a request waits', async () => {
  const child = shop.start('grov', ['dashboard', '--attached', '--port', '0']);
  const { origin, token } = JSON.parse((await once(createInterface(child.stdout), 'line'))[0]);
  const { version } = (await request(origin, token, 'GET', '/api/changes')).body;
  const waiting = request(origin, token, 'GET', `/api/changes?version=${version}`).catch(() => 'cut');
  await request(origin, token, 'GET', '/api/overview');
  child.stdin.end();
  expect(await once(child, 'exit')).toEqual([0, null]);
  expect(await waiting).toBe('cut');
});
