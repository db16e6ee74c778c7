// The queue behind `Database.writeSoon`. It holds writes, in order, while the store is locked or its disk is full.
import { statfsSync } from 'node:fs';
import { isDiskFull, isLocked } from './store-error';

type DeferredWrite = () => void;

const MAX_QUEUED = 10_000;
const RETRY_LOCKED_MS = 10;
const RETRY_FULL_MS = 1000;
const MIN_FREE_BYTES = 1024 * 1024;

function hasFreeSpace(path: string): boolean {
  const { bavail, bsize } = statfsSync(path);
  return bavail * bsize >= MIN_FREE_BYTES;
}

/** `transact` runs a change as one transaction of the store at `path`. */
export function deferredWrites(path: string, transact: (change: DeferredWrite, waitForLock: boolean) => void) {
  const queue: DeferredWrite[] = [];
  /** The error that keeps the queue waiting. */
  let blockedBy: unknown;
  let timer: NodeJS.Timeout | undefined;

  function commitTogether(changes: DeferredWrite[], waitForLock: boolean): void {
    try {
      transact(() => {
        for (const change of changes) change();
      }, waitForLock);
    } catch (error) {
      if (isLocked(error) || isDiskFull(error)) {
        blockedBy = error;
        queue.push(...changes);
      } else if (changes.length > 1) commitSeparately(changes, waitForLock);
      else throw error;
    }
  }

  /** One transaction for each change, so that one that fails does not roll back the others. */
  function commitSeparately(changes: DeferredWrite[], waitForLock: boolean): void {
    const errors = changes.flatMap((change) => {
      try {
        if (blockedBy) queue.push(change);
        else commitTogether([change], waitForLock);
        return [];
      } catch (error) {
        return [error];
      }
    });
    if (errors.length > 0) throw errors[0];
  }

  function drain(waitForLock: boolean): void {
    clearTimeout(timer);
    try {
      // A full disk fails only the commit, so free space is checked before all the queued work is done again.
      if (queue.length === 0 || (!waitForLock && isDiskFull(blockedBy) && !hasFreeSpace(path))) return;
      blockedBy = undefined;
      commitTogether(queue.splice(0), waitForLock);
    } finally {
      if (queue.length > 0) timer = setTimeout(retry, isLocked(blockedBy) ? RETRY_LOCKED_MS : RETRY_FULL_MS).unref();
    }
  }

  function retry(): void {
    try {
      drain(false);
    } catch {
      // A store that cannot be written fails the next direct write too, whose caller reports it.
    }
  }

  return {
    add(change: DeferredWrite): void {
      if (queue.push(change) > MAX_QUEUED) queue.shift();
      drain(false);
    },
    /** False, and the change is not queued, if the store is locked. */
    addUnlessLocked(change: DeferredWrite, waitForLock: boolean): boolean {
      if (queue.push(change) > MAX_QUEUED) queue.shift();
      drain(waitForLock && !isDiskFull(blockedBy));
      if (queue.at(-1) !== change || !isLocked(blockedBy)) return true;
      queue.pop();
      return false;
    },
    flush(): void {
      drain(true);
      if (queue.length > 0) throw blockedBy;
    },
    abandon(): void {
      clearTimeout(timer);
      queue.length = 0;
    },
  };
}
