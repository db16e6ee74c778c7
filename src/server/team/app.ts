import { type Context, Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { routePath } from 'hono/route';
import { errorMessage } from '../../base/errors';
import { VERSION } from '../../base/version';
import { MAX_REQUEST_BYTES } from '../../sync/protocol';
import { teamLibraryRoutes } from '../dashboard/team-library';
import { assetRoutes } from '../dashboard/web-app';
import { accountRoutes } from './account-routes';
import { browserRoutes } from './browser-routes';
import { identify, membersOnly, sameSiteOnly } from './guards';
import { HEADERS, limitTo } from './headers';
import type { OpenRoute, TeamNode } from './node';
import { errorPage } from './pages';
import { refusal } from './refusal';
import { readFact } from './store';
import { teamRoutes } from './team-routes';

const MAX_STRANGER_BYTES = 16 * 1024;

/** Of a failure's own words, which may quote a query, a caller learns only this much. */
const failureText = (error: Error) =>
  /disk is full|no space left/i.test(error.message)
    ? "The server's disk is full. Tell its operator."
    : 'The server failed. Try again; its log has the cause.';

function answerError(error: Error, c: Context<OpenRoute>): Response | Promise<Response> {
  const isRefusal = error instanceof HTTPException;
  if (!isRefusal) c.var.node.log('error', 'failure', { route: routePath(c), message: errorMessage(error) });
  const [status, message] = isRefusal ? [error.status, error.message] : [503 as const, failureText(error)];
  return c.req.path.startsWith('/api/') ? c.json({ error: message }, status) : c.html(errorPage(message), status);
}

export function teamApp(node: TeamNode): Hono<OpenRoute> {
  const forAccounts = limitTo(MAX_REQUEST_BYTES);
  const forStrangers = limitTo(MAX_STRANGER_BYTES);
  const app = new Hono<OpenRoute>();
  app.onError(answerError).notFound((c) => answerError(refusal(404, 'There is nothing at this address.'), c));
  app.use(async (c, next) => {
    const start = performance.now();
    c.set('node', node);
    c.header('Cache-Control', 'no-store');
    await next();
    if (node.stopping.aborted) c.header('Connection', 'close');
    // The route's pattern and not its path, which may hold an invitation.
    const request = { method: c.req.method, route: routePath(c), status: c.res.status, user: c.var.visitor?.user.id };
    node.log('info', 'request', { ...request, ms: Math.round(performance.now() - start) });
  });
  // Before the guards, since a load balancer asks by address and often.
  app.get('/health', async (c) => {
    const isUp = await readFact(node.store.sql, 'format').then(Boolean, () => false);
    const ok = isUp && !node.stopping.aborted;
    return c.json({ status: ok ? 'ok' : 'unavailable', version: VERSION, database: node.store.engine }, ok ? 200 : 503);
  });
  app.use(HEADERS, sameSiteOnly);
  app.route('/', assetRoutes());
  app.use(identify(node));
  app.use('/api/teams/:team/*', membersOnly);
  app.use((c, next) => (c.var.visitor ? forAccounts : forStrangers)(c, next));
  app.route('/api/teams/:team', teamRoutes());
  app.route('/api/teams/:team', teamLibraryRoutes());
  app.route('/api', accountRoutes());
  app.route('/', browserRoutes());
  return app;
}
