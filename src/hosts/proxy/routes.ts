// Which hosts `grov init --proxy` has pointed at the proxy, and what it changed to do so.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../../base/files';
import { asArray, tryParse } from '../../base/json';
import { type Env, grovHome } from '../../base/paths';

export const ROUTED_HOST = '127.0.0.1';

/** Set for the MCP server of a host that waits for that server before it connects. It names the host. */
export const GATE_VARIABLE = 'GROV_ROUTED';

export interface ConfigValue {
  path: string[];
  value: string | boolean;
}

/**
 * A value that Grove put in a host's config. `before` is the value that it replaced. If there was none, `made` counts
 * the keys at the end of `path` that Grove had to create.
 */
export interface Assignment extends ConfigValue {
  before?: unknown;
  made: number;
}

export interface Route {
  host: string;
  file: string;
  port: number;
  /** The proxy's former ports, which sessions that were already running may still use. */
  earlierPorts: number[];
  /** The base URL comes first. */
  assignments: Assignment[];
  /** The host's former base URL, if that became the upstream. */
  adopted?: string;
}

export const routesPath = (env: Env): string => join(grovHome(env), 'routes.json');

export function readRoutes(env: Env): Route[] {
  const path = routesPath(env);
  return existsSync(path) ? (asArray(tryParse(readText(path) ?? '')) as Route[]) : [];
}
