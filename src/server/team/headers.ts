// The headers of every answer, and the limits on a request's size.
import { getRequestListener } from '@hono/node-server';
import type { MiddlewareHandler } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { secureHeaders } from 'hono/secure-headers';
import { refusal } from './refusal';

export const HEADERS = secureHeaders({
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

/** An address may hold a long search, or name every shared project and channel. */
export const HTTP = { maxHeaderSize: 128 * 1024 };

export function limitTo(maxSize: number): MiddlewareHandler {
  const refuse = () => Promise.reject(refusal(413, `A request holds at most ${maxSize / 1024} KiB.`));
  const ofUnknownLength = bodyLimit({
    maxSize,
    onError(c) {
      c.header('Connection', 'close');
      return refuse();
    },
  });
  // `bodyLimit` starts to read. Node cannot then skip a body that no route wants, and the connection's next request fails.
  return (c, next) => {
    if (c.req.header('transfer-encoding')) return ofUnknownLength(c, next);
    return Number(c.req.header('content-length')) > maxSize ? refuse() : next();
  };
}

/** By default the adapter cuts off a refused upload after half a second, and on a slow line the reason is lost with it. */
export const requestListener = (app: { fetch: Parameters<typeof getRequestListener>[0] }) =>
  getRequestListener(app.fetch, { autoCleanupIncoming: false });
