// How Grove tells its own proxy from any other program on the port, without showing that program the token.
import { createHmac, randomBytes } from 'node:crypto';
import { linkSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { errorCode } from '../../base/errors';
import { readText } from '../../base/files';
import { type Env, grovHome } from '../../base/paths';

export const HELLO_PATH = '/.grov/hello';
const TIMEOUT_MS = 1500;

export interface Address {
  host: string;
  port: number;
}

/** A hook's report about its session, from which the proxy knows how long to keep running. */
export interface SessionReport {
  session: string;
  ended: boolean;
}

export interface Greeting {
  visit?: SessionReport;
  /** A proxy that has other upstreams than these does not answer. */
  upstreams?: string[];
}

export type PortOwner = 'grove' | 'none' | 'foreign';

export const httpOrigin = ({ host, port }: Address): string =>
  `http://${host.includes(':') ? `[${host}]` : host}:${port}`;

/** The user's private token, made on first use. */
export function proxyToken(env: Env): string {
  const path = join(grovHome(env), 'proxy.token');
  const saved = readText(path)?.trim();
  if (saved !== undefined) {
    if (!/^[\w-]{32,}$/.test(saved)) throw new Error(`${path} holds no token. Delete it, and a new one is made.`);
    return saved;
  }
  // Written to a draft and then hard-linked: the file appears complete, and the link fails if another process was
  // first.
  const draft = `${path}.${process.pid}`;
  mkdirSync(grovHome(env), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(draft, `${randomBytes(20).toString('hex')}\n`, { mode: 0o600 });
    linkSync(draft, path);
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') throw error;
  } finally {
    rmSync(draft, { force: true });
  }
  return proxyToken(env);
}

/**
 * The HMAC includes the port, so that another program cannot pass by relaying the request to a real proxy on another
 * port.
 */
export const handshakeProof = (token: string, side: 'hook' | 'proxy', port: number, greeting: string): string =>
  createHmac('sha256', token).update(`${side} ${port} ${greeting}`).digest('hex');

/**
 * Finds out what is listening at `address`. Uses a raw socket, since loading `node:http` would cost a hook more than
 * the request.
 */
export function identifyPortOwner(env: Env, address: Address, fields: Greeting = {}): Promise<PortOwner> {
  const token = proxyToken(env);
  const greeting = Buffer.from(JSON.stringify({ nonce: randomBytes(12).toString('hex'), ...fields })).toString(
    'base64url',
  );
  const expected = handshakeProof(token, 'proxy', address.port, greeting);
  const target = `${HELLO_PATH}?${greeting}.${handshakeProof(token, 'hook', address.port, greeting)}`;
  return new Promise((resolve) => {
    let answer = '';
    const socket = connect(address);
    const settle = (owner: PortOwner) => {
      clearTimeout(timer);
      socket.destroy();
      resolve(owner);
    };
    const timer = setTimeout(settle, TIMEOUT_MS, 'foreign');
    socket
      .on('data', (chunk) => {
        answer += chunk;
        if (answer.includes(expected)) settle('grove');
        else if (answer.length > 4096) settle('foreign');
      })
      .on('error', (error) => settle(/^E(CONNRESET|PIPE)$/.test(String(errorCode(error))) ? 'foreign' : 'none'))
      .on('close', () => settle('foreign'))
      .write(
        `GET ${target} HTTP/1.1\r\nHost: ${httpOrigin(address).slice('http://'.length)}\r\nConnection: close\r\n\r\n`,
      );
  });
}
