import { join } from 'node:path';
import { clonesSchema } from '../base/clones';
import { Database, type Migration, type OpenOptions } from '../base/database';
import { jobsSchema } from '../base/job-queue';
import { type Env, grovHome } from '../base/paths';
import { projectsSchema } from '../base/project';
import { driftSchema } from '../drift/drift-store';
import { taskHistorySchema } from '../memory/capture/task-history';
import { originsSchema } from '../memory/origins';
import { memorySchema, sessionIndex } from '../memory/schema';
import { ledgerSchema, ledgerTotals } from '../models/ledger';
import { searchSchema } from '../search/search-index';
import { accountsAndWithdrawalsSchema, syncSchema } from '../sync/schema';
import { endpointsSchema } from './endpoints';
import { sessionsSchema } from './live-sessions';
import { proxySchema } from './proxy/records';

/** Released, so none of this SQL may change. A change to a table goes in a new format, which new stores run too. */
const FORMAT_1 = [
  projectsSchema,
  memorySchema,
  sessionsSchema,
  proxySchema,
  jobsSchema,
  ledgerSchema,
  searchSchema,
  driftSchema,
  endpointsSchema,
  syncSchema,
];

// The first process to open an older store migrates it, and that may be a hook. So a migration must take well under a
// hook's timeout in a large store: this one reads each memory once, and rewrites none.
const FORMAT_2 = [sessionIndex, 'ALTER TABLE jobs RENAME COLUMN lane TO queue;'];

const FORMAT_3 = [taskHistorySchema, ledgerTotals, clonesSchema, originsSchema, accountsAndWithdrawalsSchema];

export const MIGRATIONS = [FORMAT_1, FORMAT_2, FORMAT_3].map(
  (statements): Migration =>
    (db) =>
      db.exec(statements.join('\n')),
);

export const storePath = (env: Env): string => join(grovHome(env), 'memory.db');

/** Opens memory.db, which holds the tables of every domain but chat. Each folder declares its own. */
export const openStore = (env: Env, lockTimeoutMs?: number, options?: OpenOptions): Database =>
  new Database(storePath(env), MIGRATIONS, lockTimeoutMs, { ...options, canShrink: true });
