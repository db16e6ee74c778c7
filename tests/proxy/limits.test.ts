import { once } from 'node:events';
import http from 'node:http';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { amendGoal, NO_GOAL } from '../../src/drift/goal';
import { questionFor } from '../../src/drift/judge';
import { newWatch, observe, unjudged } from '../../src/drift/watch';
import { inputTokens } from '../../src/models/ask';
import { messages } from '../../src/proxy/formats/messages';
import { readReply } from '../../src/proxy/read-reply';
import { HEADING, raiseTax } from '../support/hooked-session.mjs';
import { CAPPED, stated } from '../support/limits.mjs';
import { ANTHROPIC_HEADERS, conversation, send, spawnProxy, upstreamEnv } from '../support/proxied.mjs';
import { eventually } from '../support/sandbox.mjs';
import { sandbox } from '../support/test-sandbox.mjs';
import { before, listen, rig } from './rig';

/** The built proxy with a capped heap, before a server that refuses each request with its size. */
async function capped() {
  const server = http.createServer({ maxHeaderSize: 2 ** 20 }, (req, res) => {
    let size = 0;
    req.on('data', (chunk) => {
      size += chunk.length;
    });
    req.on('end', () => res.writeHead(400).end(String(size)));
  });
  const proxy = await spawnProxy(sandbox(), {
    ...CAPPED.env,
    ...upstreamEnv({ url: `http://127.0.0.1:${await listen(server)}` }),
  });
  onTestFinished(() => proxy.stop());
  return proxy;
}

test('a request through the proxy: a byte more is refused before it is sent, or as soon as it comes', async () => {
  const [bytes, headerBytes] = stated('A request through the proxy');
  const { url, tokenUrl } = await capped();
  const body = Buffer.alloc(bytes + 1, ' ');
  expect((await send(`${tokenUrl}/v1/messages`, { body: body.subarray(1) })).text).toBe(String(bytes));
  const announced = http.request(`${url}/v1/messages`, { method: 'POST', headers: { 'content-length': body.length } });
  announced.on('error', () => {}).flushHeaders();
  expect((await once(announced, 'response'))[0].statusCode).toBe(413);
  for (const [target, own] of [
    [`${url}/v1/messages`],
    [`${tokenUrl}/v1/messages`],
    [`${url}/v1/files`],
    [`${url}/v1/messages`, { 'x-grov-own-call': 'drift' }],
  ]) {
    const headers = { 'transfer-encoding': 'chunked', connection: 'keep-alive', ...own };
    expect((await send(target, { headers, body })).status).toBe(413);
  }

  const withHeader = async (length) =>
    (await send(`${url}/v1/files`, { headers: { 'x-long': 'x'.repeat(length) } })).status;
  expect([await withHeader(headerBytes - 200), await withHeader(headerBytes)]).toEqual([400, 431]);
});

test('a conversation that the proxy reads', async () => {
  const [items] = stated('A conversation that the proxy reads');
  const { tokenUrl, log } = await capped();
  for (const [count, outcome] of [
    [items, 'states no working directory'],
    [items + 1, 'over 100000 items'],
    [20_000_000, 'over 100000 items'],
  ]) {
    const body = `{"messages":[0${',0'.repeat(count - 1)}]}`;
    expect((await send(`${tokenUrl}/v1/messages`, { body })).text).toBe(String(body.length));
    await eventually(() => log().trim().split('\n').at(-1).includes(outcome));
  }
});

test('a reply that the proxy reads', () => {
  const [bytes] = stated('A reply that the proxy reads');
  const headers = { 'content-type': 'application/json', 'content-encoding': 'gzip' };
  const ofSize = (size) => gzipSync('{"type":"message","usage":{"input_tokens":1}}'.padEnd(size), { level: 1 });
  expect(readReply(messages, headers, ofSize(bytes)).usage.input).toBe(1);
  expect(() => readReply(messages, headers, ofSize(bytes + 1))).toThrow(RangeError);

  // Each block of this frame is one byte, repeated 128 KiB times.
  const blocks = Array.from({ length: 2 ** 16 }, () => [0x02, 0x00, 0x10, 0x20]).flat();
  const bomb = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x00, 0x38, ...blocks]);
  expect(() => readReply(messages, { 'content-encoding': 'zstd' }, bomb)).toThrow('too large');
});

test('a prompt through the proxy', async () => {
  const [characters] = stated('A prompt through the proxy');
  const { tokenUrl, headers, repo, last } = await rig();
  raiseTax(repo);
  const question = 'Why is the tax in the cart 0.2?';
  for (const [padding, isBriefed] of [
    [characters - question.length, true],
    [characters, false],
  ]) {
    await conversation('messages', tokenUrl, { headers }).say(' '.repeat(padding) + question);
    expect(last().raw.includes(question)).toBe(true);
    expect(last().raw.includes(HEADING)).toBe(isBriefed);
  }
});

test('requests held for renewal', async () => {
  const [bytes] = stated('Requests held for renewal');
  const usage = { input_tokens: 1, cache_read_input_tokens: 5000 };
  const heard = [];
  const { url, idle, repo } = await before((req, res) => {
    heard.push(req.headers['x-grov-session']);
    req
      .resume()
      .on('end', () =>
        res.setHeader('content-type', 'application/json').end(JSON.stringify({ type: 'message', usage })),
      );
  });
  repo.grov('config', 'proxy.extendedCache', 'on');
  const body = '{"model":"claude-opus-5-5","messages":[{"content":"Hi"}]}';
  for (const [session, size] of [
    ['first', 100],
    ['second', bytes - 100],
    ['third', 100],
  ]) {
    await send(`${url()}/v1/messages`, {
      headers: { ...ANTHROPIC_HEADERS, 'x-grov-session': session },
      body: body.padEnd(size),
    });
  }
  await eventually(() => JSON.parse(repo.grov('stats', '--json'))[0]?.requests === 3);
  await idle(4);
  expect(heard.slice(3).sort()).toEqual(['second', 'third']);
});

const goalAfter = (...prompts) =>
  prompts.reduce((goal, text, at) => amendGoal(goal, { text, kind: 'task', at }), NO_GOAL);

test('a drift check', async () => {
  const [tokens, prompts, actions] = stated('A drift check');
  const asked = (count) => Array.from({ length: count }, (_, at) => `Task ${at}`);
  expect(goalAfter(...asked(prompts)).requests.map(({ text }) => text)).toEqual(asked(prompts));
  expect(goalAfter(...asked(prompts + 1)).requests.map(({ text }) => text)).toEqual(asked(prompts + 1).toSpliced(1, 1));

  const goal = goalAfter(...asked(50).map((text) => `${text} ${'"漢字" '.repeat(1000)}`));
  const watch = newWatch();
  for (let step = 0; step < 500; step++)
    observe(watch, goal, [{ kind: 'run', subject: `${step} ${'漢'.repeat(235)}` }]);
  expect(unjudged(watch)).toEqual({ from: 500 - actions, to: 500 });
  expect(inputTokens(await questionFor(goal, watch, unjudged(watch)))).toBeLessThan(tokens);
});

test('paths not to touch', () => {
  const [most] = stated('Paths not to touch');
  const paths = Array.from({ length: most + 1 }, (_, at) => `src/part${at}.js`);
  const bansOf = (list) => goalAfter(list.map((path) => `Don't touch ${path}`).join('\n')).bans.map(({ path }) => path);
  expect(bansOf(paths.slice(1))).toEqual(paths.slice(1));
  expect(bansOf(paths)).toEqual(paths.slice(1));
});
