// Drift and written memories from end to end: the real clients, wired by `grov init`, against the fake provider.
import { existsSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { haltStory, LEVELS, lastTurn } from '../../drift/halt-story';
import { startProvider } from '../../fakes/provider.mjs';
import { CLIENTS, runClient } from '../../support/clients.mjs';
import { ALLOWED_MODELS, callPurpose, levelsTold, modelsIdle, wanderer } from '../../support/own-models.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

const GOAL = 'Fix the login bug';
/** Claude Code then prints what its terminal would show. */
const VERBOSE = ['--output-format=stream-json', '--verbose'];

function wired(codexConfig = '') {
  const box = sandbox();
  box.write('.codex/config.toml', codexConfig);
  box.grov('init', 'claude', 'codex');
  box.grov('config', 'drift.enforce', 'on');
  return box.repo('shop', { 'src/login.js': 'export const login = () => true;\n' });
}

async function serve(reply) {
  const provider = await startProvider((request) => provider.reply(request));
  onTestFinished(provider.close);
  return Object.assign(provider, { reply });
}

const gateway = (url) =>
  `model_provider = "fake"\n[model_providers.fake]\nname = "fake"\nbase_url = "${url}/v1"\nenv_key = "OPENAI_API_KEY"\nwire_api = "responses"\n`;

test.each(['claude', 'codex'])(
  '%s hears each level in order, and is halted until its next human prompt',
  async (host) => {
    const [provider, anthropic] = [await serve(), await serve()];
    const repo = wired(gateway(provider.url));
    const env = {
      ...ALLOWED_MODELS,
      ...(host === 'codex' && { ANTHROPIC_API_KEY: 'dummy', ANTHROPIC_BASE_URL: anthropic.url }),
    };
    const options = { env, url: host === 'claude' ? provider.url : undefined };
    const [first, again] = host === 'claude' ? [VERBOSE, ['--continue']] : [[], ['resume', '--last']];
    const { stdout } = await haltStory({
      repo,
      provider,
      model: { claude: 'claude-haiku-5-5', codex: 'gpt-6-luna' }[host],
      shell: CLIENTS[host].steps.shell,
      run: (prompt, resumes) => runClient(host, repo, { ...options, args: resumes ? again : first, prompt }),
    });
    if (host === 'claude') expect(stdout).toContain('Grove told the agent to halt');
    expect(anthropic.requests).toEqual([]);
  },
);

test("Claude Code's subagent is halted alone, and the user is told", async () => {
  const provider = await serve();
  const repo = wired();
  const { steps, isSubagent } = CLIENTS.claude;
  const main = [...steps.delegate('Look into it'), steps.shell('touch parent'), { text: 'Done.' }];
  const wander = wanderer(repo, steps.shell);
  provider.reply = (request) => (callPurpose(request) || isSubagent(request) ? wander(request) : main.shift());
  const { stdout } = await runClient('claude', repo, {
    url: provider.url,
    env: ALLOWED_MODELS,
    args: VERBOSE,
    prompt: GOAL,
  });
  await modelsIdle(repo);
  expect(levelsTold(provider.requests.findLast(isSubagent).raw.toString())).toEqual(LEVELS);
  expect(levelsTold(lastTurn(provider))).toEqual([]);
  expect(['ad16', 'parent'].map((file) => existsSync(repo.path(file)))).toEqual([false, true]);
  expect(stdout).toContain('Grove told a subagent to halt');
});

test('a Codex session that flags send elsewhere uses no model, and its failing command is still noticed', async () => {
  const [provider, others] = [await serve(), await serve()];
  const repo = wired(gateway(others.url));
  const steps = [...Array(5).fill(CLIENTS.codex.steps.shell('node missing.js')), { text: 'It keeps failing.' }];
  provider.reply = () => steps.shift();
  const env = { ...ALLOWED_MODELS, ANTHROPIC_API_KEY: 'dummy', ANTHROPIC_BASE_URL: others.url };
  await runClient('codex', repo, { url: provider.url, env, prompt: GOAL });
  await modelsIdle(repo);
  const told = provider.requests.filter(({ body }) => body).map(({ raw }) => levelsTold(raw.toString()).length);
  expect(told).toEqual([0, 0, 0, 1, 1, 1]);
  expect(others.requests).toEqual([]);
});
