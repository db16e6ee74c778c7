import type { Dialect, Kysely } from 'kysely';
import type { Tables } from './schema';

/** How long a scrub waits for another program. Short, because the server's writes to the file wait for the scrub. */
export const SCRUB_TIMEOUT_MS = 2000;

export type Sql = Kysely<Tables>;

/** Called when a team's log or membership changes. With no `team`, any team may have changed. */
export type ChangeListener = (team?: string) => void;

export type Logger = (level: 'info' | 'error', event: string, fields?: object) => void;

/** All that differs between SQLite and PostgreSQL. */
export interface Engine {
  name: 'sqlite' | 'postgresql';
  dialect: Dialect;
  /** Runs at the start of every transaction. */
  begin?(trx: Sql): Promise<unknown>;
  /** Checks that the database is usable, and keeps other nodes from migrating until this transaction ends. */
  lockSchema?(trx: Sql): Promise<unknown>;
  /** Tells the other nodes, once this transaction commits. */
  announce?(trx: Sql, team?: string): Promise<unknown>;
  /** Removes erased text from the database's files. PostgreSQL has no way to. */
  scrub?(): Promise<void>;
  close?(): Promise<void>;
}
