import { join } from 'node:path';
import { Database, type Migration } from '../base/database';
import { jobsSchema } from '../base/job-queue';
import { type Env, grovHome } from '../base/paths';
import { projectsSchema } from '../base/project';
import { driftSchema } from '../drift/drift-store';
import { memorySchema } from '../memory/schema';
import { ledgerSchema } from '../models/ledger';
import { searchSchema } from '../search/search-index';
import { syncSchema } from '../sync/schema';
import { endpointsSchema } from './endpoints';
import { sessionsSchema } from './live-sessions';
import { proxySchema } from './proxy/records';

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

const MIGRATIONS: Migration[] = [(db) => db.exec(FORMAT_1.join('\n'))];

export const storePath = (env: Env): string => join(grovHome(env), 'memory.db');

/** The store that all domains but chat share. Each folder owns its tables; this is where they meet. */
export const openStore = (env: Env, lockTimeoutMs?: number): Database =>
  new Database(storePath(env), MIGRATIONS, lockTimeoutMs);
