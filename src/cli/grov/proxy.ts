import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode } from '../../base/errors';
import type { Env } from '../../base/paths';
import { loadSettings } from '../../base/settings';
import { proxyAddress, upstreamUrl } from '../../hosts/proxy/addresses';
import { type Address, httpOrigin, identifyPortOwner, type PortOwner, proxyToken } from '../../hosts/proxy/handshake';
import { readRoutes } from '../../hosts/proxy/routes';
import { keyInEnv } from '../../models/keys';
import { dollars } from '../../models/usage';
import { TOKEN_PREFIX } from '../../proxy/access';
import { defineCommand } from '../command';
import { print, tell } from '../output';
import { keepAliveNotice } from './keep-alive-notice';

const START_TIMEOUT_MS = 2000;

/** A script may have run `grov proxy &` just before, and will hand the URL to a client that connects at once. */
async function waitForProxy(env: Env, address: Address): Promise<PortOwner> {
  for (const deadline = performance.now() + START_TIMEOUT_MS; ; await sleep(25)) {
    const portOwner = await identifyPortOwner(env, address);
    if (portOwner !== 'none' || performance.now() > deadline) return portOwner;
  }
}

export const command = defineCommand({
  about:
    'Relays the Anthropic and OpenAI APIs on PROXY_HOST and PROXY_PORT. It meters every session, and gives memory to\nclients without hooks.',
  example: 'grov proxy --extended-cache',
  options: {
    url: { about: 'Print the base URL, with your private token, that gives a client memory' },
    'extended-cache': { about: "Keep idle sessions' prompt caches warm, with paid requests" },
    'on-demand': { about: 'Exit when the sessions have ended, as when a hook starts it' },
  },
  async run({ flags, env }) {
    const settings = loadSettings(env);
    const address = proxyAddress(env, settings);
    if (flags.url) {
      const portOwner = await waitForProxy(env, address);
      if (portOwner === 'none') tell('The proxy is not running; `grov proxy` starts it.');
      if (portOwner === 'foreign') {
        throw new Error(
          `Another program holds port ${address.port}, and would be sent your key. Set PROXY_PORT to a free one.`,
        );
      }
      return print(httpOrigin(address) + TOKEN_PREFIX + proxyToken(env));
    }

    const upstreams = { anthropic: upstreamUrl(settings, 'anthropic'), openai: upstreamUrl(settings, 'openai') };
    const { startProxy } = await import('../../proxy/server');
    const log = (line: string) => tell(`${new Date().toISOString()} ${line}`);
    const options = {
      ...address,
      env,
      upstreams,
      log,
      extendedCache: flags['extended-cache'],
      onDemand: flags['on-demand'],
    };
    const proxy = await startProxy(options).catch(async (error) => {
      if (errorCode(error) !== 'EADDRINUSE') throw error;
      const holder =
        (await identifyPortOwner(env, address)) === 'grove'
          ? "Grove's proxy is already running"
          : 'Another program is listening';
      throw new Error(`${holder} on port ${address.port}. Stop it, or set PROXY_PORT to a free one.`);
    });
    for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, proxy.close);
    // A closed pipe or a full disk behind stderr must not crash the proxy, and with it the sessions.
    process.stderr.on('error', () => {});

    await print(`Grove proxy listening on ${httpOrigin({ ...address, port: proxy.port })}`).catch(() => {});
    for (const [vendor, { href }] of Object.entries(upstreams)) tell(`  ${vendor}: ${href.replace(/\/$/, '')}`);
    if (flags['extended-cache'] || settings['proxy.extendedCache']) tell(keepAliveNotice(settings));
    const hasKey = (['anthropic', 'openai'] as const).some((vendor) => keyInEnv(vendor, env));
    if (hasKey && !flags['on-demand'] && settings.spend === 'ask' && settings.dailyCap > 0) {
      tell(
        `For clients without hooks, it spends your API key on drift scores and written memories, at most ${dollars(settings.dailyCap)} a day. \`grov config spend off\` stops that.`,
      );
    }
    if (!/^(127\.|::1$|localhost$)/.test(address.host))
      tell('Other machines can reach it, and keys travel to it unencrypted.');
    if (!readRoutes(env).some(({ port }) => port === proxy.port)) {
      tell(
        'No host is routed to it. `grov init --proxy` routes Claude Code and Codex; give any other client the base URL that `grov proxy --url` prints.',
      );
    }
    await proxy.closed;
  },
});
