// `grov init --proxy` and `--no-proxy`.

import { once } from 'node:events';
import { createServer } from 'node:net';
import { confirm } from '@clack/prompts';
import { errorMessage } from '../../base/errors';
import type { Env } from '../../base/paths';
import { saveSetting } from '../../base/save-setting';
import { loadSettings, readSettingsFile, type SettingName, type SettingValue } from '../../base/settings';
import type { Host } from '../../hosts/install/hosts';
import { ignoredFiles, wire } from '../../hosts/install/installer';
import { proxyAddress, upstreamUrl } from '../../hosts/proxy/addresses';
import { httpOrigin, identifyPortOwner } from '../../hosts/proxy/handshake';
import { ROUTABLE, type RoutableHost } from '../../hosts/proxy/routable';
import { ROUTED_HOST } from '../../hosts/proxy/routes';
import { type PlannedRoute, planRoute, route, unroute } from '../../hosts/proxy/routing';
import type { Invocation } from '../command';
import { colorize, print, tell } from '../output';
import { describeFiles, editHosts } from './edit-hosts';
import { keepAliveNotice } from './keep-alive-notice';

export const PROXY_OPTIONS = {
  proxy: { about: "Also route the hosts through Grove's proxy, which meters them" },
  'extended-cache': { about: "With --proxy: keep idle sessions' prompt caches warm, with paid requests" },
  yes: { about: 'With --proxy: route a subscription login without asking', short: 'y' },
  'no-proxy': { about: 'Undo --proxy, and keep the rest' },
} as const;

interface RouteOptions {
  dryRun: boolean;
  yes?: boolean;
  extendedCache?: boolean;
}

interface HostToRoute {
  routable: RoutableHost;
  planned: PlannedRoute;
  upstream: URL;
}

async function agreesToTerms({ host }: RoutableHost, { yes, dryRun }: RouteOptions): Promise<boolean> {
  tell(
    `${host.title} is logged in with a subscription. Whether its vendor's terms allow a local relay for such a login ` +
      'is unsettled. The proxy passes the token on; it never keeps it or uses it for a call of its own. ' +
      'To keep the token from any other program on the port, the route turns off its nonessential traffic, and with ' +
      'that its automatic updates: run `claude update` yourself.',
  );
  if (yes || dryRun) return true;
  if (!process.stdin.isTTY) throw new Error('there is no terminal to ask on. Add --yes to route it all the same.');
  return (await confirm({ message: `Route ${host.title} all the same?`, initialValue: false })) === true;
}

async function isFree(port: number): Promise<boolean> {
  const server = createServer().listen(port, ROUTED_HOST);
  return once(server, 'listening').then(
    () => once(server.close(), 'close').then(() => true),
    () => false,
  );
}

/** The first port from `wanted` up that is free, or where Grove's proxy already runs with these upstreams. */
async function choosePort(env: Env, wanted: number, upstreams: URL[], dryRun: boolean): Promise<number> {
  const greeting = { upstreams: upstreams.map(({ href }) => href) };
  for (let port = wanted; port <= 65_535; port++) {
    if (upstreams.some((url) => Number(url.port) === port)) continue;
    // The handshake creates the token file if there is none, which a dry run must not do.
    if (
      (await isFree(port)) ||
      (!dryRun && (await identifyPortOwner(env, { host: ROUTED_HOST, port }, greeting)) === 'grove')
    )
      return port;
  }
  throw new Error(`No port from ${wanted} up is free. Set PROXY_PORT to a lower one.`);
}

async function routeHosts(env: Env, hosts: readonly Host[], options: RouteOptions): Promise<void> {
  const settings = loadSettings(env);
  const wanted = proxyAddress(env, settings).port || settings['proxy.port'];
  const chosen: HostToRoute[] = [];
  const attempt = async ({ host }: RoutableHost, work: () => Promise<void>) =>
    work().catch((error) => {
      tell(`${host.title} is not routed: ${errorMessage(error)}`);
      process.exitCode = 1;
    });
  const save = (name: SettingName, value: SettingValue) => {
    if (!options.dryRun && readSettingsFile(env).values[name] !== value) saveSetting(env, name, value);
  };

  for (const routable of ROUTABLE.filter(({ host }) => hosts.some(({ name }) => name === host.name))) {
    await attempt(routable, async () => {
      const { host, vendor } = routable;
      const isUnwired = !options.dryRun && (await wire(env, host, { dryRun: true })).length > 0;
      const [ignored] = ignoredFiles(env, host);
      if (ignored) throw new Error(`no hook would start the proxy. ${ignored}`);
      if (isUnwired) throw new Error('the hooks that start the proxy are not in place.');
      const planned = planRoute(env, routable);
      if ('skip' in planned) return print(`${colorize('bold', host.title)} is not routed: ${planned.skip}.`);
      if (planned.subscription && !planned.route && !(await agreesToTerms(routable, options))) return;
      const name = `proxy.${vendor}` as const;
      const isNew = planned.former !== planned.route?.adopted;
      const given = env[`GROV_UPSTREAM_${vendor.toUpperCase()}`] || (isNew && planned.former);
      const upstream = upstreamUrl(given ? { ...settings, [name]: given } : settings, vendor);
      if (given) save(name, given);
      chosen.push({ routable, planned, upstream });
    });
  }
  if (chosen.length === 0) return;

  const port = await choosePort(
    env,
    wanted,
    chosen.map(({ upstream }) => upstream),
    options.dryRun,
  );
  if (port !== wanted) await print(`Port ${wanted} is taken, so the proxy uses ${port}.`);
  save('proxy.port', port);
  if (options.extendedCache) save('proxy.extendedCache', true);
  for (const { routable, planned, upstream } of chosen) {
    await attempt(routable, async () => {
      const changes = describeFiles(env, route(env, routable, planned, port, options.dryRun), options.dryRun);
      const path = `${httpOrigin({ host: ROUTED_HOST, port })} to ${upstream.href.replace(/\/$/, '')}`;
      await print(
        `${colorize('bold', routable.host.title)} ${options.dryRun ? 'would go' : 'goes'} through ${path}${changes}\n  ${routable.cost}`,
      );
    });
  }
  if (options.extendedCache) await print(keepAliveNotice(settings));
  await print(
    'The hooks start the proxy when it is needed. `grov init --no-proxy` undoes this; run that, or `grov disable`, before you uninstall Grove.',
  );
}

export async function applyProxyFlags(
  env: Env,
  hosts: readonly Host[],
  flags: Invocation<typeof PROXY_OPTIONS>['flags'],
  dryRun: boolean,
): Promise<void> {
  const { proxy, yes, 'extended-cache': extendedCache, 'no-proxy': noProxy } = flags;
  if (proxy && noProxy) throw new Error('--proxy and --no-proxy contradict each other; no route was changed.');
  if (extendedCache && !proxy) throw new Error('--extended-cache needs --proxy.');
  if (proxy) await routeHosts(env, hosts, { dryRun, yes, extendedCache });
  if (noProxy) await editHosts(env, hosts, unroute, dryRun, 'not routed');
}
