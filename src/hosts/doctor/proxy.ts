import type { Env } from '../../base/paths';
import { loadSettings } from '../../base/settings';
import { HOSTS, isInstalled } from '../install/hosts';
import { refusesConnections } from '../install/refuses-connections';
import { hostEndpoint, hostEnvironment } from '../own-models';
import { upstreamUrl } from '../proxy/addresses';
import { httpOrigin, identifyPortOwner } from '../proxy/handshake';
import { ROUTABLE } from '../proxy/routable';
import { ROUTED_HOST, readRoutes } from '../proxy/routes';
import type { DoctorCheck, DoctorFinding } from './check';

const THIS_MACHINE = /^https?:\/\/(localhost|127\.[\d.]+):\d+/;

/** A host retries such a URL for minutes. Grove's own routes are left out, since its proxy starts with a session. */
async function* deadBaseUrls(env: Env, reportedElsewhere: readonly string[]): AsyncIterable<DoctorFinding> {
  const ignored = [...reportedElsewhere, ...readRoutes(env).map(({ port }) => httpOrigin({ host: ROUTED_HOST, port }))];
  for (const { name, title } of HOSTS.filter((host) => isInstalled(env, host))) {
    const endpoint = await hostEndpoint(name, hostEnvironment(name, env));
    const origin = THIS_MACHINE.exec(endpoint?.baseUrl ?? '')?.[0];
    if (!origin || ignored.includes(origin) || !(await refusesConnections(origin))) continue;
    yield {
      problem: `${title} sends its requests to ${origin}, where nothing listens.`,
      fix: "Start that proxy (Grove's is `grov proxy`), or take the base URL out of the host's settings and your shell.",
    };
  }
}

export const proxyCheck = (reportedElsewhere: readonly string[]): DoctorCheck => ({
  name: 'Proxy',
  fix: 'Correct that, or run `grov init --no-proxy`.',
  async *run(env) {
    yield* deadBaseUrls(env, reportedElsewhere);
    const routes = readRoutes(env);
    if (routes.length === 0) yield 'No host is routed through it.';
    for (const { host, vendor } of ROUTABLE) {
      for (const { port } of routes.filter((route) => route.host === host.name)) {
        const address = { host: ROUTED_HOST, port };
        const upstream = upstreamUrl(loadSettings(env), vendor);
        const listener = await identifyPortOwner(env, address);
        const state = listener === 'grove' ? 'running' : 'starts with the next session';
        yield listener === 'foreign'
          ? {
              problem: `Another program holds port ${port}, so the prompts of ${host.title} are stopped.`,
              fix: 'Stop it, or run `grov init --proxy` to move to a free port.',
            }
          : `${host.title} goes through ${httpOrigin(address)} (${state}) to ${upstream.origin}.`;
      }
    }
  },
});
