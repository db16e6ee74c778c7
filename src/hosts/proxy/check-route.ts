import { errorMessage } from '../../base/errors';
import type { Advice, SessionEvent } from '../../base/events';
import { readText } from '../../base/files';
import type { Env } from '../../base/paths';
import { ensureProxy } from './ensure-proxy';
import type { SessionReport } from './handshake';
import { ROUTED_HOST, type Route, readRoutes } from './routes';

/** The proxy's port, if this session's requests go there. */
function portInUse({ host, file, port, earlierPorts, assignments }: Route, env: Env): number | undefined {
  // Claude Code passes its hooks the base URL in use. That may be a project's own, or the proxy's port from before it
  // moved.
  const shown = host === 'claude' && env.ANTHROPIC_BASE_URL;
  if (shown) return [port, ...earlierPorts].find((known) => shown === `http://${ROUTED_HOST}:${known}`);
  return assignments.slice(0, 1).some(({ value }) => readText(file)?.includes(`${value}`)) ? port : undefined;
}

/** If the host is routed, makes sure that the proxy is running. Returns the reason if the host must not connect. */
export async function findRouteProblem(env: Env, host: string, visit?: SessionReport): Promise<string | undefined> {
  const port = readRoutes(env)
    .map((route) => route.host === host && portInUse(route, env))
    .find(Boolean);
  if (!port) return undefined;
  return ensureProxy(env, { host: ROUTED_HOST, port }, visit).catch(
    (error) => `Grove cannot check its proxy: ${errorMessage(error)}`,
  );
}

/**
 * For a routed host, makes sure that the proxy is running, even while Grove is paused. Returns advice only if that
 * fails.
 */
export async function checkRoute(env: Env, event: SessionEvent): Promise<Advice | undefined> {
  const { type, host, session, agent } = event;
  if (agent || (type !== 'start' && type !== 'prompt' && type !== 'end')) return undefined;
  const problem = await findRouteProblem(env, host, { session, ended: type === 'end' });
  if (!problem || type === 'end') return undefined;
  return type === 'prompt' ? { deny: problem } : { notice: problem };
}
