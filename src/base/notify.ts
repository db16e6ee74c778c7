// Wakes other processes after a commit, by writing to a small file that they watch. Watching the store's -wal file
// would not work, because it changes before the commit is visible to readers.
import { closeSync, constants, type FSWatcher, openSync, realpathSync, watch, writeSync } from 'node:fs';

/** Polling covers writers that do not notify, such as the Go grpvn, and file systems that cannot be watched. */
const POLL_MS = 250;

const openNotifyFile = (path: string) => openSync(path, constants.O_WRONLY | constants.O_CREAT, 0o600);

/** Never throws, since the change that it announces is already made. */
export function notifyWaiters(path: string): void {
  try {
    const file = openNotifyFile(path);
    try {
      writeSync(file, '.');
    } finally {
      closeSync(file);
    }
  } catch {
    // Waiters find the change at their next poll.
  }
}

function listen(path: string, onChange: () => void): FSWatcher | undefined {
  try {
    closeSync(openNotifyFile(path));
    // On Windows, libuv aborts the process if the watched path has an 8.3 short name in it.
    return watch(realpathSync.native(path), onChange).on('error', () => {});
  } catch {
    return undefined;
  }
}

export interface WaitOptions {
  /** In milliseconds; for ever if 0 or missing. */
  timeout?: number;
  signal?: AbortSignal;
}

/**
 * Calls `check` now, at each notification and at each poll. Resolves to its first defined result, or to undefined on a
 * timeout or an abort.
 */
export function waitForChange<Result>(
  path: string,
  check: () => Result | undefined,
  { timeout, signal }: WaitOptions = {},
): Promise<Result | undefined> {
  return new Promise((resolve, reject) => {
    const deadline = performance.now() + (timeout || Infinity);
    const watcher = listen(path, attempt);
    let timer: NodeJS.Timeout | undefined;

    function attempt(): void {
      clearTimeout(timer);
      try {
        const result = signal?.aborted ? undefined : check();
        const left = deadline - performance.now();
        if (result === undefined && left > 0 && !signal?.aborted) {
          timer = setTimeout(attempt, Math.min(left, POLL_MS));
          return;
        }
        resolve(result);
      } catch (error) {
        reject(error);
      }
      watcher?.close();
      signal?.removeEventListener('abort', attempt);
    }

    signal?.addEventListener('abort', attempt);
    attempt();
  });
}
