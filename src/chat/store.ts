import { join } from 'node:path';
import { Database } from '../base/database';
import { realPath } from '../base/files';
import { type Env, homeDir } from '../base/paths';
import { MIGRATIONS } from './schema';

export const chatHome = (env: Env): string => join(homeDir(env), '.grpvn');

/** With links resolved, so that every process derives the same `notifyPath`. */
export const chatPath = (env: Env): string => realPath(env.GRPVN_DB || join(chatHome(env), 'grpvn.db'));

export const openChat = (env: Env, lockTimeoutMs?: number): Database =>
  new Database(chatPath(env), MIGRATIONS, lockTimeoutMs);

export const notifyPath = (db: Database): string => `${db.path}-bell`;

/** The `seq` of the newest message, or 0. */
export const latestSeq = (db: Database): number => db.value<number | null>('SELECT max(seq) FROM messages') ?? 0;
