// A remote MCP server that sends whatever it is given, valid or not, and an OAuth server to guard it.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import { newId } from './wire.mjs';

async function listen(handle) {
  const server = http.createServer(async (req, res) => {
    const json = (status, body) =>
      res.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    handle({ req, res, json, url: new URL(req.url, origin), body: Buffer.concat(await req.toArray()).toString() });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${server.address().port}`;
  return { origin, close: () => server.close().closeAllConnections() };
}

/**
 * A tool's `run(input)` gives its result. `change(tools, times)` replaces the list, and announces that ahead of the next
 * result. The list comes in pages of 50.
 */
export async function startMcpServer({ tools = [], instructions = undefined, oauth = undefined }) {
  const calls = [];
  const tokens = [];
  let announcements = 0;
  const methods = {
    initialize: () => ({
      protocolVersion: '2025-06-18',
      capabilities: { tools: { listChanged: true } },
      serverInfo: { name: 'fake', version: '1' },
      instructions,
    }),
    'tools/list': ({ cursor = 0 } = {}) => ({
      tools: tools.slice(+cursor, +cursor + 50),
      nextCursor: +cursor + 50 < tools.length ? String(+cursor + 50) : undefined,
    }),
    'tools/call'({ name, arguments: input }) {
      calls.push([name, input]);
      return tools.find((tool) => tool.name === name).run?.(input) ?? { content: [{ type: 'text', text: 'ok' }] };
    },
  };
  const { origin, close } = await listen(({ req, res, json, url, body }) => {
    if (oauth && url.pathname === '/metadata')
      return json(200, { resource: `${origin}/mcp`, authorization_servers: [oauth.origin] });
    const token = req.headers.authorization?.replace('Bearer ', '');
    if (token) tokens.push([url.pathname, token]);
    if (oauth && oauth.access.get(token) !== origin + url.pathname)
      return res.writeHead(401, { 'www-authenticate': `Bearer resource_metadata="${origin}/metadata"` }).end();
    if (req.method !== 'POST') return res.writeHead(405).end();
    const { id, method, params } = JSON.parse(body);
    if (id === undefined) return res.writeHead(202).end();
    if (!methods[method]) return json(200, { jsonrpc: '2.0', id, error: { code: -32601, message: 'No such method' } });
    const result = methods[method](params);
    const messages = [...Array(announcements).fill({ method: 'notifications/tools/list_changed' }), { id, result }];
    announcements = 0;
    res.writeHead(200, { 'content-type': 'text/event-stream' });
    res.end(messages.map((message) => `data: ${JSON.stringify({ jsonrpc: '2.0', ...message })}\n\n`).join(''));
  });
  function change(next, times = 1) {
    tools = next;
    announcements = times;
  }
  return { url: `${origin}/mcp`, calls, tokens, change, close };
}

/** It demands PKCE and a resource, and a refresh token works once. Set `declines` or `isDown` to make it fail. */
export async function startOAuthServer() {
  const state = { access: new Map(), refresh: new Map(), requests: [], declines: false, isDown: false };
  const clients = new Map();
  const codes = new Map();
  const take = (map, key) => [map.get(key), map.delete(key)][0];

  function grant(form) {
    if (form.grant_type === 'refresh_token') return take(state.refresh, form.refresh_token) === form.resource;
    const asked = take(codes, form.code);
    const challenge = createHash('sha256').update(form.code_verifier).digest('base64url');
    return asked?.code_challenge === challenge && asked.resource === form.resource;
  }

  const server = await listen(({ req, res, json, url, body }) => {
    const form = Object.fromEntries(req.method === 'POST' ? new URLSearchParams(body) : url.searchParams);
    state.requests.push({ path: url.pathname, form, headers: req.headers });
    if (state.isDown) return json(503, { error: 'temporarily_unavailable' });
    if (url.pathname === '/.well-known/oauth-authorization-server') {
      const endpoints = ['authorization', 'token', 'registration', 'revocation'];
      return json(200, {
        issuer: url.origin,
        ...Object.fromEntries(endpoints.map((name) => [`${name}_endpoint`, `${url.origin}/${name}`])),
        response_types_supported: ['code'],
        code_challenge_methods_supported: ['S256'],
      });
    }
    if (url.pathname === '/registration') {
      const client = { ...JSON.parse(body), client_id: newId('client') };
      clients.set(client.client_id, client);
      return json(201, client);
    }
    if (url.pathname === '/authorization') {
      const isKnown =
        form.client_id === 'listed' || clients.get(form.client_id)?.redirect_uris.includes(form.redirect_uri);
      if (!isKnown) return json(400, { error: 'invalid_client' });
      const code = newId('code');
      codes.set(code, form);
      const answer = { state: form.state, ...(state.declines ? { error: 'access_denied' } : { code }) };
      return res.writeHead(302, { location: `${form.redirect_uri}?${new URLSearchParams(answer)}` }).end();
    }
    if (url.pathname === '/revocation') {
      for (const issued of [state.access, state.refresh]) issued.delete(form.token);
      return json(200, {});
    }
    if (url.pathname !== '/token') return json(404, {});
    if (!form.resource || !grant(form)) return json(400, { error: 'invalid_grant' });
    const tokens = { access_token: newId('access'), refresh_token: newId('refresh'), token_type: 'Bearer' };
    state.access.set(tokens.access_token, form.resource);
    state.refresh.set(tokens.refresh_token, form.resource);
    json(200, tokens);
  });
  return Object.assign(state, server);
}
