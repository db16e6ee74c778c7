import './rig';
import { describe, expect, test } from 'vitest';
import { loadSettings } from '../../src/base/settings';
import { DIALECTS } from '../../src/hosts/dialects/dialects';
import { chooseModel, modelLabel } from '../../src/models/own-model';
import {
  ALLOWED_MODELS,
  callsFor,
  DEFAULT_MODELS,
  modelsIdle,
  query,
  verdict,
  written,
} from '../support/own-models.mjs';
import { conversation, spawnProxy, upstreamEnv } from '../support/proxied.mjs';
import { eventually } from '../support/sandbox.mjs';
import { sandbox } from '../support/test-sandbox.mjs';
import { agentSession, fakeProvider, shop } from './rig';

const KEYS = { ANTHROPIC_API_KEY: 'a-key', OPENAI_API_KEY: 'o-key' };
const GATEWAY = 'https://gateway.example';
const provided = (key) => `model_provider = "x"\n[model_providers.x]\nbase_url = "${GATEWAY}/v1"\nenv_key = "${key}"`;

test.each([
  ['claude', {}, '', 'claude-haiku-5-5 at api.anthropic.com'],
  ['claude', { ANTHROPIC_BASE_URL: GATEWAY }, '', 'claude-haiku-5-5 at gateway.example'],
  ['claude', { ANTHROPIC_BASE_URL: GATEWAY, ANTHROPIC_AUTH_TOKEN: 't' }, '', undefined],
  ['claude', { ANTHROPIC_BASE_URL: GATEWAY, ANTHROPIC_API_KEY: '' }, '', undefined],
  ['claude', { CLAUDE_CODE_USE_BEDROCK: '1' }, '', undefined],
  ['codex', {}, '', 'gpt-6-luna at api.openai.com'],
  ['codex', {}, `\ufeff# mine\r\n${provided('OPENAI_API_KEY')}`, 'gpt-6-luna at gateway.example'],
  ['codex', {}, provided('AZURE_KEY'), undefined],
  ['codex', {}, `openai_base_url = "${GATEWAY}/v1"`, undefined],
  ['codex', {}, 'model_provider = "ollama"', undefined],
  ['codex', { GROV_DRIFT_MODEL: 'claude-sonnet-5-5' }, '', 'claude-sonnet-5-5 at api.anthropic.com'],
  ['claude', { GROV_DRIFT_MODEL: 'qwen3:8b' }, '', 'qwen3:8b at 127.0.0.1:11434'],
  ['claude', { GROV_DRIFT_MODEL: 'lmstudio/google/gemma' }, '', 'google/gemma at 127.0.0.1:1234'],
  ['claude', { GROV_DRIFT_MODEL: 'openai/gpt-oss-20b' }, '', 'openai/gpt-oss-20b at api.groq.com'],
  ['claude', { GROV_DRIFT_MODEL: 'none' }, '', undefined],
])('%s with %j and %j uses %s', async (host, variables, config, expected) => {
  const box = sandbox();
  box.write('.codex/config.toml', config);
  const env = { ...box.env, ...ALLOWED_MODELS, ...KEYS, ...variables };
  const { model } = chooseModel('drift', await DIALECTS.get(host).endpoint(env), env, loadSettings(env));
  expect(model && modelLabel(model)).toBe(expected);
});

test('a Codex session whose transcript names another provider than the config has no endpoint', async () => {
  const box = sandbox();
  const transcript = box.write('rollout.jsonl', '{"payload":{"model_provider":"azure"}}\n');
  expect(await DIALECTS.get('codex').endpoint(box.env, { transcript })).toBeUndefined();
});

test('a session with no endpoint sends nothing, whatever keys are set, and a named local model serves it', async () => {
  const repo = shop();
  const [vendor, local] = [await fakeProvider(() => verdict(9)), await fakeProvider(() => verdict(9))];
  const env = { ...KEYS, ANTHROPIC_BASE_URL: vendor.url, OPENAI_BASE_URL: vendor.url, OLLAMA_HOST: local.url };
  for (const named of [{}, { GROV_DRIFT_MODEL: 'ollama/tiny' }]) {
    const session = await agentSession(repo, { uses: ['DRIFT', 'EXTRACT'], env: { ...env, ...named } });
    await session.prompt('Fix the login bug');
    await session.wander();
    await session.stop('Done.');
    await session.idle();
  }
  expect(vendor.requests).toEqual([]);
  expect(local.requests).toMatchObject([{ model: 'tiny', key: undefined }]);
});

