// The OAuth tokens of remote MCP servers: one private file for each URL. A session uses and renews them, and never
// signs in by itself, so it opens no browser and waits for nobody.
import { createHash } from 'node:crypto';
import { mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type AuthProvider,
  type FetchLike,
  type OAuthClientInformationMixed,
  type OAuthDiscoveryState,
  OAuthError,
  type OAuthTokens,
  refreshAuthorization,
} from '@modelcontextprotocol/client';
import writeFileAtomic from 'write-file-atomic';
import { errorMessage } from '../../base/errors';
import { takeFileLock } from '../../base/file-lock';
import { readText } from '../../base/files';
import { asObject, asString, tryParse } from '../../base/json';
import { type Env, grovHome } from '../../base/paths';
import { quoteWord } from '../../base/shell/quote';

const REQUEST_TIMEOUT_MS = 20_000;
const LOCK_POLL_MS = 50;
/** The errors after which only a new sign-in helps. */
const ENDED = ['invalid_grant', 'invalid_client', 'unauthorized_client'];

export interface SignIn {
  tokens: OAuthTokens;
  client: OAuthClientInformationMixed;
  /** As found at the sign-in. The MCP server cannot later send the refresh token elsewhere by naming another issuer. */
  discovery: OAuthDiscoveryState;
  resource?: string;
}

/** For the authorisation server, which must not get the headers that are configured for the MCP server. */
export const timedFetch: FetchLike = (url, init) =>
  fetch(url, { ...init, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });

const signInPath = (url: string, env: Env): string =>
  join(grovHome(env), 'mcp-tokens', `${createHash('sha256').update(new URL(url).href).digest('hex')}.json`);

/** A damaged file counts as none. */
export function readSignIn(url: string, env: Env): SignIn | undefined {
  const saved = tryParse(readText(signInPath(url, env)) ?? '');
  const { tokens, client, discovery } = asObject(saved);
  return asString(asObject(tokens).access_token) && client && discovery ? (saved as SignIn) : undefined;
}

/**
 * Replaces a sign-in, or with undefined removes it, while no other process can. A refresh token often works only once,
 * and a second use ends the sign-in.
 */
export async function changeSignIn(
  url: string,
  env: Env,
  change: (saved?: SignIn) => Promise<SignIn | undefined>,
): Promise<SignIn | undefined> {
  const path = signInPath(url, env);
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const deadline = performance.now() + 2 * REQUEST_TIMEOUT_MS;
  let release = takeFileLock(`${path}.lock`);
  for (; !release; release = takeFileLock(`${path}.lock`)) {
    if (performance.now() > deadline) throw new Error('Another gro is changing this sign-in. Try again.');
    await sleep(LOCK_POLL_MS);
  }
  try {
    const next = await change(readSignIn(url, env));
    if (next) writeFileAtomic.sync(path, JSON.stringify(next), { mode: 0o600 });
    else rmSync(path, { force: true });
    return next;
  } finally {
    release();
  }
}

/** Undefined if the sign-in has ended. Any other failure throws, and the tokens stay for the next try. */
async function renew(saved: SignIn): Promise<SignIn | undefined> {
  const { tokens, client, discovery, resource } = saved;
  if (!tokens.refresh_token) return undefined;
  try {
    const renewed = await refreshAuthorization(discovery.authorizationServerUrl, {
      metadata: discovery.authorizationServerMetadata,
      clientInformation: client,
      refreshToken: tokens.refresh_token,
      resource,
      fetchFn: timedFetch,
    });
    return { ...saved, tokens: renewed };
  } catch (error) {
    if (error instanceof OAuthError && ENDED.includes(error.code)) return undefined;
    throw new Error(`The sign-in could not be renewed: ${errorMessage(error)}`);
  }
}

/** The options with which a transport sends the saved token, and renews it when it is refused. */
export function savedSignIn(name: string, url: string, env: Env): { authProvider: AuthProvider; fetch: FetchLike } {
  const sentWith = new WeakMap<Response, string | null>();
  return {
    async fetch(target, init) {
      const response = await fetch(target, init);
      sentWith.set(response, new Headers(init?.headers).get('authorization'));
      return response;
    },
    authProvider: {
      token: async () => readSignIn(url, env)?.tokens.access_token,
      async onUnauthorized({ response }) {
        // A parallel call, or another process, may have renewed the token since this request was sent.
        const renewIfRefused = async (saved?: SignIn) =>
          saved && sentWith.get(response) === `Bearer ${saved.tokens.access_token}` ? renew(saved) : saved;
        if (readSignIn(url, env) && (await changeSignIn(url, env, renewIfRefused))) return;
        throw new Error(`It needs a sign-in. Run \`gro --mcp-login ${quoteWord(name)}\` with the same --mcp-config.`);
      },
    },
  };
}
