// Requests go through `node:http`, because Node 20's own fetch ignores HTTPS_PROXY, and gives up on a local model that
// thinks for five minutes. Neither can be configured without a second copy of its HTTP client.
import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { Readable } from 'node:stream';
import type { Env } from '../base/paths';
import { WEB_PAGE } from './failure';
import { forwardAgent } from './forward-proxy';

const IDLE_TIMEOUT_MS = 15 * 60_000;

/** JSON escapes a surrogate only if it is half of a pair, and Anthropic refuses a request that holds one. */
const replaceLoneSurrogates = (json: string): string =>
  json.includes('\\ud')
    ? json.replace(/\\(?:\\|ud[89a-f]\w\w)/g, (found) => (found === '\\\\' ? found : '\ufffd'))
    : json;

export async function httpRequest(
  url: string,
  env: Env,
  { method, headers, body, signal }: RequestInit = {},
): Promise<IncomingMessage> {
  const agent = await forwardAgent(new URL(url), env);
  const { request } = url.startsWith('https:') ? https : http;
  return new Promise((resolve, reject) => {
    const options = { agent, method, headers: headers as Record<string, string>, signal: signal ?? undefined };
    // A host with several addresses, as localhost has, fails with a list of errors and no message.
    const fail = (error: Error) => reject(error instanceof AggregateError ? error.errors.at(-1) : error);
    const call = request(url, options, resolve).on('error', fail);
    call.setTimeout(IDLE_TIMEOUT_MS, () => call.destroy(new Error('nothing arrived for 15 minutes')));
    call.end(replaceLoneSurrogates(String(body ?? '')));
  });
}

/** `Response` refuses a body with these. */
const BODILESS_STATUSES = [204, 205, 304];

function toResponse(message: IncomingMessage): Response {
  const { statusCode: status, statusMessage: statusText = '' } = message;
  // A site's front page, or a network's sign-in page, would otherwise be taken for a reply that broke off.
  if (status === 200 && message.headers['content-type']?.startsWith('text/html')) throw new Error(WEB_PAGE);
  const headers = new Headers();
  for (const [name, value] of Object.entries(message.headers)) headers.set(name, String(value));
  const isBodiless = BODILESS_STATUSES.includes(status ?? 0);
  if (isBodiless) message.resume();
  return new Response(isBodiless ? null : Readable.toWeb(message), { status, statusText, headers });
}

/** For the `fetch` option of the provider adapters, which always pass a URL and a string of JSON. */
export const httpFetch =
  (env: Env): typeof fetch =>
  async (url, init) => {
    const message = await httpRequest(String(url), env, init);
    try {
      return toResponse(message);
    } catch (error) {
      message.destroy();
      throw error;
    }
  };
