// Clients for tests of the proxy: raw HTTP, and a conversation in each API that carries its history as an agent does.
import { once } from 'node:events';
import http from 'node:http';
import { createServer } from 'node:net';

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** The variables that put a proxy in front of `provider`. */
export const upstreamEnv = ({ url }) => ({ GROV_UPSTREAM_ANTHROPIC: url, GROV_UPSTREAM_OPENAI: `${url}/v1` });

/** Runs the built `grov proxy` on a free port. `url` is the bare base URL, and `tokenUrl` the one with the token. */
export async function spawnProxy(folder, env, args = []) {
  const child = folder.start('grov', ['proxy', ...args], { env: { PROXY_PORT: '0', ...env } });
  const exited = once(child, 'close');
  let log = '';
  child.stderr.on('data', (chunk) => {
    log += chunk;
  });
  const [line] = await Promise.race([once(child.stdout, 'data'), exited]);
  const url = /http:\S+/.exec(line)?.[0];
  if (!url) throw new Error(`The proxy did not start: ${log}`);
  const tokenUrl = folder.run('grov', ['proxy', '--url'], { env: { PROXY_PORT: new URL(url).port } }).stdout.trim();
  const stop = (signal) => {
    child.kill(signal);
    return exited;
  };
  return { url, tokenUrl, pid: child.pid, log: () => log, stop };
}

/** One request, with no header added and no body decoded. */
export async function send(url, { method = 'POST', headers, body, agent = false } = {}) {
  const request = http.request(url, { method, headers, agent }).on('error', () => {});
  const [response] = await once(request.end(body), 'response');
  const bytes = Buffer.concat(await response.toArray());
  return { status: response.statusCode, headers: response.headers, bytes, text: bytes.toString() };
}

export const ANTHROPIC_HEADERS = { 'anthropic-version': '2023-06-01', 'x-api-key': 'dummy-key-never-to-be-written' };

const asBlocks = (content) => (typeof content === 'string' ? [{ type: 'text', text: content }] : content);

const APIS = {
  messages: {
    path: '/v1/messages',
    // As Claude Code does, the last message is spelled as blocks, to carry the breakpoint.
    body(history) {
      const last = history.at(-1);
      const blocks = asBlocks(last.content);
      const content = blocks.with(-1, { ...blocks.at(-1), cache_control: { type: 'ephemeral' } });
      return { model: 'claude-opus-5-5', max_tokens: 2000, messages: history.with(-1, { ...last, content }) };
    },
    items: ({ content }) => [{ role: 'assistant', content }],
    results({ content }, output) {
      const calls = content.filter(({ type }) => type === 'tool_use');
      const results = calls.map(({ id }) => ({ type: 'tool_result', tool_use_id: id, content: output }));
      return results.length > 0 ? [{ role: 'user', content: results }] : [];
    },
  },
  responses: {
    path: '/v1/responses',
    body: (input) => ({ model: 'gpt-6-sol', input, include: ['reasoning.encrypted_content'] }),
    items: ({ output }) => output,
    results: (reply, output) =>
      reply.output.flatMap(({ call_id }) => (call_id ? { type: 'function_call_output', call_id, output } : [])),
  },
  chat: {
    path: '/v1/chat/completions',
    body: (messages) => ({ model: 'grok-4.3', messages }),
    items: ({ choices }) => [choices[0].message],
    results: ({ choices }, content) =>
      (choices[0].message.tool_calls ?? []).map(({ id }) => ({ role: 'tool', tool_call_id: id, content })),
  },
};

export const API_NAMES = Object.keys(APIS);

/** `base` may be a function, for a proxy that restarts on another port. `fields` go in every body. */
export function conversation(name, base, { headers, fields } = {}) {
  const api = APIS[name];
  const self = {
    history: [],
    /** Sends the history as it is, and leaves it so. */
    async post(extra = {}, suffix = '') {
      const url = (typeof base === 'function' ? base() : base) + api.path + suffix;
      self.sent = JSON.stringify({ ...api.body(self.history), ...fields, ...extra });
      const answer = await send(url, { headers: { ...ANTHROPIC_HEADERS, ...headers }, body: self.sent });
      return { ...answer, json: JSON.parse(answer.text) };
    },
    /** One call. Says whether the model wants another; its tools all print `output`. */
    async step(output = 'ok', extra = {}) {
      const { status, json, text } = await self.post(extra);
      if (status !== 200) throw new Error(`${status}: ${text}`);
      const results = api.results(json, output);
      self.history.push(...api.items(json), ...results);
      return results.length > 0;
    },
    /** A whole turn. */
    async say(content, output, extra) {
      self.history.push({ role: 'user', content });
      while (await self.step(output, extra));
    },
  };
  return self;
}
