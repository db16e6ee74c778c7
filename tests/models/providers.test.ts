import { expect, onTestFinished, test } from 'vitest';
import { rig } from '../runtime/rig';
import { call, promptSize } from '../support/gro.mjs';
import { query } from '../support/own-models.mjs';
import { spawnProxy, upstreamEnv } from '../support/proxied.mjs';

const MODELS = [
  ['claude-opus-5-5', 'anthropic', '/v1/messages'],
  ['gpt-6-astra', 'openai', '/v1/responses'],
  ['gemini-3.8-flash', 'google', '/v1beta/models/gemini-3.8-flash:streamGenerateContent?alt=sse'],
  ['grok-4.3', 'xai', '/v1/chat/completions'],
  ['openai/gpt-oss-20b', 'groq', '/openai/v1/chat/completions'],
  ['qwen3:8b', 'local', '/v1/chat/completions'],
];

const twoSteps = () => [
  {
    thinking: 'Both at once.',
    text: 'Looking.',
    tools: [...call('read', { path: 'a.txt' }).tools, ...call('page').tools],
  },
  { thinking: 'Again.', ...call('read', { path: 'a.txt' }) },
  { thinking: 'Found it.', text: 'It says alpha.' },
];

test.each(MODELS)('%s streams tool calls in its own format, with its own key', async (model, provider, url) => {
  const { agent, script, turns, events, lastText } = await rig();
  script(...twoSteps());
  const gro = await agent({ model });
  expect(await gro.prompt('What is in a.txt?')).toEqual({ text: 'It says alpha.', stop: 'done', turns: 3 });
  for (const request of turns()) expect(request).toMatchObject({ model, url, key: `dummy-key-for-${provider}` });
  expect(lastText()).toContain('1\\talpha');
  expect(events.filter(({ type }) => type === 'text').length).toBeGreaterThan(2);
  const signature = { anthropic: '"signature"', openai: '"encrypted_content":', google: '"thoughtSignature"' }[
    provider
  ];
  if (signature) expect(lastText().split(signature)).toHaveLength(3);
  expect(lastText()).not.toContain('skip_thought_signature');
  const output = turns().reduce((sum, { usage }) => sum + usage.output, 0);
  expect(gro.spend()).toMatchObject({ calls: 3, unpriced: 0, output });
  expect(gro.spend().cacheRead).toBeGreaterThan(0);
});

test('a session goes from each wire format to each other one, and through every provider', async () => {
  const { agent, script, last, lastText } = await rig();
  const gro = await agent();
  const pairs = [...'0102031213230450'].map((at) => MODELS[at]);
  for (const [model, provider] of pairs) {
    await gro.setModel({ model });
    script(...twoSteps());
    expect((await gro.prompt(`Now ${model}`)).stop).toBe('done');
    expect(last()).toMatchObject({ model, key: `dummy-key-for-${provider}` });
  }
  expect(lastText()).toContain('Now claude-opus-5-5');
});

test('call ids that a local server repeats or misspells do not break a later provider', async () => {
  const { agent, script } = await rig();
  const gro = await agent({ model: 'qwen3:8b' });
  const odd = (id) => ({ tools: [{ name: 'page', input: {}, id }] });
  script(odd('call_0'), odd('call_0'), odd('functions.page:1'));
  await gro.prompt('Go');
  await gro.setModel({ model: 'claude-opus-5-5' });
  expect((await gro.prompt('And you?')).stop).toBe('done');
});

test('a retry waits as long as it is told, and a reply that broke off is billed and replaced', async () => {
  const { agent, script, events, turns } = await rig();
  const gro = await agent();
  script({ status: 429, headers: { 'retry-after': '0.3' } }, { text: 'Half', cut: 'event' }, { text: 'Whole.' });
  expect((await gro.prompt('Go')).text).toBe('Whole.');
  expect(events.filter(({ type }) => type === 'retry')).toMatchObject([{ waitMs: 300 }, { reason: /Overloaded/ }]);
  expect(turns()[1].at - turns()[0].at).toBeGreaterThanOrEqual(295);
  expect(gro.spend().calls).toBe(2);
});

test.each(MODELS)('a stream from %s that is cut is never taken for an answer', async (model) => {
  const { agent, script } = await rig();
  script({ text: 'Half', cut: 'socket' }, { text: 'Whole.' });
  expect((await (await agent({ model })).prompt('Go')).text).toBe('Whole.');
});

test.each([
  [
    'claude-sonnet-4-5',
    { status: 404, message: 'model: claude-sonnet-4-5' },
    /has no model "claude-sonnet-4-5"; it may be retired/,
  ],
  ['gpt-6-luna', { status: 429, error: 'insufficient_quota', message: 'Pay up' }, /openai quota is spent: Pay up/],
  ['claude-opus-5-5', { status: 400, message: 'Your credit balance is too low' }, /anthropic quota is spent/],
  ['claude-opus-5-5', { status: 429, headers: { 'retry-after': '7200' } }, /wait of 120 minutes/],
  ['grok-4.3', { status: 401, message: 'Bad key dummy-key-for-xai' }, /xai refused the key: Bad key \[key\]/],
])('%s and %o give one line and no retry', async (model, answer, line) => {
  const { gro, script, turns } = await rig();
  script(answer);
  const { status, stdout, stderr } = await gro(['-m', model, 'hi']);
  expect([status, stdout, stderr.split('\n').length, turns().length]).toEqual([1, '', 2, 1]);
  expect(stderr).toMatch(line);
});

