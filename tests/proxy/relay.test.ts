import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import http from 'node:http';
import https from 'node:https';
import { connect } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { brotliCompressSync, gzipSync } from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { ANTHROPIC_HEADERS, conversation, freePort, send, spawnProxy, upstreamEnv } from '../support/proxied.mjs';
import { eventually } from '../support/sandbox.mjs';
import { sandbox } from '../support/test-sandbox.mjs';
import { before, listen, rig } from './rig';

const MB = 1024 * 1024;
const HELLO = JSON.stringify({
  model: 'claude-opus-5-5',
  max_tokens: 9,
  stream: true,
  messages: [{ role: 'user', content: 'Hi' }],
});

const open = async (url, body = HELLO) => {
  const request = http.request(url, { method: 'POST', headers: ANTHROPIC_HEADERS }).on('error', () => {});
  const [response] = await once(request.end(body), 'response');
  return { request, response };
};

test.each(['url', 'tokenUrl'])('every path, query, header and byte passes both ways on the %s', async (base) => {
  let seen;
  const proxy = await before(async (req, res) => {
    seen = { method: req.method, url: req.url, headers: req.rawHeaders, body: Buffer.concat(await req.toArray()) };
    res.writeHead(429, ['Retry-After', '7', 'Set-Cookie', 'a=1', 'Set-Cookie', 'b=2', 'X-New', 'yes']).end(seen.body);
  });
  const bodies = [
    ` { "messages" : [ {"role":"user","content":"(0, 1] \\u00e9"} ], "n": 1.0e0 }`,
    '{"messages":[{',
    gzipSync(HELLO),
    '',
  ];
  for (const path of ['/v1/messages?beta=true&x=%2F', '/v1/messages/count_tokens', '/v1/new/../thing?']) {
    for (const body of bodies) {
      const { hostname, port, pathname } = new URL(proxy[base]());
      const headers = { ...ANTHROPIC_HEADERS, ...proxy.headers, 'X-Unknown': ['one', 'two'] };
      const request = http.request({
        hostname,
        port,
        path: pathname.replace(/\/$/, '') + path,
        method: 'POST',
        headers,
      });
      const [response] = await once(request.end(body), 'response');
      expect(Buffer.concat(await response.toArray())).toEqual(Buffer.from(body));
      expect(response.statusCode).toBe(429);
      expect(response.headers).toMatchObject({ 'retry-after': '7', 'set-cookie': ['a=1', 'b=2'], 'x-new': 'yes' });
      expect(seen).toMatchObject({ method: 'POST', url: `/a${path}` });
      expect(seen.headers.join()).toContain('X-Unknown,one,X-Unknown,two');
    }
  }
});

test('a key goes only to its own vendor, also on a path that both have', async () => {
  const { url } = await before((req, res) => res.end(req.url));
  const get = async (path, headers) => (await send(url() + path, { method: 'GET', headers })).text;
  expect(await get('/v1/models', ANTHROPIC_HEADERS)).toBe('/a/v1/models');
  expect(await get('/v1/models', { authorization: 'Bearer sk-ant-oat01-x' })).toBe('/a/v1/models');
  expect(await get('/v1/models', { authorization: 'Bearer sk-proj-x' })).toBe('/o/v1/models');
  expect(await get('/chat/completions', {})).toBe('/o/v1/chat/completions');
  expect((await send(`${url()}/api/hello`, { method: 'HEAD' })).status).toBe(200);
});

test.each(['url', 'tokenUrl'])('headers and each chunk go out before the next exists, on the %s', async (base) => {
  let upstream;
  const proxy = await before((_, res) => {
    upstream = res;
    res.writeHead(200, { 'content-type': 'text/event-stream' }).flushHeaders();
  });
  const { response } = await open(`${proxy[base]()}/v1/messages`);
  for (const chunk of ['event: ping\n\n', 'data: half']) {
    upstream.write(chunk);
    expect(String(await once(response, 'data'))).toBe(chunk);
  }
});

