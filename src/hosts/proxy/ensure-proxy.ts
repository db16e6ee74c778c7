// A routed host's hooks call this, so that its requests never go to a closed port, or to another program on that port.
import { closeSync, openSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { startInBackground } from '../../base/background';
import { type Env, grovHome } from '../../base/paths';
import { type Address, identifyPortOwner, type PortOwner, type SessionReport } from './handshake';

const START_TIMEOUT_MS = 3000;
const MAX_LOG_BYTES = 256 * 1024;

const logPath = (env: Env): string => join(grovHome(env), 'proxy.log');

/** Undefined if the log cannot be opened. The proxy must start even with a full disk. */
function openLog(env: Env): number | undefined {
  try {
    const isFull = (statSync(logPath(env), { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES;
    return openSync(logPath(env), isFull ? 'w' : 'a', 0o600);
  } catch {
    return undefined;
  }
}

async function start(env: Env, address: Address, visit?: SessionReport): Promise<PortOwner> {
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
    // Our proxy also exits if another session's took the port first, so check once more after a failure.
    const isLastTry = failed || performance.now() > deadline;
    const owner = await identifyPortOwner(env, address, { visit });
    if (owner !== 'none' || isLastTry) return owner;
  }
}

/** Reports the session to the proxy, starting it if needed. Returns the reason if the host must not send a prompt. */
export async function ensureProxy(env: Env, address: Address, visit?: SessionReport): Promise<string | undefined> {
  let owner = await identifyPortOwner(env, address, { visit });
  if (visit?.ended) return undefined;
  // A proxy that is exiting closes the connection, which looks like a foreign program, so ask twice.
  if (owner === 'foreign') owner = await identifyPortOwner(env, address, { visit });
  if (owner === 'none') owner = await start(env, address, visit);
  if (owner === 'grove') return undefined;
  const undo = '`grov init --no-proxy` to do without the proxy';
  return owner === 'none'
    ? `Grove's proxy did not start; ${logPath(env)} says why. Correct that, or run ${undo} and restart this session.`
    : `Port ${address.port} is held by a program that does not answer as Grove's proxy, and your API key would be sent to it. ` +
        `Stop that program, or run \`grov init --proxy\` to move to a free port (or ${undo}) and restart this session.`;
}
