// What every request passes before a route sees it.
import type { Context, MiddlewareHandler } from 'hono';
import { getCookie, setCookie } from 'hono/cookie';
import type * as z from 'zod';
import { tryParse } from '../../base/json';
import { isLoopback } from '../../sync/server-url';
import { findVisitor, LIFETIMES, type Visitor } from './accounts';
import type { OpenRoute, TeamNode, TeamRoute } from './node';
import { rateLimits } from './rate-limit';
import { checked, refusal } from './refusal';
import { requireMembership } from './teams';

export const SESSION_COOKIE = 'grove_session';

/** Over HTTPS the name's prefix keeps a sibling domain from setting the cookie. */
const prefixOf = ({ publicUrl }: TeamNode) => (publicUrl.startsWith('https:') ? 'host' : undefined);

export const readCookie = (c: Context<OpenRoute>, name: string): string | undefined =>
  getCookie(c, name, prefixOf(c.var.node));

export function writeCookie(c: Context<OpenRoute>, name: string, value: string, ms = LIFETIMES.browser ?? 0): void {
  setCookie(c, name, value, { prefix: prefixOf(c.var.node), httpOnly: true, sameSite: 'Lax', maxAge: ms / 1000 });
}

/** Turns away what a page of another site could make a browser send. */
export const sameSiteOnly: MiddlewareHandler<OpenRoute> = (c, next) => {
  const own = new URL(c.var.node.publicUrl);
  const asked = new URL(c.req.url);
  const isLocal = isLoopback(own);
  if (isLocal && !isLoopback(asked)) throw refusal(403, `This server answers as ${own.origin}. See --public-url.`);
  const origin = c.req.header('origin');
  const isOwn = origin === own.origin || (isLocal && origin === asked.origin);
  const needsOrigin = !['GET', 'HEAD'].includes(c.req.method) && (!c.req.path.startsWith('/api/') || hasSession(c));
  if (!isOwn && (origin !== undefined || needsOrigin)) throw refusal(403, `Requests must come from ${own.origin}.`);
  // PostgreSQL cannot hold one.
  if (c.req.url.includes('%00')) throw refusal(400, 'The address holds a NUL.');
  return next();
};

const hasSession = (c: Context<OpenRoute>) => readCookie(c, SESSION_COOKIE) !== undefined;

function addressOf(c: Context<OpenRoute>): string {
  const forwarded = c.var.node.trustProxy && c.req.header('x-forwarded-for')?.split(',').at(-1)?.trim();
  return forwarded || c.env.incoming.socket.remoteAddress || '';
}

/** Finds who is asking, and counts the request against their account, or for a stranger, their address. */
export function identify({ store, rate }: TeamNode): MiddlewareHandler<OpenRoute> {
  const { ofAccounts, ofStrangers } = rateLimits(rate);
  return async (c, next) => {
    const bearer = /^Bearer (\S+)$/i.exec(c.req.header('authorization') ?? '')?.[1];
    const token = bearer ?? readCookie(c, SESSION_COOKIE);
    const visitor = token ? await findVisitor(store.sql, token, bearer ? 'command' : 'browser') : undefined;
    if (!(visitor ? ofAccounts(visitor.user.id) : ofStrangers(addressOf(c)))) {
      c.header('Retry-After', '1');
      throw refusal(429, 'Too many requests. Wait a moment.');
    }
    c.set('visitor', visitor);
    await next();
  };
}

export function requireVisitor(visitor: Visitor | undefined): Visitor {
  if (!visitor) throw refusal(401, 'You are not signed in.');
  return visitor;
}

export const membersOnly: MiddlewareHandler<TeamRoute> = async (c, next) => {
  const visitor = requireVisitor(c.var.visitor);
  const membership = await requireMembership(c.var.node.store.sql, visitor, c.req.param('team') ?? '');
  c.set('membership', membership);
  c.set('actor', { team: membership.id, user: visitor.user });
  await next();
};

export const parseBody = async <Schema extends z.ZodType>(c: Context, schema: Schema): Promise<z.infer<Schema>> =>
  checked(schema, tryParse(await c.req.text()));
