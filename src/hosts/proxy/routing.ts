// Points a host at the proxy, and back again.
import { mkdirSync, rmSync } from 'node:fs';
import writeFileAtomic from 'write-file-atomic';
import { asObject, asString } from '../../base/json';
import { type Env, grovHome } from '../../base/paths';
import { saveSetting } from '../../base/save-setting';
import { readSettingsFile } from '../../base/settings';
import { assertWritable, readConfig, replaceConfig } from '../install/config-file';
import type { ConfigChange } from '../install/entries';
import { type ConfigFormat, valueAt } from '../install/format';
import type { Host } from '../install/hosts';
import { type FileChanges, type InstallOptions, unwire } from '../install/installer';
import { parseUpstream } from './addresses';
import { httpOrigin, proxyToken } from './handshake';
import { ROUTABLE, type RoutableHost } from './routable';
import { type Assignment, type ConfigValue, ROUTED_HOST, type Route, readRoutes, routesPath } from './routes';

const BYTE_ORDER_MARK = /^\ufeff/;

const findRoute = (env: Env, routable: RoutableHost): Route | undefined =>
  readRoutes(env).find(({ file }) => file === routable.file(env).path);

function saveRoute(env: Env, file: string, route: Route | undefined): void {
  const routes = [...readRoutes(env).filter((other) => other.file !== file), ...(route ? [route] : [])];
  mkdirSync(grovHome(env), { recursive: true, mode: 0o700 });
  if (routes.length === 0) rmSync(routesPath(env), { force: true });
  else writeFileAtomic.sync(routesPath(env), `${JSON.stringify(routes, null, 2)}\n`, { mode: 0o600 });
}

function assign(format: ConfigFormat, text: string, { path, value }: ConfigValue) {
  const document = format.parse(text);
  const present = path.findIndex((_, depth) => valueAt(document, path.slice(0, depth + 1)) === undefined);
  const depth = present < 0 ? path.length : document === undefined ? 0 : present + 1;
  const nested = path.slice(depth).reduceRight<unknown>((inner, key) => ({ [key]: inner }), value);
  const made = present < 0 ? 0 : path.length - present;
  const assignment: Assignment = { path, value, before: valueAt(document, path), made };
  return { edited: format.set(text, path.slice(0, depth), nested), assignment };
}

/** Leaves a value alone if the user has changed it since. */
function undoAssignment(format: ConfigFormat, text: string, { path, value, before, made }: Assignment): string {
  const document = format.parse(text);
  if (valueAt(document, path) !== value) return text;
  if (made === 0) return format.set(text, path, before);
  const parent = path.slice(0, -1);
  const isEmptied = made > 1 && Object.keys(asObject(valueAt(document, parent))).length === 1;
  return format.remove(text, isEmptied ? parent : path);
}

/** A host's config as it is, and as it would be had Grove never routed it. */
function inspect(env: Env, routable: RoutableHost) {
  const { path, format } = routable.file(env);
  const original = readConfig(path);
  const text = original?.replace(BYTE_ORDER_MARK, '') ?? '';
  const route = findRoute(env, routable);
  const unrouted = route?.assignments.reduceRight((edited, made) => undoAssignment(format, edited, made), text) ?? text;

  function changesTo(edited: string, assignments: Assignment[]): FileChanges[] {
    const from = format.parse(text);
    const to = format.parse(edited);
    const changes = assignments.flatMap(({ path: keys }): ConfigChange[] => {
      const old = valueAt(from, keys);
      const next = valueAt(to, keys);
      const verb = old === undefined ? 'add' : next === undefined ? 'remove' : 'update';
      return old === next ? [] : [{ verb, what: `${keys.at(-1)}` }];
    });
    if (changes.length > 0) assertWritable(path);
    return changes.length > 0 ? [{ path, changes }] : [];
  }

  function write(edited: string): void {
    const mark = BYTE_ORDER_MARK.exec(original ?? '')?.[0] ?? '';
    if (!replaceConfig(path, original, mark + edited)) throw new Error(`${path} changed while it was being edited.`);
  }

  return { path, format, route, unrouted, changesTo, write };
}

/** How a host would be routed. `former` is the base URL that it has apart from Grove. */
export function planRoute(env: Env, routable: RoutableHost) {
  const state = inspect(env, routable);
  const { format, unrouted, route, path } = state;
  const config = asObject(format.parse(unrouted));
  const plan = routable.plan(config, env);
  if ('skip' in plan) return plan;
  // A shell inside a routed session inherits the proxy's own URL.
  const isProxy = (url: string) =>
    /\/grov-\w{32,}/.test(url) || readRoutes(env).some(({ assignments }) => assignments[0]?.value === url);
  const inherited = plan.inherited && !isProxy(plan.inherited) ? plan.inherited : undefined;
  const former = asString(valueAt(config, plan.path)) ?? inherited ?? route?.adopted;
  if (former) parseUpstream(former, `${plan.path.at(-1)} (in ${path} or the environment)`);
  return { ...plan, ...state, keys: plan.path, former };
}

export type PlannedRoute = Exclude<ReturnType<typeof planRoute>, { skip: string }>;

export function route(
  env: Env,
  routable: RoutableHost,
  planned: PlannedRoute,
  port: number,
  dryRun: boolean,
): FileChanges[] {
  const { format, keys, former } = planned;
  // Codex appends `/responses` directly to its base URL, so the base URL must include `/v1` if the upstream's does.
  const version = routable.vendor === 'openai' && (!former || /\/v1\/*$/.test(former)) ? '/v1' : '';
  const extras = planned.extras(!!former);
  const assignments: Assignment[] = [];
  let text = planned.unrouted;
  const baseUrl = { path: keys, value: httpOrigin({ host: ROUTED_HOST, port }) + version };
  for (const wanted of [baseUrl, ...extras]) {
    const { edited, assignment } = assign(format, text, wanted);
    assignments.push(assignment);
    text = edited;
  }
  const changes = planned.changesTo(text, assignments);
  if (dryRun) return changes;
  // Creates the token now, since the disk may be full when a hook first needs it.
  proxyToken(env);
  const known = planned.route ? [...planned.route.earlierPorts, planned.route.port] : [];
  const earlierPorts = known.filter((other) => other !== port);
  // Saved before the config is changed: hooks start the proxy only for a route that they know of.
  saveRoute(env, planned.path, {
    host: routable.host.name,
    file: planned.path,
    port,
    earlierPorts,
    assignments,
    adopted: former,
  });
  if (changes.length > 0) planned.write(text);
  return changes;
}

export async function unroute(env: Env, { name }: Host, { dryRun }: InstallOptions = {}): Promise<FileChanges[]> {
  const routable = ROUTABLE.find(({ host }) => host.name === name);
  if (!routable || !findRoute(env, routable)) return [];
  const { path, route, unrouted, changesTo, write } = inspect(env, routable);
  const changes = changesTo(unrouted, route?.assignments ?? []);
  if (dryRun) return changes;
  if (changes.length > 0) write(unrouted);
  saveRoute(env, path, undefined);
  const setting = `proxy.${routable.vendor}` as const;
  const isShared = readRoutes(env).some(({ host }) => host === name);
  if (route?.adopted && !isShared && readSettingsFile(env).values[setting] === route.adopted)
    saveSetting(env, setting, undefined);
  return changes;
}

/** Removes the route before the hooks, since without the hooks nothing would start the proxy. */
export const unrouteAndUnwire: typeof unwire = async (...edit) => [
  ...(await unroute(...edit)),
  ...(await unwire(...edit)),
];
