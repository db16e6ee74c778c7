import type { Env } from '../base/paths';
import { keepHeapSmall } from './footprint';
import type { McpOptions } from './server';

/** Serves on stdin and stdout. The heap is set up first, since loading the server would already make it grow. */
export async function startMcp(env: Env, cwd: string, options: McpOptions): Promise<void> {
  const onInput = keepHeapSmall();
  // A copy, since every hook reads many variables and each read of the real one is a native call.
  (await import('./server')).serveMcp({ ...env }, cwd, options);
  process.stdin.on('data', onInput);
}
