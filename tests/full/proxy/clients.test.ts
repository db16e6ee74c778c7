import { once } from 'node:events';
import http from 'node:http';
import { describe, expect, onTestFinished, test } from 'vitest';
import { identifyPortOwner } from '../../../src/hosts/proxy/handshake';
import { openStore } from '../../../src/session/store';
import { startProvider } from '../../fakes/provider.mjs';
import { CLIENTS, runClient, scripted } from '../../support/clients.mjs';
import { CART, HEADING, raiseTax, storedMemories } from '../../support/hooked-session.mjs';
import { damagedStores } from '../../support/kills.mjs';
import { conversation, freePort, spawnProxy, upstreamEnv } from '../../support/proxied.mjs';
import { eventually } from '../../support/sandbox.mjs';
import { canMount, smallDisk } from '../../support/small-disk.mjs';
import { hasTerminal, openTerminal, sandboxProcesses, skipOnboarding } from '../../support/terminal.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

const TASK = 'Raise the tax to 0.2';
const RELATED = 'Why is the tax in the cart 0.2?';

async function listen(handler, port = 0) {
  const server = http.createServer(handler).listen(port, '127.0.0.1');
  onTestFinished(() => void server.close().closeAllConnections());
  await once(server, 'listening');
  return `http://127.0.0.1:${server.address().port}`;
}

describe.each(['claude', 'codex'])('%s', (name) => {
  const resume = name === 'claude' ? ['--continue'] : ['resume', '--last'];

  async function shop() {
    const repo = sandbox().repo('shop', { 'src/cart.js': CART });
    const { read, edit, delegate } = CLIENTS[name].steps;
    const cart = repo.path('src/cart.js');
    const provider = await startProvider(
      scripted(name, [
        { thinking: 'Look first.', ...read(cart) },
        { thinking: 'Now edit.', ...edit(cart, 'export const tax = 0.1;', 'export const tax = 0.2;') },
        ...delegate('Check the tax.'),
        { text: 'Raised the tax to 0.2 because the rate changed in January.' },
        { thinking: 'Check.', ...read(cart) },
        { text: 'The rate changed.' },
      ]),
    );
    onTestFinished(provider.close);
    async function finishes(options) {
      expect(await runClient(name, repo, { prompt: TASK, ...options })).toMatchObject({ status: 0 });
      expect(repo.read('src/cart.js')).toContain('tax = 0.2');
      expect(provider.requests.flatMap(({ rejection }) => rejection ?? [])).toEqual([]);
    }
    async function route() {
      const port = await freePort();
      const env = { ...upstreamEnv(provider), PROXY_PORT: String(port), OPENAI_API_KEY: 'dummy' };
      if (name === 'codex') repo.write('../.codex/auth.json', { OPENAI_API_KEY: 'dummy' });
      expect((await repo.runAsync('grov', ['init', name, '--proxy', '--no-import'], { env })).status).toBe(0);
      return port;
    }
    async function run() {
      const proxy = await spawnProxy(repo, upstreamEnv(provider));
      onTestFinished(() => proxy.stop());
      return proxy;
    }
    return { repo, provider, finishes, route, run };
  }

  test('finishes a task through a proxy that was down, which meters it and then exits', async () => {
    const { repo, provider, finishes, route } = await shop();
    const port = await route();
    await finishes({});
    await eventually(async () => (await identifyPortOwner(repo.env, { host: '127.0.0.1', port })) === 'none');

    const billed = provider.requests.flatMap(({ usage }) => usage ?? []);
    const [stats] = JSON.parse(repo.grov('stats', '--json'));
    expect(stats).toMatchObject({ project: 'shop', requests: billed.length });
    expect(stats.tokens.cache_read).toBe(billed.reduce((sum, { cacheRead }) => sum + cacheRead, 0));
    expect(Object.values(stats.misses)).toEqual([0, 0, 0, 0, 0]);
    expect(storedMemories(repo)).toMatchObject([{ task: TASK, host: name }]);
  });

  test('the provider receives the bytes and headers that it sent', async () => {
    const { provider, finishes, run } = await shop();
    const proxy = await run();
    const sent = [];
    const message = ({ url, headers: { host, connection, ...headers } }, raw) =>
      JSON.stringify([url, headers, raw.toString('hex')]);
    const url = await listen(async (req, res) => {
      const raw = Buffer.concat(await req.toArray());
      sent.push(message(req, raw));
      const options = { method: req.method, headers: req.headers };
      http
        .request(proxy.url + req.url, options, (answer) =>
          answer.pipe(res.writeHead(answer.statusCode, answer.headers)),
        )
        .end(raw);
    });
    await finishes({ url });
    expect(provider.requests.map((request) => message(request, request.raw)).sort()).toEqual(sent.sort());
  });

  test('with no hooks, it is captured and briefed through the proxy, and keeps its cache on resume', async () => {
    const { repo, provider, finishes, run } = await shop();
    const { tokenUrl: url } = await run();
    await finishes({ url });
    await eventually(() => storedMemories(repo).length > 0);
    expect(storedMemories(repo)).toMatchObject([
      { task: TASK, host: 'proxy', freshness: 'current', files_touched: ['src/cart.js'] },
    ]);

    const before = provider.requests.length;
    await finishes({ url, prompt: RELATED });
    await finishes({ url, prompt: 'Thanks', args: resume });
    const later = provider.requests.slice(before);
    expect(later.map(({ raw }) => raw.toString().split(HEADING).length - 1)).toEqual([1, 1, 1]);
    expect(Object.values(JSON.parse(repo.grov('stats', '--json'))[0].misses)).toEqual([0, 0, 0, 0, 0]);
  });

  test('sends nothing to another program that holds the port', async () => {
    const { repo, route } = await shop();
    const heard = [];
    await listen((req, res) => res.writeHead(400).end(String(heard.push(req))), await route());
    const { stdout, stderr } = await runClient(name, repo, { prompt: TASK });
    expect(new Set(heard.map(({ url }) => url.split('?')[0]))).toEqual(new Set(['/.grov/hello']));
    expect(stdout + stderr).toContain('is held by a program');
  });
});

