// The limits that take megabytes to reach.
import { once } from 'node:events';
import http from 'node:http';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { messages } from '../../../src/proxy/formats/messages';
import { readReply } from '../../../src/proxy/read-reply';
import { before, listen } from '../../proxy/rig';
import { CAPPED, stated } from '../../support/limits.mjs';
import { ANTHROPIC_HEADERS, send, spawnProxy, upstreamEnv } from '../../support/proxied.mjs';
import { eventually } from '../../support/sandbox.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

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
