// The headers of every answer, and the limits on a request's size.
import { getRequestListener } from '@hono/node-server';
import type { MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { secureHeaders } from 'hono/secure-headers';
import { httpError } from './http-error';

export const securityHeaders = secureHeaders({
  // With no referrer at all, a browser would send its own forms with a null Origin.
  referrerPolicy: 'same-origin',
  strictTransportSecurity: 'max-age=15552000',
  contentSecurityPolicy: {
    defaultSrc: ["'self'"],
    styleSrc: ["'self'", "'unsafe-inline'"],
    imgSrc: ["'self'", 'data:'],
    baseUri: ["'none'"],
    formAction: ["'self'"],
    frameAncestors: ["'none'"],
  },
});

/** Node's default is too small: a URL may hold a long search, or name every shared project and channel. */
export const HTTP_OPTIONS = { maxHeaderSize: 128 * 1024 };

export function limitBodySize(maxSize: number): MiddlewareHandler {
  const refuse = () => Promise.reject(httpError(413, `A request holds at most ${maxSize / 1024} KiB.`));
  const limitChunked = bodyLimit({
    maxSize,
    onError(c) {
      c.header('Connection', 'close');
      return refuse();
    },
  });
  // `bodyLimit` is used only for chunked bodies, because it starts reading the stream. Node then cannot discard a body
  // that no route reads, and the next request on that connection fails.
  return (c, next) => {
    if (c.req.header('transfer-encoding')) return limitChunked(c, next);
    return Number(c.req.header('content-length')) > maxSize ? refuse() : next();
  };
}

/**
 * By default Hono's adapter closes a rejected upload after half a second, and on a slow line the client never sees the
 * error.
 */
export const requestListener = (app: { fetch: Parameters<typeof getRequestListener>[0] }) =>
  getRequestListener(app.fetch, { autoCleanupIncoming: false });
