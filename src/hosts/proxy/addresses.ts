import type { Env } from '../../base/paths';
import type { Settings } from '../../base/settings';
import type { Address } from './handshake';
import { ROUTED_HOST } from './routes';

export type Vendor = 'anthropic' | 'openai';

/** `where` names the value in an error. The value itself is never shown, as it may hold a secret. */
export function parseUpstream(value: string, where: string): URL {
  const url = URL.canParse(value) ? new URL(value) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) throw new Error(`${where} must be an http or https URL.`);
  if (url.username || url.password || url.search) {
    throw new Error(`${where} must not hold a login or a query. Have the client send those; the proxy passes them on.`);
  }
  return url;
}

export const upstreamUrl = (settings: Settings, vendor: Vendor): URL =>
  parseUpstream(settings[`proxy.${vendor}`], `GROV_UPSTREAM_${vendor.toUpperCase()} (or the setting proxy.${vendor})`);

export function proxyAddress(env: Env, settings: Settings): Address {
  const port = env.PROXY_PORT || String(settings['proxy.port']);
  const where = env.PROXY_PORT ? 'PROXY_PORT' : 'The setting proxy.port';
  if (!/^\d+$/.test(port) || Number(port) > 65_535)
    throw new Error(`${where} must be a number up to 65535, not "${port}".`);
  return { host: env.PROXY_HOST || ROUTED_HOST, port: Number(port) };
}
