import { once } from 'node:events';
import { existsSync } from 'node:fs';
import http from 'node:http';
import { parse } from 'smol-toml';
import { expect, onTestFinished, test } from 'vitest';
import { identifyPortOwner } from '../../src/hosts/proxy/handshake';
import { startProvider } from '../fakes/provider.mjs';
import { conversation, freePort } from '../support/proxied.mjs';
import { eventually } from '../support/sandbox.mjs';
import { sandbox } from '../support/test-sandbox.mjs';
import { MINUTE, rig } from './rig';

/** What `grov init` sets, routed or not. */
const WIRED = { GRPVN_SCOPE: 'project' };
const SETTINGS = '.claude/settings.json';
const CONFIG = '.codex/config.toml';

async function machine(files = {}) {
  const box = sandbox();
  for (const [file, content] of Object.entries(files)) box.write(file, content);
  const port = await freePort();
  const init = (args, env = {}) =>
    box.runAsync('grov', ['init', '--no-import', ...args], { env: { PROXY_PORT: String(port), ...env } });
  async function hook(name, env = {}) {
    const input = JSON.stringify({ hook_event_name: name, session_id: 'one', cwd: box.dir, prompt: 'Hello' });
    return JSON.parse((await box.runAsync('hook', ['claude'], { input, env })).stdout || '{}');
  }
  return {
    box,
    port,
    url: `http://127.0.0.1:${port}`,
    init,
    hook,
    claudeEnv: () => JSON.parse(box.read(SETTINGS)).env,
  };
}

test('init --proxy routes both hosts, twice changes nothing, and disable gives back the same bytes', async () => {
  const files = {
    [SETTINGS]: '\ufeff{\r\n  "model": "opus"\r\n}\r\n',
    [CONFIG]: '# Mine\nmodel = "gpt-6-sol"\n\n[tui]\ntheme = "dark"\n',
  };
  const { box, init, url, port } = await machine({ ...files, '.codex/auth.json': { OPENAI_API_KEY: 'dummy' } });
  expect((await init(['--proxy', '--dry-run'])).stdout).toContain('would add ANTHROPIC_BASE_URL');
  expect(existsSync(box.path('.grov'))).toBe(false);

  expect((await init(['--proxy', '--extended-cache'])).stdout).toMatch(/Remote Control[\s\S]*paid request/);
  expect(JSON.parse(box.read(SETTINGS).slice(1)).env).toEqual({
    ...WIRED,
    ANTHROPIC_BASE_URL: url,
    CLAUDE_CODE_GATEWAY_HINT_HEADERS: '1',
    ENABLE_TOOL_SEARCH: 'true',
    CLAUDE_CODE_ENABLE_FINE_GRAINED_TOOL_STREAMING: '1',
  });
  expect(parse(box.read(CONFIG))).toMatchObject({
    openai_base_url: `${url}/v1`,
    mcp_servers: { grove: { required: true, env: { GROV_ROUTED: 'codex' } } },
  });
  expect(JSON.parse(box.read('.grov/config.json'))).toEqual({ 'proxy.port': port, 'proxy.extendedCache': true });

  const all = () => [SETTINGS, CONFIG, '.grov/config.json', '.grov/routes.json'].map(box.read);
  const once = all();
  await init(['--proxy'], { PROXY_PORT: '', ANTHROPIC_BASE_URL: url });
  await init([]);
  expect(all()).toEqual(once);
  box.grov('disable');
  expect([SETTINGS, CONFIG].map(box.read)).toEqual(Object.values(files));
});

test('a base URL that the user had becomes the upstream, and comes back', async () => {
  const files = {
    [SETTINGS]: '{ "env": { "ANTHROPIC_BASE_URL": "http://127.0.0.1:1/claude" } }',
    [CONFIG]:
      'model_provider = "work"\n\n[model_providers.work]\nname = "Work"\nbase_url = "http://127.0.0.1:1/v4" # ours\n',
  };
  const { box, init, url, claudeEnv } = await machine(files);
  for (const _ of [1, 2]) await init(['--proxy']);
  const upstreams = () => ['anthropic', 'openai'].map((vendor) => box.grov('config', `proxy.${vendor}`).trim());
  expect(upstreams()).toEqual(['http://127.0.0.1:1/claude', 'http://127.0.0.1:1/v4']);
  expect([claudeEnv().ANTHROPIC_BASE_URL, parse(box.read(CONFIG)).model_providers.work.base_url]).toEqual([url, url]);
  await init(['--no-proxy']);
  expect(claudeEnv()).toEqual({ ...WIRED, ANTHROPIC_BASE_URL: 'http://127.0.0.1:1/claude' });
  expect(upstreams()).toEqual(['https://api.anthropic.com', 'https://api.openai.com/v1']);
  box.grov('disable');
  expect([SETTINGS, CONFIG].map(box.read)).toEqual(Object.values(files));
});

