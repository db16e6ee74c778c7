import { lookup } from 'node:dns/promises';
import http, { type ClientRequest } from 'node:http';
import https from 'node:https';
import type { AddressInfo } from 'node:net';
import { networkInterfaces } from 'node:os';
import { urlToHttpOptions } from 'node:url';
import type { Env } from '../base/paths';
import { forwardAgent } from '../models/forward-proxy';

export interface Upstream {
  url: URL;
  /** `headers` are names and values in turn, without Host. */
  request(method: string, path: string, headers: string[]): ClientRequest;
  close(): void;
}

/** The timeout is just under the minute after which many gateways drop an idle connection. */
const POOL = { keepAlive: true, timeout: 50_000, noDelay: true };

export async function openUpstream(url: URL, env: Env): Promise<Upstream> {
  const client = url.protocol === 'https:' ? https : http;
  const agent = (await forwardAgent(url, env)) ?? new client.Agent(POOL);
  const { hostname, port } = urlToHttpOptions(url);
  const base = url.pathname.replace(/\/+$/, '');
  return {
    url,
    request(method, path, headers) {
      // A base URL for OpenAI ends in the `/v1` that most clients' paths start with.
      const joined = (path.startsWith('/v1/') ? base.replace(/\/v1$/, '') : base) + path;
      const raw = ['host', url.host, ...headers] as unknown as http.OutgoingHttpHeaders;
      return client.request({ agent, hostname, port, method, path: joined, headers: raw });
    },
    close: () => agent.destroy(),
  };
}

/** Whether a request to `url` would arrive at this listener. */
export async function leadsTo(url: URL, listener: Pick<AddressInfo, 'address' | 'port'>): Promise<boolean> {
  if (Number(url.port || (url.protocol === 'https:' ? 443 : 80)) !== listener.port) return false;
  const isAny = (address: string) => address === '0.0.0.0' || address === '::';
  const own = Object.values(networkInterfaces()).flatMap((list) => list?.map(({ address }) => address) ?? []);
  const targets = await lookup(urlToHttpOptions(url).hostname ?? '', { all: true }).catch(() => []);
  return targets
    .map(({ address }) => address)
    .some(
      (address) =>
        isAny(address) ||
        address === listener.address ||
        (isAny(listener.address) && (own.includes(address) || address.startsWith('127.'))),
    );
}
