// Writes that nobody waits on. They are kept, in order, for as long as the store is locked or its disk is full.
import { statfsSync } from 'node:fs';
import { isDiskFull, isLocked } from './store-error';

type DeferredWrite = () => void;

const MOST_KEPT = 10_000;
const RETRY_LOCKED_MS = 10;
const RETRY_FULL_MS = 1000;
const ROOM_WORTH_A_TRY_BYTES = 1024 * 1024;

function hasRoom(path: string): boolean {
  const { bavail, bsize } = statfsSync(path);
  return bavail * bsize >= ROOM_WORTH_A_TRY_BYTES;
}

/** `transact` runs a change as one transaction of the store at `path`, and waits for its lock only if it is told to. */
export function deferredWrites(path: string, transact: (change: DeferredWrite, waits: boolean) => void) {
  const queue: DeferredWrite[] = [];
  let obstacle: unknown;
  let timer: NodeJS.Timeout | undefined;

  function make(changes: DeferredWrite[], waits: boolean): void {
    try {
      transact(() => {
        for (const change of changes) change();
      }, waits);
    } catch (error) {
      if (isLocked(error) || isDiskFull(error)) {
        obstacle = error;
        queue.push(...changes);
      } else if (changes.length > 1) makeEach(changes, waits);
      else throw error;
    }
  }

  /** So that a change that fails takes no other with it. */
  function makeEach(changes: DeferredWrite[], waits: boolean): void {
    const faults = changes.flatMap((change) => {
      try {
        if (obstacle) queue.push(change);
        else make([change], waits);
        return [];
      } catch (error) {
        return [error];
      }
    });
    if (faults.length > 0) throw faults[0];
  }

  function attempt(waits: boolean): void {
    clearTimeout(timer);
    try {
      // A full disk shows only at the commit, when all the work has been done in vain.
      if (queue.length === 0 || (!waits && isDiskFull(obstacle) && !hasRoom(path))) return;
      obstacle = undefined;
      make(queue.splice(0), waits);
    } finally {
      if (queue.length > 0) timer = setTimeout(retry, isLocked(obstacle) ? RETRY_LOCKED_MS : RETRY_FULL_MS).unref();
    }
  }

  function retry(): void {
    try {
      attempt(false);
    } catch {
      // A store that cannot be written fails the next direct write too, whose caller reports it.
    }
  }

  return {
    add(change: DeferredWrite): void {
      if (queue.push(change) > MOST_KEPT) queue.shift();
      attempt(false);
    },
    flush(): void {
      attempt(true);
      if (queue.length > 0) throw obstacle;
    },
    abandon(): void {
      clearTimeout(timer);
      queue.length = 0;
    },
  };
}
