import { once, setMaxListeners } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { errorCode, errorMessage } from '../../base/errors';
import type { Env } from '../../base/paths';
import { DEFAULT_PORT, safeUrl } from '../../sync/server-url';
import { teamApp } from './app';
import type { Logger } from './engine';
import { HTTP_OPTIONS, requestListener } from './headers';
import { createInvitation, type InvitationTerms } from './invitations';
import type { GithubApp, TeamNode } from './node';
import { DEFAULT_RATE } from './rate-limit';
import { followTeams } from './replicas';
import { openTeamStore, readFact, saveFact, serverHome, type TeamStore } from './store';
import { ensureTeam } from './teams';

/** How long a shutdown waits for requests in flight. */
const GRACE_MS = 8000;

export interface ServerOptions {
  port?: number;
  host?: string;
  publicUrl?: string;
  tls?: { cert: string; key: string };
  trustProxy?: boolean;
}

function parsePublicUrl(typed: string): string {
  const url = safeUrl(typed);
  if (url.pathname !== '/') throw new Error(`The public URL can have no path: give the server a host name of its own.`);
  return url.origin;
}

function readGithubApp(env: Env): GithubApp | undefined {
  const { GITHUB_CLIENT_ID: clientId, GITHUB_CLIENT_SECRET: clientSecret, GROVE_GITHUB_URL: url } = env;
  if (clientId && clientSecret) return { clientId, clientSecret, url: url && safeUrl(url).origin };
  if (clientId || clientSecret) throw new Error('Set both GITHUB_CLIENT_ID and GITHUB_CLIENT_SECRET, or neither.');
  return undefined;
}

function tlsServer({ cert, key }: NonNullable<ServerOptions['tls']>) {
  try {
    return createTlsServer({ ...HTTP_OPTIONS, cert: readFileSync(cert), key: readFileSync(key) });
  } catch (error) {
    const need = 'They must be a PEM certificate chain and its key, in UTF-8 and with no passphrase.';
    throw new Error(`Cannot use ${cert} and ${key}: ${errorMessage(error)}. ${need}`);
  }
}

function explainListenFailure(error: unknown, host: string, port: number): unknown {
  const reasons: Record<string, string> = {
    EADDRINUSE: `Port ${port} is in use. Choose another with --port.`,
    EACCES: `This user may not listen on port ${port}. Choose one from 1024 up with --port.`,
    EADDRNOTAVAIL: `${host} is no address of this machine. --host 0.0.0.0 listens on all of them.`,
  };
  const reason = reasons[String(errorCode(error))];
  return reason ? new Error(reason) : error;
}

/** Resolves once the node takes requests. */
export async function serveTeams(env: Env, options: ServerOptions, log: Logger) {
  const { port = DEFAULT_PORT, host = '127.0.0.1', tls, trustProxy = false } = options;
  const given = options.publicUrl && parsePublicUrl(options.publicUrl);
  const github = readGithubApp(env);
  const rate = Number(env.GROVE_RATE_LIMIT || DEFAULT_RATE);
  if (!(rate >= 1)) throw new Error('GROVE_RATE_LIMIT must be a number of requests a second, 1 or more.');
  const server = tls ? tlsServer(tls) : createServer(HTTP_OPTIONS);
  // Longer than a reverse proxy keeps an idle connection, so it never sends on one that is closing.
  server.keepAliveTimeout = 125_000;
  server.requestTimeout = 120_000;

  const database = await openTeamStore(env, log);
  try {
    await once(server.listen(port, host), 'listening');
  } catch (error) {
    await database.close();
    throw explainListenFailure(error, host, port);
  }
  const address = server.address() as AddressInfo;
  const local =
    address.address === '::1' ? '[::1]' : address.address.startsWith('127.') ? address.address : '127.0.0.1';
  const publicUrl = given || `${tls ? 'https' : 'http'}://${local}:${address.port}`;
  const stop = new AbortController();
  setMaxListeners(0, stop.signal);
  const replicas = followTeams(database, join(serverHome(env), 'replicas'), stop.signal, log);
  const store: TeamStore = {
    ...database,
    async finishErasures(team) {
      await Promise.all([database.finishErasures(), team && replicas.finishErasures(team)]);
    },
  };
  const node: TeamNode = {
    store,
    publicUrl,
    github,
    trustProxy,
    rate,
    log,
    stopping: stop.signal,
    replica: replicas.catchUp,
  };
  const logFailure = (error: unknown) => log('error', 'database', { message: errorMessage(error) });
  server.on('request', requestListener(teamApp(node)));
  // A failure is only logged, so that a node with a full disk still starts and serves reads.
  await saveFact(store.sql, 'public url', publicUrl).catch(logFailure);
  // The last run may have been killed between an erasure's commit and its scrub.
  store.finishErasures().catch(logFailure);
  log('info', 'listening', { url: publicUrl, host, port: address.port, database: store.engine, github: !!github });

  async function close(): Promise<void> {
    const closed = once(server.close(), 'close');
    stop.abort();
    const deadline = setTimeout(() => server.closeAllConnections(), GRACE_MS);
    await closed;
    clearTimeout(deadline);
    await Promise.all([replicas.close(), store.finishErasures().catch(logFailure)]);
    await store.close();
    log('info', 'stopped');
  }
  return { node, close };
}

/** For `grov server invite`. Creates the team if needed. The server need not be running. */
export async function inviteAsOperator(
  env: Env,
  team: string,
  terms: InvitationTerms & { user?: string; publicUrl?: string },
) {
  const given = terms.publicUrl && parsePublicUrl(terms.publicUrl);
  const store = await openTeamStore(env, () => {});
  try {
    return await store.write(async (trx) => {
      const publicUrl = given || (await readFact(trx, 'public url')) || `http://127.0.0.1:${DEFAULT_PORT}`;
      const { id, isNew } = await ensureTeam(trx, team);
      return { ...(await createInvitation(trx, publicUrl, id, terms)), team: id, new_team: isNew };
    });
  } finally {
    await store.close();
  }
}