test('a subscription is routed only on a yes, and a ChatGPT login never', async () => {
  const { box, init, url, claudeEnv } = await machine({
    '.claude/.credentials.json': {},
    '.codex/auth.json': { tokens: {} },
  });
  expect(await init(['--proxy'])).toMatchObject({ status: 1, stderr: expect.stringMatching(/unsettled[\s\S]*--yes/) });
  expect(claudeEnv()).toEqual(WIRED);
  expect((await init(['--proxy', '--yes'], { OPENAI_API_KEY: 'dummy' })).stdout).toContain('Codex is not routed');
  expect(claudeEnv()).toMatchObject({ ANTHROPIC_BASE_URL: url, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' });
  expect(box.read(CONFIG)).not.toContain(url);
});

test('a login that cannot be read is not taken for a key', async () => {
  const { box, init, url } = await machine({
    '.claude.json': '{ "oauthAccount": {}, }',
    '.codex/auth.json': '// Mine\n{ "tokens": {} }',
  });
  const { stderr } = await init(['claude', 'codex', '--proxy'], { OPENAI_API_KEY: 'dummy' });
  expect(stderr).toMatch(
    /not routed: \S+\.claude\.json is not plain JSON[\s\S]*not routed: \S+auth\.json is not plain/,
  );
  expect(box.read(SETTINGS) + box.read(CONFIG)).not.toContain(url);
});

test.each(['{ "disableAllHooks": true }', '{ /* Not plain JSON. */ }', '{ "hooks": 1 }'])(
  'a host whose hooks would not run is not routed: %s',
  async (settings) => {
    const { box, init } = await machine({ [SETTINGS]: settings });
    const { stdout, stderr } = await init(['claude', '--proxy']);
    expect(stdout + stderr).toContain('is not routed');
    expect(box.read(SETTINGS)).not.toContain('ANTHROPIC_BASE_URL');
  },
);

test('a hook starts the proxy, also while Grove is off, and it exits when the session ends', async () => {
  const provider = await startProvider();
  onTestFinished(provider.close);
  const { box, init, hook, url, port } = await machine();
  await init(['claude', '--proxy'], { ANTHROPIC_BASE_URL: provider.url });
  const listener = () => identifyPortOwner(box.env, { host: '127.0.0.1', port });
  await hook('SessionStart', { ANTHROPIC_BASE_URL: provider.url });
  expect(await listener()).toBe('none');

  const both = await Promise.all([
    hook('SessionStart', { GROV_DISABLE: '1' }),
    hook('UserPromptSubmit', { ANTHROPIC_BASE_URL: url }),
  ]);
  try {
    expect(both).toEqual([{}, {}]);
    await conversation('messages', url, { headers: { 'x-claude-code-session-id': 'one' } }).say('Hello');
    expect(provider.requests).toHaveLength(1);
  } finally {
    await hook('SessionEnd');
    await eventually(async () => (await listener()) === 'none');
  }
});

test('a proxy started on demand outlasts an idle session and a sleep, but not a session that was killed', async () => {
  const { box, proxy, clock, idle } = await rig(undefined, { onDemand: true });
  const address = { host: '127.0.0.1', port: proxy().port };
  await identifyPortOwner(box.env, address, { visit: { session: 'one', ended: false } });
  for (const [jump, minutes, listener] of [
    [0, 120, 'grove'],
    [3 * 24 * 60, 1, 'grove'],
    [-365 * 24 * 60, 600, 'none'],
  ]) {
    clock.now += jump * MINUTE;
    await idle(minutes);
    expect(await identifyPortOwner(box.env, address)).toBe(listener);
  }
});

test('another program on the port stops the prompt, learns no token, and init moves away from it', async () => {
  const { box, init, hook, url, port, claudeEnv } = await machine();
  await init(['claude', '--proxy']);
  const heard = [];
  const stranger = http.createServer((req, res) => res.end(heard[heard.push(req.url) - 1])).listen(port, '127.0.0.1');
  onTestFinished(() => void stranger.close());
  await once(stranger, 'listening');
  const blocked = { decision: 'block', reason: expect.stringMatching(/API key.*grov init --proxy/) };
  expect(await hook('UserPromptSubmit')).toEqual(blocked);
  expect((await hook('SessionStart')).systemMessage).toContain(`Port ${port}`);
  expect((await box.runAsync('grov', ['doctor'])).stdout).toContain(`holds port ${port}`);
  expect(heard.join()).not.toContain(box.read('.grov/proxy.token').trim());

  expect((await init(['claude', '--proxy'])).stdout).toContain(`Port ${port} is taken`);
  expect(claudeEnv().ANTHROPIC_BASE_URL).toBe(`http://127.0.0.1:${box.grov('config', 'proxy.port').trim()}`);
  expect(await hook('UserPromptSubmit', { ANTHROPIC_BASE_URL: url })).toEqual(blocked);
});

test('a proxy that cannot start stops the prompt, and its log says why', async () => {
  const { box, init, hook } = await machine();
  await init(['claude', '--proxy']);
  box.grov('config', 'proxy.anthropic', 'nonsense');
  expect((await hook('UserPromptSubmit')).reason).toContain('proxy.log');
  expect(box.read('.grov/proxy.log')).toContain('must be an http or https URL');
});
