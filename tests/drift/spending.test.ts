import { expect, test } from 'vitest';
import { WITH_BACKGROUND } from '../support/background-spawn.mjs';
import { groAt } from '../support/gro.mjs';
import { hookedSession } from '../support/hooked-session.mjs';
import { callPurpose, callsFor, DEFAULT_MODELS, modelsIdle, query, verdict, written } from '../support/own-models.mjs';
import { conversation, spawnProxy, upstreamEnv } from '../support/proxied.mjs';
import { eventually } from '../support/sandbox.mjs';
import { agentSession, fakeProvider, shop } from './rig';

const answer = (request) => ({ drift: verdict(9), extract: written() })[callPurpose(request)] ?? { text: 'Done.' };
const unanswered = (settings) => shop({ spend: undefined, ...settings });
const modelJobs = (repo) => query(repo, "SELECT kind FROM jobs WHERE queue != ''");
const NOTICE = /not spending your anthropic API key.*\$0\.50 a day.*`grov config spend on`/;

function startNotice(repo, env) {
  const input = JSON.stringify({ session_id: crypto.randomUUID(), cwd: repo.dir, hook_event_name: 'SessionStart' });
  const { stdout } = repo.run('hook', ['claude'], { input, env: { ...DEFAULT_MODELS, ...env } });
  return stdout ? JSON.parse(stdout).systemMessage : undefined;
}

test('a key that appears after `grov init` is spent only once the user says yes', async () => {
  const repo = unanswered();
  const provider = await fakeProvider(answer);
  repo.run('grov', ['init', 'claude'], { env: DEFAULT_MODELS });
  const env = { ...DEFAULT_MODELS, ...WITH_BACKGROUND, ANTHROPIC_API_KEY: 'dummy', ANTHROPIC_BASE_URL: provider.url };
  const session = await agentSession(repo, { provider, uses: ['DRIFT', 'EXTRACT'] });
  await session.prompt('Fix the login bug');
  await session.wander();
  await session.stop('Done.');
  await session.idle();
  expect([session.memories().length, modelJobs(repo), provider.requests]).toEqual([1, [], []]);
  expect(repo.run('grov', ['doctor'], { env }).stdout).toMatch(/not allowed Grove to spend.*`grov config spend on`/s);

  repo.grov('config', 'spend', 'yes');
  const next = hookedSession(repo, { env });
  next.hook('SessionStart', { source: 'startup' });
  next.prompt('Raise the tax rate to 20%');
  next.edit('src/cart.js', '0.1', '0.2');
  next.stop('Raised.');
  await eventually(() => callsFor(provider, 'extract').length);
  await modelsIdle(repo);
});

test('a key with no answer on record gets one notice, and one more if the first went to an unattended run', () => {
  const repo = unanswered();
  const key = { ANTHROPIC_API_KEY: 'dummy' };
  const unattended = { ...key, CLAUDE_CODE_ENTRYPOINT: 'sdk-cli' };
  const attended = { ...key, CLAUDE_CODE_ENTRYPOINT: 'cli' };
  const notice = expect.stringMatching(NOTICE);
  const told = [{}, unattended, unattended, attended, attended, unattended].map((env) => startNotice(repo, env));
  expect(told).toEqual([undefined, notice, undefined, notice, undefined, undefined]);
});

test.each([
  ['a no', { spend: false }, {}],
  ['a yes', {}, { GROV_SPEND: 'on' }],
  ['a cap of nothing', { dailyCap: 0 }, {}],
  ['both models turned off', {}, { GROV_DRIFT_MODEL: 'none', GROV_EXTRACT_MODEL: 'none' }],
  ['memory and drift turned off', { memory: false, drift: false }, {}],
  ['a subscription token', {}, { ANTHROPIC_API_KEY: 'sk-ant-oat01-dummy' }],
])('there is no notice with %s', (_, settings, env) => {
  expect(startNotice(unanswered(settings), { ANTHROPIC_API_KEY: 'dummy', ...env })).toBeUndefined();
});

test('naming the model for one job is no yes to the other', async () => {
  const repo = unanswered();
  const provider = await fakeProvider(answer);
  const env = { GROV_EXTRACT_MODEL: 'claude-haiku-5-5', ANTHROPIC_BASE_URL: provider.url };
  const session = await agentSession(repo, { provider, env });
  await session.prompt('Fix the login bug');
  await session.wander();
  await session.stop('Done.');
  await session.idle();
  expect(provider.requests.map(callPurpose)).toEqual(['extract']);
});

test("gro spends its key on the user's turns alone, and says so once", async () => {
  const repo = unanswered();
  const provider = await fakeProvider(answer);
  const run = () => groAt(repo, provider.url).run(['-m', 'claude-sonnet-5-5', 'Say hello'], { env: DEFAULT_MODELS });
  expect((await run()).stderr).toMatch(NOTICE);
  expect((await run()).stderr).not.toContain('spend');
  expect([modelJobs(repo), provider.requests.map(callPurpose)]).toEqual([[], [undefined, undefined]]);
});

test.each([
  ['that a hook started', {}, ['--on-demand']],
  ['started by hand after a no', { spend: 'off' }, []],
])('a proxy %s spends nothing', async (_, settings, args) => {
  const repo = unanswered(settings);
  let step = 0;
  const provider = await fakeProvider((request) =>
    ++step < 5 ? { tools: [{ name: 'Bash', input: { command: `npm install ads${step}` } }] } : answer(request),
  );
  const proxy = await spawnProxy(
    repo,
    { ...DEFAULT_MODELS, ANTHROPIC_API_KEY: 'dummy-key-never-to-be-written', ...upstreamEnv(provider) },
    args,
  );
  try {
    await conversation('messages', proxy.tokenUrl, { headers: { 'x-grov-project': repo.dir } }).say(
      'Fix the login bug',
    );
    await eventually(() => query(repo, 'SELECT 1 FROM memories').length);
    await modelsIdle(repo);
    expect(provider.requests.filter(callPurpose)).toEqual([]);
  } finally {
    await proxy.stop();
  }
});
