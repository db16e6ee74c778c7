import type { Dialect, Kysely } from 'kysely';
import type { Tables } from './schema';

export type Sql = Kysely<Tables>;

/** Hears of a change to a team's log or to who may read it; of any team, if none is named. */
export type Hear = (team?: string) => void;

export type Logger = (level: 'info' | 'error', event: string, fields?: object) => void;

/** All that differs between SQLite and PostgreSQL. */
export interface Engine {
  name: 'sqlite' | 'postgresql';
  dialect: Dialect;
  /** The first thing in every transaction. */
  begin?(trx: Sql): Promise<unknown>;
  /** Checks that the database will do, and keeps other nodes from migrating until this transaction ends. */
  lockSchema?(trx: Sql): Promise<unknown>;
  /** Tells the other nodes, once this transaction commits. */
  announce?(trx: Sql, team?: string): Promise<unknown>;
  /** Removes erased text from the database's files. PostgreSQL has no way to. */
  scrub?(): Promise<void>;
  close?(): Promise<void>;
}
