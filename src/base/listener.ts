// Only one process on the machine, the sync listener, talks to the team server. It holds an exclusive lock on a file.
// The file exists only while something is shared, so users with no team pay for one `existsSync` and nothing more.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startInBackground } from './background';
import { takeFileLock } from './file-lock';
import { notifyWaiters } from './notify';
import { type Env, grovHome } from './paths';

/** The listener keeps running for this long after it was last notified, and beyond that while any session is live. */
export const LINGER_MS = 30_000;

export const listenerLockPath = (env: Env): string => join(grovHome(env), 'sync.lock');
export const listenerNotifyPath = (env: Env): string => join(grovHome(env), 'sync.bell');

export function allowListener(env: Env): void {
  writeFileSync(listenerLockPath(env), '', { flag: 'a', mode: 0o600 });
}

/** Returns the function that releases it; undefined if another process has it. */
export const takeListenerLock = (env: Env, lockTimeoutMs = 0): (() => void) | undefined =>
  takeFileLock(listenerLockPath(env), lockTimeoutMs);

export async function startListener(env: Env): Promise<void> {
  const release = takeListenerLock(env);
  if (!release) return;
  release();
  await startInBackground('listener', [], env, grovHome(env));
}

/** Tells the listener to look for something to send, and starts it if needed. Returns false if nothing is shared. */
export async function wakeListener(env: Env): Promise<boolean> {
  if (!existsSync(listenerLockPath(env))) return false;
  notifyWaiters(listenerNotifyPath(env));
  await startListener(env);
  return true;
}

/**
 * Keeps the listener running for as long as this process does. For one that waits for teammates but is not a session.
 */
export async function keepListener(env: Env): Promise<void> {
  const wake = () => wakeListener(env).catch(() => false);
  if (await wake()) setInterval(wake, LINGER_MS / 3).unref();
}
