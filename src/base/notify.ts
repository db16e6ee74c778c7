// Wakes other processes after a commit. Watching the store's own log will not do: it changes before the commit shows.
import { closeSync, constants, type FSWatcher, openSync, realpathSync, watch, writeSync } from 'node:fs';

/** For writers that ring no bell, and file systems that cannot be watched. */
const POLL_MS = 250;

const openNotifyFile = (path: string) => openSync(path, constants.O_WRONLY | constants.O_CREAT, 0o600);

/** Never throws, since the change that it announces is already made. */
export function notifyWaiters(path: string): void {
  try {
    const bell = openNotifyFile(path);
    try {
      writeSync(bell, '.');
    } finally {
      closeSync(bell);
    }
  } catch {
    // Listeners find the change at their next poll.
  }
}

function listen(path: string, heard: () => void): FSWatcher | undefined {
  try {
    closeSync(openNotifyFile(path));
    // On Windows, libuv aborts the process over a path with a short name in it.
    return watch(realpathSync.native(path), heard).on('error', () => {});
  } catch {
    return undefined;
  }
}

export interface WaitOptions {
  /** In milliseconds; for ever if 0 or missing. */
  timeout?: number;
  signal?: AbortSignal;
}

/** Calls `check` now, at each ring and at each poll. Gives its first result, or undefined on a timeout or an abort. */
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