test('one upstream connection serves request after request', async () => {
  const { url } = await before((req, res) => req.resume().on('end', () => res.end(String(req.socket.remotePort))));
  const portUsed = async () => (await send(`${url()}/v1/messages`, { body: HELLO })).text;
  expect(await portUsed()).toBe(await portUsed());
});

test('a client that does not read holds the upstream back', async () => {
  let written = 0;
  const { url } = await before(async (_, res) => {
    for (; written < 200; written++) if (!res.write(Buffer.alloc(MB))) await once(res, 'drain');
    res.end();
  });
  const { request } = await open(`${url()}/v1/messages`);
  await sleep(400);
  expect(written).toBeLessThan(50);
  request.destroy();
});

test.each([{ delayMs: 2000 }, { chunkMs: 500 }])("a client's abort cancels the upstream call: %o", async (pace) => {
  const { url, provider, last } = await rig(() => ({ text: 'Slow.', ...pace }));
  const request = http.request(`${url()}/v1/messages`, { method: 'POST', headers: ANTHROPIC_HEADERS });
  request.on('error', () => {}).end(HELLO);
  await eventually(() => provider.requests.length);
  request.destroy();
  await eventually(() => last().aborted !== undefined);
  expect(last().aborted).toBe(true);
});

test('an upstream cut is a cut for the client, after the text that came', async () => {
  const { url } = await rig(() => ({ text: 'Partial', chunks: 1, cut: 'socket' }));
  const { response } = await open(`${url()}/v1/messages`);
  let text = '';
  await expect(async () => {
    for await (const chunk of response) text += chunk;
  }).rejects.toThrow('aborted');
  expect(text).toContain('Partial');
  await expect(conversation('messages', url).say('Hi')).rejects.toThrow('socket hang up');
});

test('an upstream that is down gives a 502 that names it', async () => {
  const dead = new URL(`http://127.0.0.1:${await freePort()}`);
  const { url } = await rig(undefined, { upstreams: { anthropic: dead, openai: dead } });
  await expect(conversation('chat', url).say('Hi')).rejects.toThrow(new RegExp(`502.*cannot reach ${dead.origin}`));
});

test('browsers, foreign hosts, wrong tokens and WebSockets reach no upstream', async () => {
  const { url, tokenUrl, provider } = await rig();
  const status = async (base, headers) => (await send(`${base}/v1/responses`, { method: 'GET', headers })).status;
  expect(await status(tokenUrl(), { origin: 'http://localhost:3000' })).toBe(403);
  expect(await status(url(), { 'sec-fetch-site': 'cross-site' })).toBe(403);
  expect(await status(tokenUrl(), { host: 'rebound.example:8080' })).toBe(403);
  expect(await status(`${tokenUrl()}0`, {})).toBe(403);
  expect(await status(url(), { connection: 'Upgrade', upgrade: 'websocket' })).toBe(426);
  expect(provider.requests).toEqual([]);
});

/** One frame that holds the bytes as they are. */
const zstd = (text) =>
  Buffer.concat([
    Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0x20, text.length, ((text.length << 3) | 1) & 255, text.length >> 5, 0]),
    Buffer.from(text),
  ]);

test.each([
  ['gzip', gzipSync],
  ['br', brotliCompressSync],
  ['zstd', zstd],
])('a %s reply passes as it is, and is metered', async (encoding, compress) => {
  const bytes = compress(
    '{"type":"message","stop_reason":"end_turn","usage":{"input_tokens":1000,"output_tokens":50}}',
  );
  const { url, box, restart } = await before((req, res) =>
    req
      .resume()
      .on('end', () =>
        res.writeHead(200, { 'content-type': 'application/json', 'content-encoding': encoding }).end(bytes),
      ),
  );
  expect((await send(`${url()}/v1/messages`, { body: HELLO })).bytes).toEqual(bytes);
  await restart();
  expect(JSON.parse(box.grov('stats', '--json'))).toMatchObject([{ tokens: { input: 1000, output: 50 }, cost: 0.005 }]);
});

