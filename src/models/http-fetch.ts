// Node's own fetch compiles a WebAssembly parser in every process, which takes longer than the rest of a short run,
// and it gives up on a local model that thinks for five minutes. The adapters need only this much of it.
import type { IncomingMessage } from 'node:http';
import { Readable } from 'node:stream';
import type { Env } from '../base/paths';
import { WEB_PAGE } from './failure';
import { forwardAgent } from './forward-proxy';
import { PlainHeaders } from './plain-headers';

const SILENCE_MS = 15 * 60_000;

/** JSON escapes a surrogate only if it is half of a pair, and Anthropic refuses a request that holds one. */
const withoutHalfPairs = (json: string): string =>
  json.includes('\\ud')
    ? json.replace(/\\(?:\\|ud[89a-f]\w\w)/g, (found) => (found === '\\\\' ? found : '\ufffd'))
    : json;

export async function httpRequest(
  url: string,
  env: Env,
  { method, headers, body, signal }: RequestInit = {},
): Promise<IncomingMessage> {
  const agent = await forwardAgent(new URL(url), env);
  const { request } = await (url.startsWith('https:') ? import('node:https') : import('node:http'));
  return new Promise((resolve, reject) => {
    const options = { agent, method, headers: headers as Record<string, string>, signal: signal ?? undefined };
    // A host with several addresses, as localhost has, fails with a list of errors and no message.
    const fail = (error: Error) => reject(error instanceof AggregateError ? error.errors.at(-1) : error);
    const call = request(url, options, resolve).on('error', fail);
    call.setTimeout(SILENCE_MS, () => call.destroy(new Error('nothing arrived for 15 minutes')));
    // Given a string, Node would walk it twice: to measure it, and to encode it.
    call.end(Buffer.from(withoutHalfPairs(String(body ?? ''))));
  });
}

export const httpFetch =
  (env: Env): typeof fetch =>
  async (target, init) => {
    const response = await httpRequest(String(target), env, init);
    const { statusCode: status = 0, statusMessage: statusText } = response;
    // A site's front page, or a network's sign-in, would otherwise be taken for a reply that broke off.
    if (status === 200 && response.headers['content-type']?.startsWith('text/html')) {
      response.destroy();
      throw new Error(WEB_PAGE);
    }
    const headers = new PlainHeaders(response.headers);
    const body = Readable.toWeb(response);
    return { ok: status >= 200 && status < 300, status, statusText, headers, body } as unknown as Response;
  };
