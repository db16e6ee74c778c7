// A lock between processes. Unlike a lease it needs no renewal, since the system releases it however the process ends.
// Node cannot lock a file, so SQLite does.
import { DatabaseSync } from '@photostructure/sqlite';
import { isLocked } from './store-error';

/** Returns the function that releases it; undefined if another holder has it. */
export function takeFileLock(path: string, lockTimeoutMs = 0): (() => void) | undefined {
  const lock = new DatabaseSync(path, { timeout: lockTimeoutMs });
  try {
    lock.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
    return () => lock.close();
  } catch (error) {
    lock.close();
    if (isLocked(error)) return undefined;
    throw error;
  }
}
