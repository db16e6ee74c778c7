import { join } from 'node:path';
import { Kysely, sql as raw } from 'kysely';
import { errorCode, errorMessage } from '../../base/errors';
import { type Env, grovHome } from '../../base/paths';
import type { ChangeListener, Engine, Logger, Sql } from './engine';
import { FACTS_TABLE, MIGRATIONS, type Tables } from './schema';
import { newId } from './secrets';
import { type SerialQueue, serialQueue } from './serial-queue';
import { sqliteEngine } from './sqlite';

/** The server's database: accounts and one log for each team. */
export interface TeamStore {
  engine: Engine['name'];
  /** For reading. A write here would block the whole server while a scrub holds the lock. */
  sql: Sql;
  /** Runs one transaction. `announce` notifies every node once it commits. Inside it, use `trx` and never `sql`. */
  write<Result>(change: (trx: Sql, announce: ChangeListener) => Promise<Result>): Promise<Result>;
  /** Returns the function that removes the listener. */
  listen(onChange: ChangeListener): () => void;
  /** To be called in a transaction that erases text. Its copies stay in the files until `finishErasures`. */
  markScrubDue(trx: Sql): Promise<void>;
  /** Resolves once the database's files hold no erased text, nor does this node's replica of `team`, if one is named. */
  finishErasures(team?: string): Promise<void>;
  close(): Promise<void>;
}

export const serverHome = (env: Env): string => join(grovHome(env), 'server');

export const readFact = async (sql: Sql, name: string): Promise<string | undefined> =>
  (await sql.selectFrom('facts').select('value').where('name', '=', name).executeTakeFirst())?.value;

export async function saveFact(sql: Sql, name: string, value: string): Promise<void> {
  const insert = sql.insertInto('facts').values({ name, value });
  await insert.onConflict((conflict) => conflict.column('name').doUpdateSet({ value })).execute();
}

async function storedFormat(sql: Sql): Promise<number> {
  const format = Number((await readFact(sql, 'format')) ?? 0);
  if (format <= MIGRATIONS.length) return format;
  throw new Error(`the database was written by a newer Grove (format ${format}); upgrade this node`);
}

async function migrate(trx: Sql, engine: Engine): Promise<void> {
  await engine.begin?.(trx);
  await engine.lockSchema?.(trx);
  await raw.raw(FACTS_TABLE).execute(trx);
  const due = MIGRATIONS.slice(await storedFormat(trx));
  for (const migration of due) {
    for (const statement of migration.split(';')) await raw.raw(statement).execute(trx);
  }
  if (due.length > 0) await saveFact(trx, 'format', String(MIGRATIONS.length));
}

async function openEngine(env: Env, onChange: ChangeListener, log: Logger): Promise<Engine> {
  const url = env.DATABASE_URL;
  if (!url) return sqliteEngine(join(serverHome(env), 'team.db'));
  if (!/^postgres(ql)?:\/\//.test(url)) throw new Error('DATABASE_URL must start with postgres://, or be unset.');
  return (await import('./postgres')).postgresEngine(url, onChange, log);
}

const SCRUB_DUE = 'scrub due';
const DUPLICATE_TABLE = '42P07';

function explainOpenFailure(error: unknown): string {
  // A host with several addresses fails with one error for each, and no message of its own.
  const message = errorMessage(error instanceof AggregateError ? error.errors[0] : error);
  if (errorCode(error) !== DUPLICATE_TABLE) return message;
  return `${message}. DATABASE_URL names another program's database: give Grove its own, or unset it to use SQLite`;
}

export async function openTeamStore(env: Env, log: Logger): Promise<TeamStore> {
  const listeners = new Set<ChangeListener>();
  const onChange: ChangeListener = (team) => {
    for (const listener of [...listeners]) listener(team);
  };
  const engine = await openEngine(env, onChange, log);
  const sql = new Kysely<Tables>({ dialect: engine.dialect });
  // SQLite has one writer at a time, and a scrub is one. A transaction waits for it here, where that blocks no reader.
  const enqueue: SerialQueue = engine.scrub ? serialQueue() : async (task) => task();
  const scrub = () =>
    enqueue(async () => {
      const due = engine.scrub && (await readFact(sql, SCRUB_DUE));
      if (!due) return;
      await engine.scrub?.();
      await sql.deleteFrom('facts').where('name', '=', SCRUB_DUE).where('value', '=', due).execute();
    });
  const close = () => enqueue(async () => void (await Promise.all([engine.close?.(), sql.destroy()])));
  try {
    await sql.transaction().execute((trx) => migrate(trx, engine));
  } catch (cause) {
    await close();
    throw new Error(`Cannot open the team database (${engine.name}): ${explainOpenFailure(cause)}.`, { cause });
  }
  return {
    engine: engine.name,
    sql,
    async write(change) {
      const teams = new Set<string | undefined>();
      const result = await enqueue(() =>
        sql.transaction().execute(async (trx) => {
          await engine.begin?.(trx);
          await storedFormat(trx);
          const result = await change(trx, (team) => teams.add(team));
          for (const team of teams) await engine.announce?.(trx, team);
          return result;
        }),
      );
      for (const team of teams) onChange(team);
      return result;
    },
    listen(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    async markScrubDue(trx) {
      if (engine.scrub) await saveFact(trx, SCRUB_DUE, newId());
    },
    finishErasures: scrub,
    close,
  };
}