test.each(['memory.db', 'config.json', 'models.json'])(
  'with %s corrupt, requests are relayed and the log says so',
  async (file) => {
    const { box, tokenUrl, headers, last, log, restart } = await rig();
    box.write(`.grov/${file}`, '{ not what it should be'.repeat(100));
    const chat = conversation('messages', tokenUrl, { headers });
    await chat.say('Raise the tax');
    expect(last().raw.toString()).toBe(chat.sent);
    await restart();
    expect(log.join()).toContain(file);
  },
);

test('credentials are in no file and no log', async () => {
  const { box, provider, headers } = await rig(({ body }) =>
    body.messages.length > 1 ? { status: 401 } : { text: 'Done.' },
  );
  const proxy = await spawnProxy(box, upstreamEnv(provider), ['--extended-cache']);
  const chat = conversation('messages', proxy.tokenUrl, { headers });
  await chat.say('Raise the tax');
  await expect(chat.say('Again')).rejects.toThrow('401');
  await proxy.stop();
  const files = readdirSync(box.path('.grov')).map((name) => readFileSync(box.path(`.grov/${name}`), 'latin1'));
  expect(files.join()).toContain('Raise the tax');
  expect(files.join() + proxy.log()).not.toContain(ANTHROPIC_HEADERS['x-api-key']);
  expect(proxy.log()).toMatch(/paid request with your API key[\s\S]*No host is routed.*grov init --proxy/);
});

test('HTTPS_PROXY carries the call, unless NO_PROXY exempts it', async () => {
  const box = sandbox();
  const subject = ['-subj', '/CN=localhost', '-addext', 'subjectAltName=DNS:localhost'];
  const output = ['-nodes', '-keyout', box.path('key.pem'), '-out', box.path('cert.pem')];
  execFileSync('openssl', ['req', '-x509', '-newkey', 'rsa:2048', ...subject, ...output], { stdio: 'ignore' });
  const port = await listen(
    https.createServer({ key: box.read('key.pem'), cert: box.read('cert.pem') }, (req, res) => res.end(req.url)),
  );
  const tunnels = [];
  const forward = http.createServer().on('connect', (req, socket) => {
    tunnels.push(req.url);
    socket.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    socket.pipe(connect(port, '127.0.0.1').on('error', () => {})).pipe(socket);
  });
  const env = {
    ...upstreamEnv({ url: `https://localhost:${port}` }),
    HTTPS_PROXY: `http://127.0.0.1:${await listen(forward)}`,
    NODE_EXTRA_CA_CERTS: box.path('cert.pem'),
  };
  for (const NO_PROXY of ['host, .example.com', 'example.com,localhost']) {
    const proxy = await spawnProxy(box, { ...env, NO_PROXY });
    onTestFinished(() => proxy.stop());
    expect((await send(`${proxy.url}/v1/messages`, { body: HELLO })).text).toBe('/v1/messages');
    expect(tunnels).toEqual([`localhost:${port}`]);
  }
});

test('a loop, a bad upstream, a bad port and a taken port are refused with their fixes', async () => {
  const box = sandbox();
  const port = String(await freePort());
  const failure = async (env) => (await box.runAsync('grov', ['proxy'], { env: { PROXY_PORT: port, ...env } })).stderr;
  expect(await failure({ GROV_UPSTREAM_OPENAI: `http://localhost:${port}/v1` })).toContain('is this proxy itself');
  expect(await failure({ GROV_UPSTREAM_ANTHROPIC: 'http://me:secret@127.0.0.1:1' })).toMatch(
    /^(?!.*secret).*must not hold a login/,
  );
  expect(await failure({ PROXY_PORT: 'eighty' })).toContain('PROXY_PORT must be a number');
  const taken = String(await listen(http.createServer((_, res) => res.end())));
  expect(await failure({ PROXY_PORT: taken })).toContain('Another program is listening');
});
