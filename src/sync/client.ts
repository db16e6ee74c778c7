import { buffer } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { errorMessage } from '../base/errors';
import { asObject, asString, tryParse } from '../base/json';
import { clip, oneLine } from '../base/text';
import { httpRequest } from '../models/http-fetch';
import { MAX_WAIT_SECONDS } from './protocol';
import { safeUrl } from './server-url';

const TIMEOUT_MS = (MAX_WAIT_SECONDS + 15) * 1000;
const RATE_RETRIES = 5;

/** Calls a route below /api. If the server answers with an error, the thrown error has its HTTP `status`. */
export type ApiCall = <Answer>(method: string, path: string, body?: object, signal?: AbortSignal) => Promise<Answer>;

export const httpStatus = (error: unknown): unknown => asObject(error).status;

export const teamPath = (team: string, ...rest: (string | number)[]): string =>
  `/teams/${[team, ...rest].map(encodeURIComponent).join('/')}`;

/** For a response that came from a reverse proxy or another program, and not from a Grove server. */
function explainForeignResponse(origin: string, status: number): string {
  if (status >= 502 && status <= 504) return `The Grove server behind ${origin} is down (status ${status}).`;
  if (status === 413) return `A proxy before ${origin} refuses large requests. Its operator must allow 4 MiB.`;
  if (status >= 300 && status < 400) return `${origin} redirects to another address. Sign in to the server's own.`;
  return `${origin} does not answer as a Grove server (status ${status}).`;
}

export function createClient({ server, token }: { server: string; token?: string }): ApiCall {
  const { origin } = safeUrl(server);
  const headers = {
    'Content-Type': 'application/json',
    'Accept-Encoding': 'gzip',
    'User-Agent': 'grove',
    ...(token && { Authorization: `Bearer ${token}` }),
  };

  async function sendRequest(method: string, path: string, body?: string, signal?: AbortSignal) {
    const controller = new AbortController();
    const timer = setTimeout(() => controller.abort(new Error('no answer in time')), TIMEOUT_MS);
    const cancel = () => controller.abort(signal?.reason);
    signal?.addEventListener('abort', cancel);
    try {
      signal?.throwIfAborted();
      // No redirect is followed, since one could lead the token to another host or to plain HTTP, and no proxy is used.
      const response = await httpRequest(
        `${origin}/api${path}`,
        {},
        { method, headers, body, signal: controller.signal },
      );
      const bytes = await buffer(response);
      const text = response.headers['content-encoding'] === 'gzip' ? gunzipSync(bytes) : bytes;
      return { status: response.statusCode ?? 0, answer: tryParse(text.toString()) };
    } catch (error) {
      throw new Error(`Cannot reach ${origin}: ${errorMessage(controller.signal.reason ?? error)}.`);
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener('abort', cancel);
    }
  }

  return async <Answer>(method: string, path: string, body?: object, signal?: AbortSignal) => {
    for (let attempt = 0; ; attempt++) {
      const { status, answer } = await sendRequest(method, path, body && JSON.stringify(body), signal);
      if (status === 200 && answer) return answer as Answer;
      if (status === 429 && attempt < RATE_RETRIES) await sleep(1000, undefined, { signal });
      else {
        const message = asString(asObject(answer).error) ?? explainForeignResponse(origin, status);
        throw Object.assign(new Error(clip(oneLine(message), 400) + (status === 401 ? ' Run `grov login`.' : '')), {
          status,
        });
      }
    }
  };
}
