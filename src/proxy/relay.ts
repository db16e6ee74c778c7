// Moves bytes between a client and the upstream. It knows nothing of what they mean.
import type { ClientRequest, IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { errorCode, errorMessage } from '../base/errors';
import { totalLength } from './chunks';
import type { Upstream } from './upstream';

export const MAX_BODY_BYTES = 64 * 1024 * 1024;

/** These describe one connection, not the message. */
const HOP_HEADER =
  /^(connection|keep-alive|proxy-connection|proxy-authorization|upgrade|http2-settings|te|expect|host)$/i;
const FRAMING_HEADER = /^(content-length|transfer-encoding)$/i;

/**
 * `whileWaiting` is put off for this long, so that a response that comes at once, as a local server's may, is not held
 * up by it. That cuts the time that the proxy adds to a 1 MB request by over a third.
 */
const FAST_RESPONSE_MS = 15;

interface UpstreamResponse {
  status: number;
  headers: IncomingHttpHeaders;
  /** As much of the body as arrived. */
  chunks: Buffer[];
}

export interface RelayedRequest {
  upstream: Upstream;
  path: string;
  /** Sent in place of the request's own body, which has been read. The list is emptied, to free the bytes. */
  body?: Buffer[];
  /** If there is no `body`, the chunks of the request's own body are added to this list as they pass. */
  copy?: Buffer[];
  /**
   * Called while the model works, unless the response is over by then. Passing it also keeps a copy of the response.
   */
  whileWaiting?: () => void;
}

const without = (raw: string[], unwanted: RegExp) => raw.filter((_, at) => !unwanted.test(raw[at - (at % 2)] ?? ''));

/** The request's headers for the upstream, in their order and spelling; with `body`, framed for it. */
export function forwardedHeaders(raw: string[], body?: Buffer[]): string[] {
  const headers = without(raw, HOP_HEADER);
  if (!body) return headers;
  return [...without(headers, FRAMING_HEADER), 'content-length', String(totalLength(body))];
}

/** An error of the proxy's own, in a shape that the clients of both vendors show. */
export function refuse(res: ServerResponse, status: number, type: string, message: string): void {
  if (res.headersSent) return;
  const body = JSON.stringify({ type: 'error', error: { type, message: `Grove proxy: ${message}` } });
  res.writeHead(status, { 'content-type': 'application/json', 'content-length': Buffer.byteLength(body) }).end(body);
}

/** Hands each chunk of the body to `take`. Settles with whether all of it came and was within the limit. */
export function receive(req: IncomingMessage, res: ServerResponse, take: (chunk: Buffer) => void): Promise<boolean> {
  let size = 0;
  return new Promise((resolve) => {
    const onData = (chunk: Buffer) => {
      size += chunk.length;
      if (size <= MAX_BODY_BYTES) return take(chunk);
      req.off('data', onData);
      if (res.headersSent) res.destroy();
      else refuseTooLarge(res);
      resolve(false);
    };
    req
      .on('data', onData)
      .once('end', () => resolve(true))
      .once('close', () => resolve(false));
  });
}

export const refuseTooLarge = (res: ServerResponse): void =>
  refuse(res, 413, 'request_too_large', 'a request may hold at most 64 MB.');

/** Streams the request's body upstream. There is no backpressure, since the limit on a body bounds what can pile up. */
async function forwardBody(req: IncomingMessage, res: ServerResponse, call: ClientRequest, copy?: Buffer[]) {
  const isWhole = await receive(req, res, (chunk) => {
    copy?.push(chunk);
    if (!call.destroyed) call.write(chunk);
  });
  if (isWhole) call.end();
  else copy?.splice(0);
}

/** Settles when the client has the whole answer or is gone, with the copy of it if one was asked for. */
export function relay(
  req: IncomingMessage,
  res: ServerResponse,
  options: RelayedRequest,
): Promise<UpstreamResponse | undefined> {
  const { upstream, path, body, whileWaiting } = options;
  if (res.destroyed) return Promise.resolve(undefined);
  const call = upstream.request(req.method ?? 'GET', path, forwardedHeaders(req.rawHeaders, body));
  let answer: UpstreamResponse | undefined;

  // Flushes what has been written, then drops the connection, so that the client sees the response as incomplete.
  const dropConnection = () => res.socket?.destroySoon();
  call.on('error', (error) => {
    if (answer) return;
    if (errorCode(error) === 'ECONNRESET' || errorCode(error) === 'EPIPE') return dropConnection();
    refuse(res, 502, 'api_error', `cannot reach ${upstream.url.origin}: ${errorMessage(error) || errorCode(error)}`);
  });

  call.once('response', (response) => {
    const chunks: Buffer[] = [];
    let size = 0;
    answer = { status: response.statusCode ?? 502, headers: response.headers, chunks };
    response.on('error', dropConnection);
    try {
      res.sendDate = false;
      res.writeHead(
        answer.status,
        response.statusMessage,
        without(without(response.rawHeaders, HOP_HEADER), /^transfer-encoding$/i),
      );
    } catch {
      // Node's client accepts some status lines that its server refuses to write.
      return dropConnection();
    }
    response.pipe(res);
    response.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (whileWaiting && size <= MAX_BODY_BYTES) chunks.push(chunk);
    });
    setImmediate(() => {
      // Node holds headers back until the first chunk, which may be long in coming.
      if (size === 0 && !res.writableEnded) res.flushHeaders();
    });
  });

  if (body) {
    for (const piece of body.splice(0)) call.write(piece);
    call.end();
  } else {
    void forwardBody(req, res, call, options.copy);
  }

  let timer: NodeJS.Timeout | undefined;
  call.once('finish', () => {
    if (whileWaiting && !res.destroyed) timer = setTimeout(whileWaiting, FAST_RESPONSE_MS);
  });

  return new Promise((resolve) => {
    res.once('close', () => {
      clearTimeout(timer);
      // This aborts a call that is still running. One that has ended has already returned its socket to the pool.
      call.destroy();
      resolve(answer);
    });
  });
}
