import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { errorMessage } from '../../base/errors';
import type { Env } from '../../base/paths';
import type { CommandOutput } from './command-output';

/** Kills the command's process group when file descriptor 3 closes. That also happens if gro itself is killed. */
const WATCHDOG = '{ read -r _ <&3; kill -KILL 0; } >/dev/null 2>&1 & exec "$@" 3<&- 2>&1';

export interface RunningCommand {
  /** Resolves once the command has ended and its output is in: with what went wrong, or undefined for a success. */
  ended: Promise<string | undefined>;
  stop(why: string): void;
}

export function startCommand(argv: string[], cwd: string, env: Env, output: CommandOutput): RunningCommand {
  const child = spawn('/bin/sh', ['-c', WATCHDOG, 'sh', ...argv], {
    cwd,
    env,
    detached: true,
    stdio: ['ignore', 'pipe', 'ignore', 'pipe'],
  });
  let stopped: string | undefined;
  child.stdout?.on('data', (chunk: Buffer) => output.add(chunk));
  child.on('exit', () => {
    child.stdio[3]?.destroy();
    // A daemon that left the group can hold the pipe open for ever.
    setTimeout(() => child.stdout?.destroy(), 500).unref();
  });
  return {
    ended: once(child, 'close').then(
      ([status, signal]) =>
        stopped ?? (status === 0 ? undefined : signal ? `Ended by ${signal}` : `Exit code ${status}`),
      (error) => `Could not start: ${errorMessage(error)}`,
    ),
    stop(why) {
      stopped ??= why;
      child.stdio[3]?.destroy();
      // The watchdog may itself have been killed by the command.
      child.kill('SIGKILL');
    },
  };
}
