import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { errorCode } from '../../base/errors';
import type { Grove } from '../../session/grove';
import { HTTP_OPTIONS, requestListener } from '../team/headers';
import { createKeys, linkWith } from './keys';
import { localApp } from './local-app';

export const DEFAULT_DASHBOARD_PORT = 7421;

/** Resolves once it takes requests. With no `port`, it uses the default port, or any free one if that is taken. */
export async function serveDashboard(grove: Grove, cwd: string, port?: number) {
  const keys = createKeys();
  const server = createServer(HTTP_OPTIONS, requestListener(localApp(grove, cwd, keys)));
  const listen = (on: number) => once(server.listen(on, '127.0.0.1'), 'listening');
  await listen(port ?? DEFAULT_DASHBOARD_PORT).catch((error) => {
    if (errorCode(error) !== 'EADDRINUSE') throw error;
    if (port === undefined) return listen(0);
    throw new Error(`Port ${port} is in use. Choose another with --port.`);
  });
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    origin,
    token: keys.token,
    url: linkWith(origin, keys.token),
    oneTimeUrl: () => linkWith(origin, keys.newTicket()),
    async close(): Promise<void> {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}