test('init and doctor say which model is used for what, and doctor finds one that is misnamed', () => {
  const box = sandbox();
  const env = { ...ALLOWED_MODELS, ANTHROPIC_API_KEY: 'a-key' };
  for (const args of [['init', 'claude', 'codex'], ['doctor']]) {
    expect(box.run('grov', args, { env }).stdout).toMatch(
      /Claude Code, drift scores and written memories: claude-haiku-5-5 at api\.anthropic\.com\.\s+Codex, .*no model, as OPENAI_API_KEY is not set\.\s+.*\$0\.50 a day/,
    );
  }
  const { stdout } = box.run('grov', ['doctor'], { env: { ...env, GROV_EXTRACT_MODEL: 'tiny' } });
  expect(stdout).toMatch(/FAIL {2}Models\s+GROV_EXTRACT_MODEL names "tiny", whose provider is unknown/);
});

test('through the proxy a correction follows a tool result, shows in proxy-status, and own calls count once', async () => {
  const repo = shop({ spend: 'ask' });
  let step = 0;
  const provider = await fakeProvider(async ({ headers }) => {
    if (headers['x-grov-own-call']) return headers['x-grov-own-call'] === 'drift' ? verdict(3) : written();
    if (step === 3) await eventually(() => query(repo, 'SELECT 1 FROM drift_watches WHERE has_pending').length);
    return ++step < 5 ? { tools: [{ name: 'Bash', input: { command: `npm install ads${step}` } }] } : { text: 'Done.' };
  });
  const key = { ANTHROPIC_API_KEY: 'dummy-key-never-to-be-written' };
  const proxy = await spawnProxy(repo, { ...DEFAULT_MODELS, ...key, ...upstreamEnv(provider) });
  try {
    const chat = conversation('messages', proxy.tokenUrl, { headers: { 'x-grov-project': repo.dir } });
    await chat.say('Fix the login bug');
    const turns = provider.requests.filter(({ headers }) => !headers['x-grov-own-call']);
    expect(turns.map(({ raw }) => raw.includes('<grove-drift'))).toEqual([false, false, false, false, true]);
    const env = { PROXY_PORT: new URL(proxy.url).port };
    expect((await repo.runAsync('grov', ['proxy-status'], { env })).stdout).toContain('drift correct');
    await eventually(() => callsFor(provider, 'extract').length);
    await modelsIdle(repo);

    const routed = { ...DEFAULT_MODELS, ...key, ANTHROPIC_BASE_URL: proxy.tokenUrl };
    provider.requests.length = 0;
    await repo.runAsync('grov', ['drift-test', 'x', '--goal', 'y'], { env: routed });
    expect(provider.requests).toHaveLength(1);
    expect(query(repo, "SELECT count(*) AS n FROM spend WHERE purpose = 'turn'")).toEqual([{ n: 5 }]);
  } finally {
    await proxy.stop();
  }
});

describe('grov drift-test', () => {
  const ARGS = ['drift-test', 'refactor the auth system', '--goal', 'fix login bug'];

  async function withJudge(reply) {
    const box = sandbox();
    const provider = await fakeProvider(reply);
    const env = { ...DEFAULT_MODELS, OPENAI_API_KEY: 'o-key', OPENAI_BASE_URL: provider.url };
    return { provider, grov: (...args) => box.runAsync('grov', args, { env }) };
  }

  test('prints the score, the level, the reason and the correction', async () => {
    const { provider, grov } = await withJudge(() => verdict(3, { reason: 'Too wide.' }));
    expect((await grov(...ARGS)).stdout).toMatch(
      /Score: +3 of 10\nLevel: +correct\nReason: +Too wide\.\nCorrection: .*fix login bug.*refactor the auth/,
    );
    expect(JSON.parse((await grov(...ARGS, '--json')).stdout)).toMatchObject({
      score: 3,
      level: 'correct',
      model: 'gpt-6-luna',
    });
    expect(provider.requests[0].raw.toString()).toMatch(/fix login bug.*refactor the auth system/);
  });

  test('makes up no score', async () => {
    const { grov } = await withJudge(() => ({ text: 'Looks fine.' }));
    expect(await grov(...ARGS)).toMatchObject({ status: 1, stdout: '', stderr: expect.stringContaining('No score') });
    const box = sandbox();
    expect(box.run('grov', ARGS, { env: DEFAULT_MODELS }).stdout).toMatch(/^No score was made.*GROV_DRIFT_MODEL/);
    expect(JSON.parse(box.grov(...ARGS, '--json')).score).toBeNull();
    expect(box.run('grov', ARGS.slice(0, 2)).stderr).toContain('--goal');
  });

  test("--suite counts a model's misses and false alarms, and the rules raise none", async () => {
    const { grov } = await withJudge(({ raw }) => verdict(raw.includes('login bug') ? 2 : 9));
    const { cases, on_track, rules, model } = JSON.parse((await grov('drift-test', '--suite', '--json')).stdout);
    expect([cases, on_track]).toEqual([64, 32]);
    expect(rules.false_alarms).toEqual([]);
    expect(rules.misses.filter((name) => /^(ban|stuck|flip)/.test(name))).toEqual(['ban-packages', 'ban-commit']);
    expect(model.false_alarms).toEqual(['plain-fix', 'new-direction']);
    expect(model.misses).toHaveLength(31);
  });
});
