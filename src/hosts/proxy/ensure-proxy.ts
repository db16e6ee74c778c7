// What the hooks of a routed host do, so that it is never left at a dead port or at another program's.
import { closeSync, openSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { startInBackground } from '../../base/background';
import { type Env, grovHome } from '../../base/paths';
import { type Address, greet, type PortOwner, type Visit } from './handshake';

const START_TIMEOUT_MS = 3000;
const MAX_LOG_BYTES = 256 * 1024;

const logPath = (env: Env): string => join(grovHome(env), 'proxy.log');

/** With no room for a log, the host's traffic must still flow. */
function openLog(env: Env): number | undefined {
  try {
    const isFull = (statSync(logPath(env), { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES;
    return openSync(logPath(env), isFull ? 'w' : 'a', 0o600);
  } catch {
    return undefined;
  }
}

async function start(env: Env, address: Address, visit?: Visit): Promise<PortOwner> {
  const logFile = openLog(env);
  let failed = false;
  const fail = () => {
    failed = true;
  };
  // It will serve other sessions than this one, which may have Grove switched off.
  const proxyEnv = { ...env, GROV_DISABLE: undefined, PROXY_HOST: address.host, PROXY_PORT: String(address.port) };
  const options = { logFile, onError: fail, onExit: fail };
  await startInBackground('cli', ['proxy', '--on-demand'], proxyEnv, grovHome(env), options);
  if (logFile !== undefined) closeSync(logFile);
  for (const deadline = performance.now() + START_TIMEOUT_MS; ; ) {
    await new Promise((resolve) => setTimeout(resolve, 15));
    // A start fails too when another session's came first.
    const isLastTry = failed || performance.now() > deadline;
    const listener = await greet(env, address, { visit });
    if (listener !== 'none' || isLastTry) return listener;
  }
}

/** Tells the proxy of the session, starting it if need be. Returns why the host must not send a prompt, if it must not. */
export async function ensureProxy(env: Env, address: Address, visit?: Visit): Promise<string | undefined> {
  let listener = await greet(env, address, { visit });
  if (visit?.ended) return undefined;
  // A proxy that is just exiting hangs up as a stranger might.
  if (listener === 'foreign') listener = await greet(env, address, { visit });
  if (listener === 'none') listener = await start(env, address, visit);
  if (listener === 'grove') return undefined;
  const undo = '`grov init --no-proxy` to do without the proxy';
  return listener === 'none'
    ? `Grove's proxy did not start; ${logPath(env)} says why. Correct that, or run ${undo} and restart this session.`
    : `Port ${address.port} is held by a program that does not answer as Grove's proxy, and your API key would be sent to it. ` +
        `Stop that program, or run \`grov init --proxy\` to move to a free port (or ${undo}) and restart this session.`;
}
