// Listening on loopback authenticates nobody: any user of the machine, and any page in a browser, can reach the port.
import { timingSafeEqual } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { type Greeting, handshakeProof } from '../hosts/proxy/handshake';

export const TOKEN_PREFIX = '/grov-';

function matches(given: string, secret: string): boolean {
  const a = Buffer.from(given);
  const b = Buffer.from(secret);
  return a.length === b.length && timingSafeEqual(a, b);
}

/** Why a request is refused outright, if it is. `name` is the host that the proxy was told to listen on. */
export function findRefusalReason({ headers, socket }: IncomingMessage, name: string): string | undefined {
  if (headers.origin !== undefined || headers['sec-fetch-site']) return 'requests from a browser are refused.';
  const host =
    headers.host
      ?.toLowerCase()
      .replace(/:\d+$/, '')
      .replace(/^\[|\]$/g, '') ?? '';
  const own = ['localhost', '127.0.0.1', '::1', name.toLowerCase(), socket.localAddress?.replace(/^::ffff:/, '')];
  return own.includes(host) ? undefined : 'the Host header names another machine.';
}

/** Takes the token off a request's target. Undefined if the token is wrong. */
export function stripToken(target: string, token: string): { path: string; trusted: boolean } | undefined {
  if (!target.startsWith(TOKEN_PREFIX)) return { path: target, trusted: false };
  const [, given = '', rest = ''] = /^([^/?]*)\/*(.*)$/s.exec(target.slice(TOKEN_PREFIX.length)) ?? [];
  return matches(given, token) ? { path: `/${rest}`, trusted: true } : undefined;
}

/** The proxy's half of the handshake. Undefined if the greeting does not prove that its sender has the token. */
export function answerGreeting(query: string, token: string, port: number): (Greeting & { proof: string }) | undefined {
  const [greeting = '', proof = ''] = query.split('.');
  if (!matches(proof, handshakeProof(token, 'hook', port, greeting))) return undefined;
  return {
    ...JSON.parse(Buffer.from(greeting, 'base64url').toString()),
    proof: handshakeProof(token, 'proxy', port, greeting),
  };
}