test.runIf(hasTerminal)("a subscription's token does not reach another program when Claude Code opens", async () => {
  const box = sandbox();
  const repo = box.repo('shop');
  skipOnboarding(box, repo);
  // Claude Code is quiet by this variable in all other tests. Here only the route may set it.
  const env = {
    ANTHROPIC_API_KEY: '',
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '',
    CLAUDE_CODE_OAUTH_TOKEN: 'sk-ant-oat01-dummy',
  };
  const port = await freePort();
  await repo.runAsync('grov', ['init', 'claude', '--proxy', '--yes', '--no-import'], {
    env: { ...env, PROXY_PORT: String(port) },
  });
  const heard = [];
  await listen((req, res) => res.writeHead(400).end(String(heard.push(req))), port);
  const terminal = await openTerminal('claude', repo, undefined, env);
  onTestFinished(async () => {
    terminal.close();
    await eventually(() => sandboxProcesses(box).length === 0);
  });
  await terminal.enter(TASK);
  await terminal.shows('blocked');
  expect(new Set(heard.map(({ url }) => url.split('?')[0]))).toEqual(new Set(['/.grov/hello']));
});

describe.runIf(canMount)('on a full disk', () => {
  test('a hook still starts the proxy, and the traffic flows', async () => {
    const box = sandbox();
    const disk = smallDisk(box);
    const provider = await startProvider();
    onTestFinished(provider.close);
    const port = await freePort();
    const env = { ...upstreamEnv(provider), PROXY_PORT: String(port) };
    await box.runAsync('grov', ['init', 'claude', '--proxy', '--no-import'], { env });
    disk.fill();
    const hook = (name) => {
      const input = JSON.stringify({ hook_event_name: name, session_id: 'one', cwd: box.dir, prompt: TASK });
      return box.runAsync('hook', ['claude'], { input });
    };
    try {
      expect((await hook('UserPromptSubmit')).stdout).not.toContain('block');
      const headers = { 'x-claude-code-session-id': 'one' };
      const chat = conversation('messages', `http://127.0.0.1:${port}`, { headers });
      for (const prompt of [TASK, 'Thanks']) await chat.say(prompt);
      expect(provider.requests).toHaveLength(2);
    } finally {
      await hook('SessionEnd');
      await eventually(async () => (await identifyPortOwner(box.env, { host: '127.0.0.1', port })) === 'none');
    }
  });

  test('a briefing is still replayed, none is given that cannot be recorded, and metering resumes', async () => {
    const box = sandbox();
    const disk = smallDisk(box);
    const repo = box.repo('shop', { 'src/cart.js': CART });
    raiseTax(repo);
    const provider = await startProvider(() => ({ thinking: 'Hm.', text: 'January.' }));
    onTestFinished(provider.close);
    const proxy = await spawnProxy(repo, upstreamEnv(provider));
    onTestFinished(() => proxy.stop());
    const [early, late] = [1, 2].map(() =>
      conversation('messages', proxy.tokenUrl, { headers: { 'x-grov-project': repo.dir } }),
    );
    const briefings = async (chat, prompt) => {
      await chat.say(prompt);
      return provider.requests.at(-1).raw.toString().split(HEADING).length - 1;
    };
    const metered = () => JSON.parse(repo.grov('stats', '--json'))[0]?.requests;

    expect(await briefings(early, RELATED)).toBe(1);
    await eventually(metered);
    // A log with room to spare would take writes for a while yet.
    const store = openStore(repo.env);
    await eventually(() => store.value('PRAGMA wal_checkpoint(TRUNCATE)') === 0);
    store.close();
    disk.fill();
    expect([await briefings(early, 'Thanks'), await briefings(early, 'Go on')]).toEqual([1, 1]);
    expect(await briefings(late, `${RELATED} Explain.`)).toBe(0);
    await eventually(() => /traffic goes on.*full/.test(proxy.log()));

    disk.free();
    const before = metered();
    expect([await briefings(early, 'Thanks'), await briefings(late, 'Thanks')]).toEqual([1, 0]);
    await eventually(() => metered() >= before + 2);
    expect(damagedStores(box)).toEqual([]);
  });
});
