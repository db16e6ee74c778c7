import { connect } from 'node:net';

/** Whether nothing listens at a URL's port. A timeout does not count, since a slow server is still somebody's. */
export function refusesConnections(url: string): Promise<boolean> {
  const { hostname, port } = new URL(url);
  return new Promise((resolve) => {
    const socket = connect({ host: hostname, port: Number(port), timeout: 3000 });
    const alive = () => {
      socket.destroy();
      resolve(false);
    };
    socket.on('connect', alive).on('timeout', alive);
    socket.on('error', (error: NodeJS.ErrnoException) => resolve(error.code === 'ECONNREFUSED'));
  });
}
