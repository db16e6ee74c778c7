// The local dashboard. It has one user and no accounts, and every API request needs its token.
import { Hono, type MiddlewareHandler } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { errorMessage } from '../../base/errors';
import { waitForChange } from '../../base/notify';
import { notifyPath } from '../../chat/store';
import type { Grove } from '../../session/grove';
import { MAX_REQUEST_BYTES } from '../../sync/protocol';
import { isLoopback } from '../../sync/server-url';
import { limitBodySize, securityHeaders } from '../team/headers';
import { httpError } from '../team/http-error';
import { type Keys, linkWith } from './keys';
import type { LocalRoute } from './local';
import { activityRoutes } from './local-activity';
import { chatRoutes } from './local-chat';
import { localMemoryRoutes } from './local-memories';
import { WAIT_SECONDS } from './memory-routes';
import { appPage, assetRoutes } from './web-app';

/**
 * Checks the Host and Origin headers. Any port is allowed, since an editor or SSH may forward this one under another
 * number.
 */
const ownSiteOnly: MiddlewareHandler = (c, next) => {
  const asked = new URL(c.req.url);
  const origin = c.req.header('origin');
  if (!isLoopback(asked)) throw httpError(403, 'The dashboard answers only as 127.0.0.1 or localhost.');
  if (origin !== undefined && origin !== asked.origin) throw httpError(403, 'Requests must come from the dashboard.');
  c.header('Cache-Control', 'no-store');
  return next();
};

/** Changes with each commit to either store, by another process or by this one. */
const storesVersion = ({ db, chat }: Grove): string =>
  [db, chat].flatMap((store) => [store.value('PRAGMA data_version'), store.value('SELECT total_changes()')]).join('.');

export function localApp(grove: Grove, cwd: string, keys: Keys): Hono<LocalRoute> {
  const app = new Hono<LocalRoute>();
  // Unlike the team server, this shows every error's message, since the stores are the user's own.
  app.onError((error, c) =>
    c.json({ error: errorMessage(error) }, error instanceof HTTPException ? error.status : 422),
  );
  app.notFound((c) => c.json({ error: 'There is nothing at this address.' }, 404));
  app.use(securityHeaders, ownSiteOnly);
  app.route('/', assetRoutes());
  app.get('/', (c) => c.html(appPage('local')));
  app.use(async (c, next) => {
    const secret = c.req.header('authorization')?.replace(/^Bearer /, '') ?? '';
    if (!keys.isToken(secret) && !(c.req.path === '/api/token' && keys.spendTicket(secret)))
      throw httpError(401, 'Open the link that `grov dashboard` printed.');
    c.set('grove', grove);
    c.set('cwd', cwd);
    await next();
  }, limitBodySize(MAX_REQUEST_BYTES));
  app.post('/api/token', (c) => c.json({ token: keys.token }));
  app.post('/api/link', (c) => c.json({ url: linkWith(new URL(c.req.url).origin, keys.newTicket()) }));
  app.route('/api/chat', chatRoutes());
  app.route('/api', activityRoutes());
  app.route(
    '/api',
    localMemoryRoutes((c, known) =>
      waitForChange(notifyPath(grove.chat), () => [storesVersion(grove)].find((version) => version !== known), {
        timeout: WAIT_SECONDS * 1000,
        signal: c.req.raw.signal,
      }),
    ),
  );
  return app;
}
