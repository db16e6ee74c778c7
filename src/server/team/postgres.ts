import { PostgresDialect, sql as raw } from 'kysely';
import { Client, Pool, TypeOverrides, types } from 'pg';
import { errorMessage } from '../../base/errors';
import type { ChangeListener, Engine, Logger, Sql } from './engine';

const CHANNEL = 'grove_changes';
const SCHEMA_LOCK = 0x67726f76;
const RECONNECT_MS = 500;

// TCP keep-alive, since by default the system takes two hours to notice that the database has gone, as in a failover.
const CONNECTION = { keepAlive: true, keepAliveInitialDelayMillis: 10_000, connectionTimeoutMillis: 10_000 };

// The timeouts keep a node that hangs or is cut off from holding a team's lock. READ COMMITTED lets a writer that
// waited for the lock see what the previous one wrote, whatever the database's default is. They are set for each
// transaction, because connection poolers refuse them as session options.
const TRANSACTION = `SET TRANSACTION ISOLATION LEVEL READ COMMITTED;
  SET LOCAL idle_in_transaction_session_timeout = '15s'; SET LOCAL lock_timeout = '30s'`;

async function lockSchema(trx: Sql): Promise<void> {
  const [row] = (await raw<{ server_encoding: string }>`SHOW server_encoding`.execute(trx)).rows;
  if (!/^(UTF8|SQL_ASCII)$/.test(row?.server_encoding ?? ''))
    throw new Error(
      `its encoding is ${row?.server_encoding}, which cannot hold all text; create one with ENCODING 'UTF8'`,
    );
  await raw`SELECT pg_advisory_xact_lock(${SCHEMA_LOCK})`.execute(trx);
}

/** Listens for other nodes' notifications until the returned function is called, and reconnects whenever needed. */
function listen(connectionString: string, onChange: ChangeListener): () => Promise<void> {
  let client: Client;
  let retry: NodeJS.Timeout | undefined;
  let isStopped = false;
  function connect(): void {
    const own = new Client({ connectionString, ...CONNECTION });
    client = own;
    const drop = () => void own.end();
    own.on('notification', ({ payload }) => onChange(payload || undefined)).on('error', drop);
    own.once('end', () => {
      if (!isStopped) retry = setTimeout(connect, RECONNECT_MS);
    });
    own
      .connect()
      .then(() => own.query(`LISTEN ${CHANNEL}`))
      // Notifications were lost while there was no connection, so any team may have changed.
      .then(() => onChange(), drop);
  }
  connect();
  return () => {
    isStopped = true;
    clearTimeout(retry);
    return client.end();
  };
}

export function postgresEngine(connectionString: string, onChange: ChangeListener, log: Logger): Engine {
  const overrides = new TypeOverrides();
  overrides.setTypeParser(types.builtins.INT8, Number);
  const pool = new Pool({
    connectionString,
    types: overrides,
    ...CONNECTION,
  });
  pool.on('error', (error) => log('error', 'database', { message: errorMessage(error) }));
  // An `error` event with no listener would end the process. The query on that connection fails too, and is reported.
  pool.on('connect', (client) => client.on('error', () => {}));
  return {
    name: 'postgresql',
    dialect: new PostgresDialect({ pool }),
    begin: (trx) => raw.raw(TRANSACTION).execute(trx),
    lockSchema,
    announce: (trx, team = '') => raw`SELECT pg_notify(${CHANNEL}, ${team})`.execute(trx),
    close: listen(connectionString, onChange),
  };
}
