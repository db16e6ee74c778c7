import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod';
import { realPath } from '../../base/files';
import type { Env } from '../../base/paths';
import { PROVIDERS } from '../../models/providers';
import { defineAgentTool } from './define-agent-tool';
import { sandboxCommand, sandboxPolicy } from './sandbox';
import type { AgentTool } from './tool';
import type { Workspace } from './workspace';

const DEFAULT_SECONDS = 120;
const MAX_SECONDS = 3600;
const MAX_OUTPUT_BYTES = 8 * 1024 * 1024;

/** Kills the command's process group when file descriptor 3 closes. That also happens if gro itself is killed. */
const WATCHDOG = '{ read -r _ <&3; kill -KILL 0; } >/dev/null 2>&1 & exec "$@" 3<&- 2>&1';

/** Removes the providers' key variables, and any other variable whose value contains one of those keys. */
function withoutKeys(env: Env): Env {
  const providerVariables = Object.values(PROVIDERS).flatMap(({ keyVariables }) => keyVariables);
  const names = [
    ...providerVariables,
    'ANTHROPIC_AUTH_TOKEN',
    'CLAUDE_CODE_OAUTH_TOKEN',
    'GOOGLE_GENERATIVE_AI_API_KEY',
  ];
  const keys = names.flatMap((name) => env[name]?.trim() ?? []).filter((key) => key.length > 15);
  const isSafe = ([name, value]: [string, string?]) =>
    !names.includes(name) && !keys.some((key) => value?.includes(key));
  return Object.fromEntries(Object.entries(env).filter(isSafe));
}

async function execute(argv: string[], cwd: string, env: Env, seconds: number, signal: AbortSignal) {
  const child = spawn('sh', ['-c', WATCHDOG, 'sh', ...argv], {
    cwd,
    env,
    detached: true,
    stdio: ['ignore', 'pipe', 'ignore', 'pipe'],
  });
  const chunks: Buffer[] = [];
  let bytes = 0;
  let stopped: string | undefined;
  const stop = (why: string) => {
    stopped ??= why;
    child.stdio[3]?.destroy();
    // The watchdog may itself have been killed by the command.
    child.kill('SIGKILL');
  };
  child.stdout?.on('data', (chunk: Buffer) => {
    bytes += chunk.length;
    if (bytes <= MAX_OUTPUT_BYTES) chunks.push(chunk);
    else stop('Stopped after 8 MB of output');
  });
  const interrupt = () => stop('Stopped by the user');
  const timer = setTimeout(stop, seconds * 1000, `Stopped after ${seconds} s`);
  signal.addEventListener('abort', interrupt);
  child.on('exit', () => {
    child.stdio[3]?.destroy();
    // A daemon that left the group can hold the pipe open for ever.
    setTimeout(() => child.stdout?.destroy(), 500).unref();
  });
  try {
    const [status, exitSignal] = await once(child, 'close');
    const ending =
      stopped ?? (status === 0 ? undefined : exitSignal ? `Ended by ${exitSignal}` : `Exit code ${status}`);
    const text = [Buffer.concat(chunks).toString().trimEnd(), ending && `[${ending}.]`].filter(Boolean).join('\n');
    return { text, failed: ending !== undefined };
  } finally {
    clearTimeout(timer);
    signal.removeEventListener('abort', interrupt);
  }
}

export interface Shell {
  tool: AgentTool;
  /** Why commands run with no sandbox, although one was wanted. */
  unconfined?: string;
  close(): void;
}

export function openShell(workspace: Workspace, parentEnv: Env, wantsSandbox: boolean): Shell {
  if (process.platform === 'win32') throw new Error('The shell tool needs a Unix system. On Windows, run gro in WSL.');
  const scratch = realPath(mkdtempSync(join(parentEnv.TMPDIR || tmpdir(), 'gro-')));
  const baseEnv = {
    ...withoutKeys(parentEnv),
    PAGER: 'cat',
    GIT_PAGER: 'cat',
    GIT_TERMINAL_PROMPT: '0',
    NO_COLOR: '1',
  };
  const { prefix, missing } = wantsSandbox
    ? sandboxCommand(sandboxPolicy(workspace, parentEnv, scratch), baseEnv)
    : { prefix: [] };
  // The user's caches are read-only in the sandbox, and package managers fail without one.
  const caches = { TMPDIR: scratch, XDG_CACHE_HOME: join(scratch, 'cache'), npm_config_cache: join(scratch, 'npm') };
  const env = prefix.length > 0 ? { ...baseEnv, ...caches, DBUS_SESSION_BUS_ADDRESS: undefined } : baseEnv;
  const tool = defineAgentTool({
    name: 'bash',
    description: `Run a command in a new bash. timeout is in seconds (${DEFAULT_SECONDS}). Background jobs end with it.${
      prefix.length > 0 ? ' It can write only in the project and $TMPDIR.' : ''
    }`,
    input: { command: z.string(), timeout: z.number().optional() },
    preview: ({ command }) => ({ command }),
    async run({ command, timeout }, { signal }) {
      const seconds = timeout && timeout > 0 ? Math.min(timeout, MAX_SECONDS) : DEFAULT_SECONDS;
      return {
        command,
        ...(await execute([...prefix, 'bash', '-c', '--', command], workspace.cwd, env, seconds, signal)),
      };
    },
  });
  return { tool, unconfined: missing, close: () => rmSync(scratch, { recursive: true, force: true }) };
}
