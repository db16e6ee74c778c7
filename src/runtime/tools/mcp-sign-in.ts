// Signing in to a remote MCP server, and out. The SDK does the discovery, the registration and the PKCE exchange.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { auth, extractWWWAuthenticateParams, type OAuthClientProvider } from '@modelcontextprotocol/client';
import { asObject, asString } from '../../base/json';
import type { Env } from '../../base/paths';
import { clip, oneLine } from '../../base/text';
import type { ServerConfig } from './mcp-config';
import { changeSignIn, readSignIn, type SignIn, timedFetch } from './mcp-tokens';

const SIGN_IN_MINUTES = 5;

export type RemoteServer = ServerConfig & { url: string };

function isSecure(url: string | URL): boolean {
  const { protocol, hostname } = new URL(url);
  return protocol === 'https:' || (protocol === 'http:' && /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname));
}

/** Listens for the browser's return. A request without the right `state` is refused, and the wait goes on. */
async function listenForAnswer(port: number, state: string) {
  const server = createServer((request, response) => {
    const query = new URLSearchParams(request.url?.replace(/^[^?]*/, ''));
    const isAnswer = query.get('state') === state;
    response.writeHead(isAnswer ? 200 : 400, { 'content-type': 'text/plain', connection: 'close' });
    response.end(isAnswer ? 'You can close this page, and go back to gro.' : 'This is not the sign-in that gro began.');
    if (isAnswer) response.on('close', () => server.emit('answer', query));
  });
  await once(server.listen(port, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/callback`,
    async answer(): Promise<URLSearchParams> {
      const [query] = await once(server, 'answer', { signal: AbortSignal.timeout(SIGN_IN_MINUTES * 60_000) }).catch(
        () => Promise.reject(new Error(`Nobody signed in within ${SIGN_IN_MINUTES} minutes.`)),
      );
      return query;
    },
    close: () => server.close().closeAllConnections(),
  };
}

/** What the server says to a request without a token: where its metadata is, and which scope it wants. */
async function challenge({ url, type, headers }: RemoteServer) {
  const ping = { method: 'POST', body: JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'ping' }) };
  const response = await timedFetch(url, {
    ...(type !== 'sse' && ping),
    headers: { ...headers, 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
    redirect: 'manual',
  });
  await response.body?.cancel();
  return extractWWWAuthenticateParams(response);
}

/** `show` is given the address at which the user signs in. An earlier sign-in stays until this one has succeeded. */
export async function signIn(server: RemoteServer, env: Env, show: (url: string) => void): Promise<void> {
  const { url, oauth: { clientId, clientSecret, callbackPort = 0, scopes } = {} } = server;
  if (!isSecure(url)) throw new Error('Its URL must be https, or the token would be sent unencrypted.');
  if (new Headers(server.headers).has('authorization'))
    throw new Error('Its "Authorization" header is sent instead of a sign-in. Remove the header first.');
  const { resourceMetadataUrl, scope } = await challenge(server);
  const state = randomUUID();
  const callback = await listenForAnswer(callbackPort, state);
  const found: Partial<SignIn> = clientId ? { client: { client_id: clientId, client_secret: clientSecret } } : {};
  let verifier = '';
  const provider: OAuthClientProvider = {
    redirectUrl: callback.url,
    clientMetadata: {
      client_name: 'gro',
      redirect_uris: [callback.url],
      grant_types: ['authorization_code', 'refresh_token'],
      response_types: ['code'],
      token_endpoint_auth_method: 'none',
    },
    sdkLogger: {},
    state: () => state,
    clientInformation: () => found.client,
    saveClientInformation: (client) => void Object.assign(found, { client }),
    tokens: () => undefined,
    saveTokens: (tokens) => void Object.assign(found, { tokens }),
    discoveryState: () => found.discovery,
    saveDiscoveryState: (discovery) => void Object.assign(found, { discovery }),
    saveResourceUrl: (resource) => void Object.assign(found, { resource }),
    codeVerifier: () => verifier,
    saveCodeVerifier(made) {
      verifier = made;
    },
    redirectToAuthorization(page) {
      if (!isSecure(page)) throw new Error('Its sign-in page is not at an https address.');
      show(page.href);
    },
  };
  try {
    const options = { serverUrl: url, resourceMetadataUrl, scope: scopes ?? scope, fetchFn: timedFetch };
    await auth(provider, options);
    const answer = await callback.answer();
    const authorizationCode = answer.get('code');
    if (!authorizationCode) {
      const reason = answer.get('error_description') ?? answer.get('error') ?? 'no reason was given';
      throw new Error(`It was declined: ${clip(oneLine(reason), 200)}`);
    }
    await auth(provider, { ...options, authorizationCode, iss: answer.get('iss') ?? undefined });
    await changeSignIn(url, env, async () => found as SignIn);
  } finally {
    callback.close();
  }
}

/** Whether the authorisation server confirmed it. The SDK has no call for this (RFC 7009). */
async function revoke({ tokens, client, discovery }: SignIn): Promise<boolean> {
  const endpoint = asString(asObject(discovery.authorizationServerMetadata).revocation_endpoint);
  if (!endpoint || !isSecure(endpoint)) return false;
  const { client_id, client_secret } = client;
  const answers = [tokens.refresh_token ?? [], tokens.access_token].flat().map((token) => {
    const body = new URLSearchParams({ token, client_id, ...(client_secret && { client_secret }) });
    return timedFetch(endpoint, { method: 'POST', body, redirect: 'manual' });
  });
  return (await Promise.all(answers)).every(({ ok }) => ok);
}

/** The tokens are deleted even if they cannot be revoked. */
export async function signOut(url: string, env: Env): Promise<'none' | 'revoked' | 'deleted'> {
  let last = readSignIn(url, env);
  await changeSignIn(url, env, async (saved) => {
    last = saved;
    return undefined;
  });
  if (!last) return 'none';
  return (await revoke(last).catch(() => false)) ? 'revoked' : 'deleted';
}
