import { createHmac } from 'node:crypto';
import { ANTHROPIC_HEADERS } from '../../../tests/support/proxied.mjs';
import { http } from '../route.mjs';

const said = (content) => [{ role: 'user', content }];
const BODIES = {
  messages: (text) => ({ model: 'claude-opus-5-5', max_tokens: 2000, messages: said(text) }),
  responses: (text) => ({ model: 'gpt-6-sol', input: said(text) }),
  chat: (text) => ({ model: 'gpt-6-sol', messages: said(text) }),
};

/** A conversation's first request, at the URL with the token. One that generates must reach the provider briefed. */
const relayed = (path, api, generates) => ({
  name: `proxy POST ${path}`,
  async before(world) {
    const { query, short } = world.sample();
    const body = JSON.stringify(BODIES[api](`${query} ${world.unique('request')}`));
    return { url: (await world.proxy()).tokenUrl + path, body, short };
  },
  run: ({ repo }, { url, body }) =>
    http(url, { method: 'POST', headers: { ...ANTHROPIC_HEADERS, 'x-grov-project': repo.dir }, body }),
  async check({ status }, world, { body, short }) {
    const { raw } = (await world.provider()).requests.pop();
    return generates ? status === 200 && raw.includes(short) : String(raw) === body;
  },
});

export const PROXY_ROWS = [
  {
    name: 'proxy GET /.grov/hello',
    async before(world) {
      const { url } = await world.proxy();
      const greeting = Buffer.from(JSON.stringify({ nonce: world.unique('nonce') })).toString('base64url');
      const proof = (side) =>
        createHmac('sha256', world.box.read('.grov/proxy.token').trim())
          .update(`${side} ${new URL(url).port} ${greeting}`)
          .digest('hex');
      return { url: `${url}/.grov/hello?${greeting}.${proof('hook')}`, answer: proof('proxy') };
    },
    run: (_, { url }) => http(url),
    check: ({ text }, _, { answer }) => text === answer,
  },
  relayed('/v1/messages', 'messages', true),
  relayed('/v1/messages/count_tokens', 'messages'),
  relayed('/v1/responses', 'responses', true),
  relayed('/v1/responses/input_tokens', 'responses'),
  relayed('/v1/responses/compact', 'responses'),
  relayed('/v1/chat/completions', 'chat', true),
  { ...relayed('/v1/embeddings', 'chat'), name: 'proxy, any other path' },
];
