import { readdirSync, statSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { signIn } from '../../src/runtime/tools/mcp-sign-in';
import { startOAuthServer } from '../fakes/mcp-server.mjs';
import { call, toolResults } from '../support/gro.mjs';
import { eventually, finished } from '../support/sandbox.mjs';
import { mcpRig, tool } from './mcp-rig';

async function guarded() {
  const oauth = await startOAuthServer();
  onTestFinished(oauth.close);
  const setup = await mcpRig({ tools: [tool('who')], oauth });
  const { server, repo, script, last } = setup;
  return {
    ...setup,
    oauth,
    login: (extra = {}) => signIn({ url: server.url, ...extra }, repo.env, (page) => void fetch(page)),
    async use(gro) {
      script(call('mcp__s__who'));
      await gro.prompt('Go');
      return toolResults(last()).at(-1);
    },
  };
}

test('a run never signs in by itself; --mcp-login does, for that URL alone, and --mcp-logout undoes it', async () => {
  const { gro, start, config, oauth, server, box, open, use, notices } = await guarded();
  const flags = ['--mcp-config', config];
  const unsigned = await gro([...flags, 'go']);
  expect(unsigned).toMatchObject({ status: 0, stderr: expect.stringContaining('gro --mcp-login s') });
  expect(oauth.requests).toEqual([]);

  const child = start([...flags, '--mcp-login', 's']);
  let told = '';
  child.stderr.on('data', (chunk) => {
    told += chunk;
  });
  const done = finished(child);
  await eventually(() => /http\S+\n/.test(told));
  const page = new URL(/http\S+/.exec(told)[0]);
  expect((await fetch(`${page.searchParams.get('redirect_uri')}?code=other&state=wrong`)).status).toBe(400);
  await fetch(page);
  expect(await done).toMatchObject({ status: 0, stdout: 'Signed in to "s".\n' });
  const folder = box.path('.grov/mcp-tokens');
  const saved = () => readdirSync(folder).filter((name) => name.endsWith('.json'));
  expect([folder, `${folder}/${saved()}`].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  expect(await use(await open())).toBe('ok');

  await open({ mcpConfigs: [config.replace('/mcp"', '/other"')] });
  expect(notices()).toEqual([expect.stringContaining('needs a sign-in')]);
  expect(server.tokens.filter(([path]) => path !== '/mcp')).toEqual([]);

  expect((await gro(['--mcp-logout', server.url])).stdout).toMatch(/^Signed out/);
  expect([saved(), oauth.access.size, oauth.refresh.size]).toEqual([[], 0, 0]);
});

test('an expired token is renewed once for all sessions, is kept through an outage, and ends when revoked', async () => {
  const { login, oauth, open, use, script, server } = await guarded();
  await login();
  const agents = [await open(), await open()];
  oauth.access.clear();
  const twice = { tools: [1, 2].map((n) => ({ name: 'mcp__s__who', input: { n } })) };
  script(twice, twice);
  await Promise.all(agents.map((gro) => gro.prompt('Go')));
  expect([server.calls.length, oauth.requests.filter(({ form }) => form.refresh_token).length]).toEqual([4, 1]);

  oauth.access.clear();
  oauth.isDown = true;
  expect(await use(agents[0])).toMatch(/could not be renewed/);
  oauth.isDown = false;
  expect(await use(agents[0])).toBe('ok');
  oauth.access.clear();
  oauth.refresh.clear();
  expect(await use(agents[0])).toMatch(/gro --mcp-login s/);
  await login();
  expect(await use(agents[0])).toBe('ok');
});

test("a listed client is not registered, the server's headers stay with it, and a declined sign-in keeps the last", async () => {
  const { login, oauth, open, use } = await guarded();
  await login({ oauth: { clientId: 'listed', scopes: 'read' }, headers: { 'x-team': 'made-up' } });
  expect(oauth.requests.filter(({ path, headers }) => path === '/registration' || headers['x-team'])).toEqual([]);
  expect(oauth.requests.find(({ path }) => path === '/authorization').form.scope).toBe('read');
  oauth.declines = true;
  await expect(login()).rejects.toThrow(/declined: access_denied/);
  expect(await use(await open())).toBe('ok');
});
