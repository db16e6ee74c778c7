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

/** An answer that comes at once, as a local server's may, goes out before other work is done. */
const PROMPT_ANSWER_MS = 15;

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
  /** Without `body`, gets the chunks of the request's own as they pass. */
  copy?: Buffer[];
  /** Asks for a copy of the answer. It is called while the model works, unless the answer is over by then. */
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
  passage: RelayedRequest,
): Promise<UpstreamResponse | undefined> {
  const { upstream, path, body, whileWaiting } = passage;
  if (res.destroyed) return Promise.resolve(undefined);
  const call = upstream.request(req.method ?? 'GET', path, forwardedHeaders(req.rawHeaders, body));
  let answer: UpstreamResponse | undefined;

  // What has been written still reaches the client, but the end of the message never does.
  const cut = () => res.socket?.destroySoon();
  call.on('error', (error) => {
    if (answer) return;
    if (errorCode(error) === 'ECONNRESET' || errorCode(error) === 'EPIPE') return cut();
    refuse(res, 502, 'api_error', `cannot reach ${upstream.url.origin}: ${errorMessage(error) || errorCode(error)}`);
  });

  call.once('response', (response) => {
    const chunks: Buffer[] = [];
    let size = 0;
    answer = { status: response.statusCode ?? 502, headers: response.headers, chunks };
    response.on('error', cut);
    try {
      res.sendDate = false;
      res.writeHead(
        answer.status,
        response.statusMessage,
        without(without(response.rawHeaders, HOP_HEADER), /^transfer-encoding$/i),
      );
    } catch {
      // Node reads some status lines that it will not write.
      return cut();
    }
    response.pipe(res);
    response.on('data', (chunk: Buffer) => {
      size += chunk.length;
      if (whileWaiting && size <= MAX_BODY_BYTES) chunks.push(chunk);
    });
    setImmediate(() => {
      // Headers that came alone go out alone; otherwise they have shared a packet with the first chunk.
      if (size === 0 && !res.writableEnded) res.flushHeaders();
    });
  });

  if (body) {
    for (const piece of body.splice(0)) call.write(piece);
    call.end();
  } else {
    void forwardBody(req, res, call, passage.copy);
  }

  let timer: NodeJS.Timeout | undefined;
  call.once('finish', () => {
    if (whileWaiting && !res.destroyed) timer = setTimeout(whileWaiting, PROMPT_ANSWER_MS);
  });

  return new Promise((resolve) => {
    res.once('close', () => {
      clearTimeout(timer);
      // A call that has ended keeps its connection for the next.
      call.destroy();
      resolve(answer);
    });
  });
}