test('a missing key or a subscription token is named before anything is sent or saved', async () => {
  const { gro, turns } = await rig();
  expect(await gro(['hi'], { env: { ANTHROPIC_API_KEY: '' } })).toEqual({
    status: 1,
    stdout: '',
    stderr: 'gro: No key for anthropic. Set ANTHROPIC_API_KEY, or run `gro --set-key anthropic`.\n',
  });
  expect((await gro(['hi'], { env: { ANTHROPIC_API_KEY: 'sk-ant-oat01-x' } })).stderr).toMatch(/subscription token/);
  expect((await gro(['--list', '--json'])).stdout).toBe('[]\n');
  expect(turns()).toEqual([]);
});

test('thinking that the provider no longer accepts is stripped, once', async () => {
  const { agent, script, lastText } = await rig();
  const gro = await agent();
  const refusal = { status: 400, message: 'Invalid `signature` in `thinking` block' };
  script({ thinking: 'Hm.', text: 'One.' }, refusal, { text: 'Two.' }, refusal, refusal);
  await gro.prompt('Go');
  expect((await gro.prompt('Again')).text).toBe('Two.');
  expect(lastText()).not.toContain('Hm.');
  await expect(gro.prompt('Once more')).rejects.toThrow(/signature/);
});

test('arguments that are not JSON go back to the model, and a reply that is cut short or declined says so', async () => {
  const { agent, script, lastText } = await rig();
  const gro = await agent({ model: 'qwen3:8b' });
  script(call('write', '{"path": "a.txt", "content": "cut of'), { text: 'Half', stop: 'length' });
  expect(await gro.prompt('Go')).toMatchObject({ text: 'Half', stop: 'length' });
  expect(lastText()).toContain('not a JSON object');
  await gro.setModel({ model: 'claude-opus-5-5' });
  script({ thinking: 'No.', stop: 'refusal' });
  expect((await gro.prompt('Again')).stop).toBe('refused');
  expect((await gro.prompt('Something else')).stop).toBe('done');
});

test('a switch that fails leaves the session on its model', async () => {
  const { agent, box, last } = await rig();
  box.write('.grov/models.json', { 'tiny:1b': { window: 1000 } });
  const gro = await agent();
  await expect(gro.setModel({ model: 'tiny:1b' })).rejects.toThrow(/too small/);
  await gro.prompt('Go');
  expect([last().model, gro.status().budget]).toEqual(['claude-sonnet-5-5', 200_000]);
});

test('xAI is told which conversation a request belongs to', async () => {
  const { agent, last } = await rig();
  const gro = await agent({ model: 'grok-4.3' });
  await gro.prompt('Go');
  expect(last().headers['x-grok-conv-id']).toBe(gro.status().session);
});

test('a rate limit that the longest reply alone would pass is learned from its refusal', async () => {
  const refusal = (tokens) => ({
    status: 413,
    message: `Request too large for model \`m\` on tokens per minute (TPM): Limit ${tokens}, Requested 32979`,
  });
  const { agent, script, last } = await rig();
  const gro = await agent({ model: 'openai/gpt-oss-20b' });
  script(refusal(8000));
  expect((await gro.prompt('Go')).text).toBe('Done.');
  expect(promptSize(last()) + last().body.max_tokens).toBeLessThan(8000);
  script(refusal(500));
  await expect(gro.prompt('Again')).rejects.toThrow(/Limit 500/);
});

test.each(MODELS)('half a surrogate pair never reaches %s, and the rest of the text does', async (model) => {
  const { agent, lastText } = await rig();
  await (await agent({ model })).prompt('a\ud83d b\\ud83d c\\\udc00 😀 \0');
  expect(lastText()).toContain(JSON.stringify('a\ufffd b\\ud83d c\\\ufffd 😀 \0'));
});

test("a listener's error ends the turn, and is not paid for with another call", async () => {
  const { agent, turns } = await rig();
  const onEvent = ({ type }) => {
    if (type === 'text') throw new Error('My own bug');
  };
  await expect((await agent({ onEvent })).prompt('Go')).rejects.toThrow(/^My own bug$/);
  expect(turns()).toHaveLength(1);
});

test('a model without a price has an unknown cost', async () => {
  const { gro } = await rig();
  const { stdout } = await gro(['-i', '-m', 'claude-opus-9'], { input: 'hi\n/cost\n' });
  expect(stdout).toMatch(/^Done\.\nAn unknown cost for 1 call/);
});

test("behind Grove's proxy, a call is in the ledger once", async () => {
  const { gro, repo, provider, turns } = await rig();
  const proxy = await spawnProxy(repo, upstreamEnv(provider));
  onTestFinished(() => proxy.stop());
  expect((await gro(['hi'], { env: { ANTHROPIC_BASE_URL: proxy.tokenUrl } })).stdout).toBe('Done.\n');
  await proxy.stop();
  expect([turns().length, query(repo, 'SELECT host FROM spend')]).toEqual([1, [{ host: 'gro' }]]);
});

test('an address that gives a web page is named as such', async () => {
  const { agent, script } = await rig();
  const stop = new AbortController();
  const onEvent = ({ reason }) => reason && stop.abort(reason);
  script({ text: '', headers: { 'content-type': 'text/html; charset=utf-8' } });
  await (await agent({ onEvent })).prompt('Go', { signal: stop.signal });
  expect(stop.signal.reason).toMatch(/^Cannot reach anthropic at .*a web page.*Check the address/);
});
