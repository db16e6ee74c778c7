// Rewrites one SQLite file for the team server, so that no erased text is left in it. See `scrubFile`.

import { DatabaseSync } from '@photostructure/sqlite';
import { errorMessage } from '../../base/errors';

/** Short, because the server's writes to the file wait for as long as this program does. */
const LOCK_TIMEOUT_MS = 2000;

function scrub(path: string): void {
  const db = new DatabaseSync(path, { timeout: LOCK_TIMEOUT_MS });
  function emptyLog(): void {
    if (db.prepare('PRAGMA wal_checkpoint(TRUNCATE)').get().busy)
      throw new Error('Another program is reading it, so its -wal file cannot be emptied.');
  }
  try {
    // Fail before the rewrite if a reader is in the way, or each retry would add a copy of the whole file to the log.
    emptyLog();
    try {
      db.exec('VACUUM');
    } finally {
      // Also after a failure: a rewrite that filled the disk must give the space back, or no other write would fit.
      emptyLog();
    }
  } finally {
    db.close();
  }
}

try {
  scrub(String(process.argv[2]));
} catch (error) {
  process.stderr.write(errorMessage(error));
  process.exitCode = 1;
}
