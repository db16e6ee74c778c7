// Grove has no daemon. Slow work goes to one of its own programs, which outlives the process that started it and ends by itself.
import { constants, getPriority, setPriority } from 'node:os';
import { resolve } from 'node:path';
import { type Env, programPath } from './paths';

export interface BackgroundOptions {
  /** An open file for its stdout and stderr. */
  logFile?: number;
  /** Told if the program cannot be started. */
  onError?(error: unknown): void;
  /** Told if the program ends while the caller is still running. */
  onExit?(): void;
}

/**
 * Starts a program of `src/cli/bin/`, detached. It never throws, because the work that was to be done stays stored and
 * the next occasion tries again. `cwd` should be a folder of Grove's, since Windows cannot remove one that a process is in.
 */
export async function startInBackground(
  name: string,
  args: string[],
  env: Env,
  cwd: string,
  { logFile, onError = () => {}, onExit = () => {} }: BackgroundOptions = {},
): Promise<void> {
  const { spawn } = await import('node:child_process');
  // A relative path would lead to another store from the new working directory.
  const stores = ['GROV_HOME', 'GRPVN_DB'].map((variable) => [variable, env[variable] && resolve(env[variable])]);
  const output = logFile ?? 'ignore';
  try {
    const child = spawn(process.execPath, [programPath(name), ...args], {
      cwd,
      env: { ...env, ...Object.fromEntries(stores) },
      detached: true,
      stdio: ['ignore', output, output],
      windowsHide: true,
    });
    child.on('error', onError).on('exit', onExit).unref();
  } catch (error) {
    // Node reports some failures as events and throws others, such as an argument that is too long.
    onError(error);
  }
}

/**
 * Only one step down: at a lower priority, a busy machine would starve the process while it holds a lock that a hook
 * needs.
 */
export function lowerPriority(): void {
  // Only root may raise a priority, so one that is already lower is kept.
  setPriority(Math.max(getPriority(), constants.priority.PRIORITY_BELOW_NORMAL));
}
