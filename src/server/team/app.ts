import { type Context, Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { routePath } from 'hono/route';
import { errorMessage } from '../../base/errors';
import { VERSION } from '../../base/version';
import { MAX_REQUEST_BYTES } from '../../sync/protocol';
import { assetRoutes } from '../dashboard/web-app';
import { accountRoutes } from './account-routes';
import { browserRoutes } from './browser-routes';
import { identify, membersOnly, sameSiteOnly } from './guards';
import { limitBodySize, securityHeaders } from './headers';
import { httpError } from './http-error';
import type { PublicRoute, TeamNode } from './node';
import { errorPage } from './pages';
import { readFact } from './store';
import { teamRoutes } from './team-routes';

const MAX_ANONYMOUS_BYTES = 16 * 1024;

/** The error's own message may quote a query, so the client is told only this. */
const failureText = (error: Error) =>
  /disk is full|no space left/i.test(error.message)
    ? "The server's disk is full. Tell its operator."
    : 'The server failed. Try again; its log has the cause.';

function answerError(error: Error, c: Context<PublicRoute>): Response | Promise<Response> {
  const isClientError = error instanceof HTTPException;
  if (!isClientError) c.var.node.log('error', 'failure', { route: routePath(c), message: errorMessage(error) });
  const status = isClientError ? error.status : 503;
  const message = isClientError ? error.message : failureText(error);
  return c.req.path.startsWith('/api/') ? c.json({ error: message }, status) : c.html(errorPage(message), status);
}

export function teamApp(node: TeamNode): Hono<PublicRoute> {
  const limitSignedIn = limitBodySize(MAX_REQUEST_BYTES);
  const limitAnonymous = limitBodySize(MAX_ANONYMOUS_BYTES);
  const app = new Hono<PublicRoute>();
  app.onError(answerError).notFound((c) => answerError(httpError(404, 'There is nothing at this address.'), c));
  app.use(async (c, next) => {
    const start = performance.now();
    c.set('node', node);
    c.header('Cache-Control', 'no-store');
    await next();
    if (node.stopping.aborted) c.header('Connection', 'close');
    // Logs the route's pattern, since the path may hold an invitation's secret.
    const request = { method: c.req.method, route: routePath(c), status: c.res.status, user: c.var.principal?.user.id };
    node.log('info', 'request', { ...request, ms: Math.round(performance.now() - start) });
  });
  // Registered before the Host check and the rate limit, since a load balancer polls it often, and by IP address.
  app.get('/health', async (c) => {
    const isUp = await readFact(node.store.sql, 'format').then(Boolean, () => false);
    const ok = isUp && !node.stopping.aborted;
    return c.json({ status: ok ? 'ok' : 'unavailable', version: VERSION, database: node.store.engine }, ok ? 200 : 503);
  });
  app.use(securityHeaders, sameSiteOnly);
  app.route('/', assetRoutes());
  app.use(identify(node));
  app.use('/api/teams/:team/*', membersOnly);
  app.use((c, next) => (c.var.principal ? limitSignedIn : limitAnonymous)(c, next));
  app.route('/api/teams/:team', teamRoutes());
  app.route('/api', accountRoutes());
  app.route('/', browserRoutes());
  return app;
}
