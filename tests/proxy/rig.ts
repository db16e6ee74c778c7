import { once } from 'node:events';
import http from 'node:http';
import { onTestFinished } from 'vitest';
import { proxyToken } from '../../src/hosts/proxy/handshake';
import { startProxy } from '../../src/proxy/server';
import { startProvider } from '../fakes/provider.mjs';
import { CART } from '../support/hooked-session.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

export const MINUTE = 60_000;

/** Long enough to be cached by every provider. */
export const LONG = 'The handbook says to keep every change small. '.repeat(150);

/** A project, a provider and a proxy in this process, on one clock that the test moves. */
export async function rig(reply?, options = {}) {
  const box = sandbox();
  const repo = box.repo('shop', { 'src/cart.js': CART });
  const clock = { now: Date.now() };
  const now = () => clock.now;
  const provider = await startProvider(reply, { now });
  const upstreams = { anthropic: new URL(provider.url), openai: new URL(`${provider.url}/v1`) };
  const log = [];
  const start = () =>
    startProxy({ env: box.env, host: '127.0.0.1', port: 0, upstreams, now, log: (line) => log.push(line), ...options });
  let proxy = await start();
  onTestFinished(async () => {
    await proxy.close();
    provider.close();
  });
  const url = () => `http://127.0.0.1:${proxy.port}`;
  return {
    box,
    repo,
    clock,
    provider,
    log,
    url,
    tokenUrl: () => `${url()}/grov-${proxyToken(box.env)}`,
    headers: { 'x-grov-project': repo.dir },
    last: () => provider.requests.at(-1),
    proxy: () => proxy,
    /** Also waits for all that the proxy does after a reply. */
    async restart() {
      await proxy.close();
      proxy = await start();
    },
    async idle(minutes) {
      for (let tick = 0; tick < minutes * 4; tick++) {
        clock.now += MINUTE / 4;
        await proxy.tick();
      }
    },
  };
}

export async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return server.address().port;
}

/** A proxy in front of a server that the test writes. */
export async function before(handler) {
  const url = `http://127.0.0.1:${await listen(http.createServer(handler))}`;
  return rig(undefined, { upstreams: { anthropic: new URL(`${url}/a`), openai: new URL(`${url}/o/v1`) } });
}
