// Middleware that runs before the routes: cross-site checks, authentication, rate limits and team membership.
import type { Context, MiddlewareHandler } from 'hono';
import { getCookie, setCookie } from 'hono/cookie';
import type * as z from 'zod';
import { tryParse } from '../../base/json';
import { isLoopback } from '../../sync/server-url';
import { findPrincipal, type Principal, TOKEN_LIFETIMES_MS } from './accounts';
import { httpError, validate } from './http-error';
import type { PublicRoute, TeamNode, TeamRoute } from './node';
import { rateLimits } from './rate-limit';
import { requireMembership } from './teams';

export const SESSION_COOKIE = 'grove_session';

/** Over HTTPS, the `__Host-` prefix keeps a sibling domain from setting the cookie. */
const cookiePrefix = ({ publicUrl }: TeamNode) => (publicUrl.startsWith('https:') ? 'host' : undefined);

export const readCookie = (c: Context<PublicRoute>, name: string): string | undefined =>
  getCookie(c, name, cookiePrefix(c.var.node));

export function writeCookie(
  c: Context<PublicRoute>,
  name: string,
  value: string,
  ms = TOKEN_LIFETIMES_MS.browser ?? 0,
): void {
  setCookie(c, name, value, { prefix: cookiePrefix(c.var.node), httpOnly: true, sameSite: 'Lax', maxAge: ms / 1000 });
}

/** Rejects cross-site request forgery, and DNS rebinding against a server on loopback. */
export const sameSiteOnly: MiddlewareHandler<PublicRoute> = (c, next) => {
  const own = new URL(c.var.node.publicUrl);
  const asked = new URL(c.req.url);
  const isLocal = isLoopback(own);
  if (isLocal && !isLoopback(asked)) throw httpError(403, `This server answers as ${own.origin}. See --public-url.`);
  const origin = c.req.header('origin');
  const isOwn = origin === own.origin || (isLocal && origin === asked.origin);
  const needsOrigin = !['GET', 'HEAD'].includes(c.req.method) && (!c.req.path.startsWith('/api/') || hasSession(c));
  if (!isOwn && (origin !== undefined || needsOrigin)) throw httpError(403, `Requests must come from ${own.origin}.`);
  // PostgreSQL rejects a NUL in text, which would turn into a server error.
  if (c.req.url.includes('%00')) throw httpError(400, 'The address holds a NUL.');
  return next();
};

const hasSession = (c: Context<PublicRoute>) => readCookie(c, SESSION_COOKIE) !== undefined;

function clientAddress(c: Context<PublicRoute>): string {
  const forwarded = c.var.node.trustProxy && c.req.header('x-forwarded-for')?.split(',').at(-1)?.trim();
  return forwarded || c.env.incoming.socket.remoteAddress || '';
}

/** Authenticates the request, and counts it against the account's rate limit, or if it is anonymous, the address's. */
export function identify({ store, rate }: TeamNode): MiddlewareHandler<PublicRoute> {
  const { allowAccount, allowAnonymous } = rateLimits(rate);
  return async (c, next) => {
    const bearer = /^Bearer (\S+)$/i.exec(c.req.header('authorization') ?? '')?.[1];
    const token = bearer ?? readCookie(c, SESSION_COOKIE);
    const principal = token ? await findPrincipal(store.sql, token, bearer ? 'command' : 'browser') : undefined;
    if (!(principal ? allowAccount(principal.user.id) : allowAnonymous(clientAddress(c)))) {
      c.header('Retry-After', '1');
      throw httpError(429, 'Too many requests. Wait a moment.');
    }
    c.set('principal', principal);
    await next();
  };
}

export function requirePrincipal(principal: Principal | undefined): Principal {
  if (!principal) throw httpError(401, 'You are not signed in.');
  return principal;
}

export const membersOnly: MiddlewareHandler<TeamRoute> = async (c, next) => {
  const principal = requirePrincipal(c.var.principal);
  const membership = await requireMembership(c.var.node.store.sql, principal, c.req.param('team') ?? '');
  c.set('membership', membership);
  c.set('actor', { team: membership.id, user: principal.user });
  await next();
};

export const parseBody = async <Schema extends z.ZodType>(c: Context, schema: Schema): Promise<z.infer<Schema>> =>
  validate(schema, tryParse(await c.req.text()));
