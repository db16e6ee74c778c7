import { setFlagsFromString } from 'node:v8';
import type { Env } from '../base/paths';
import type { McpOptions } from './server';

/**
 * Serves on stdin and stdout. One server runs for each session, all day: with V8's defaults it grows to 120 MB, and with
 * these flags to 90. They are set before the server is loaded, since loading it would already enlarge the heap.
 */
export async function startMcp(env: Env, cwd: string, options: McpOptions): Promise<void> {
  setFlagsFromString('--optimize-for-size');
  setFlagsFromString('--semi-space-growth-factor=1');
  const { serveMcp } = await import('./server');
  serveMcp(env, cwd, options);
}
