// Fills the stores with the records of long use, by copying what one real session wrote and spreading it over time.
import { DatabaseSync } from '@photostructure/sqlite';
import { CHANNELS } from '../chat-store.mjs';

export const DAY = 86_400_000;
/** A session of Claude Code with as many steps as the long one of gro. */
export const LONG_SESSION = 'long-session';

const numbers = (count) => `WITH RECURSIVE copy(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copy WHERE n < ${count})`;

/** Inserts `count` copies of the chosen rows. `changes` has SQL for the columns that differ, in terms of the copy's `n`. */
export function multiply(db, table, where, count, changes) {
  const columns = db.prepare(`SELECT name FROM pragma_table_info('${table}')`).all();
  const values = columns.map(({ name }) => changes[name] ?? `original.${name}`);
  db.exec(`CREATE TEMP TABLE original AS SELECT * FROM ${table} WHERE ${where}`);
  const sql = `${numbers(count)} INSERT INTO ${table} SELECT ${values} FROM copy CROSS JOIN original`;
  if (db.prepare(sql).run().changes === 0) throw new Error(`The session left nothing in ${table} to copy.`);
  db.exec('DROP TABLE original');
}

function inStore(path, work) {
  const db = new DatabaseSync(path, { timeout: 20_000 });
  db.exec('PRAGMA cache_size = -200000; BEGIN');
  const result = work(db);
  db.exec('COMMIT; PRAGMA wal_checkpoint(TRUNCATE)');
  db.close();
  return result;
}

/** Returns the id of gro's long session. */
export function fillRecords(box, { sessions, steps, runs, jobs, calls, messages }, original) {
  /** The time of the `n`th of `count` things that took `days`, up to an hour ago. */
  const spreadOverDays = (count, days) =>
    `${Date.now() - DAY / 24} - (${count} - n) * ${Math.floor((days * DAY) / count)}`;
  // Records expire after 30 days.
  const at = spreadOverDays(sessions, 25);
  const where = `session = '${original}'`;
  const session = "'session-' || n";
  // One session in ten was killed, and never said that it had ended.
  const hasEnded = 'n % 10 > 0';

  inStore(box.path('.grov/memory.db'), (db) => {
    const times = { at, started_at: at, seen_at: at, ended_at: `iif(${hasEnded}, ${at}, NULL)` };
    for (const table of ['live_sessions', 'turn_steps', 'briefings', 'captures', 'drift_goals', 'drift_watches'])
      multiply(db, table, where, sessions, { id: 'NULL', session, last_step: '1e9', ...times });
    const long = { id: 'NULL', session: `'${LONG_SESSION}'` };
    multiply(db, 'turn_steps', `${where} AND step ->> 'type' = 'tool' LIMIT 20`, steps / 20, long);
    multiply(db, 'captures', where, 1, { ...long, last_step: '(SELECT max(id) FROM turn_steps)' });
    multiply(db, 'spend', "purpose = 'turn' LIMIT 1", calls, {
      id: 'NULL',
      at: spreadOverDays(calls, 365),
      host: "'claude'",
      session: "'session-' || (n / 100)",
      input: '200 + n % 3000',
      cache_read: 'n % 90000',
      cache_write: 'n % 7000',
      cost: '(n % 90) / 1e3',
    });
    const proxied = Math.ceil(calls / 15);
    db.exec(`${numbers(proxied)} INSERT INTO proxy_steps (id, at, prefix, session, step)
      SELECT 'step-' || n, ${spreadOverDays(proxied, 25)}, hex(randomblob(16)), 'session-' || (n / 100), '{"injections":[]}' FROM copy`);
    // Left by sessions whose environment is gone, so no worker takes them.
    db.exec(`${numbers(jobs)} INSERT INTO jobs (kind, key, payload, run_at, queue)
      SELECT 'extract', 'job-' || n, '{}', ${spreadOverDays(jobs, 25)}, 'queue-' || (n % 50) FROM copy`);
  });

  inStore(box.path('.grpvn/grpvn.db'), (db) => {
    const name = "'claude-' || n";
    const own = `name IN (SELECT name FROM grove_sessions WHERE ${where})`;
    multiply(db, 'grove_agents', own, sessions, { name, state: `json_replace(state, '$.name', ${name})` });
    const gone = { pid: 'NULL', ended: hasEnded, startedAt: at, seenAt: at };
    multiply(db, 'grove_sessions', where, sessions, { session, name, ...gone });
    db.exec(`${numbers(sessions)} INSERT INTO cursors
      SELECT ${name}, '${CHANNELS[0]}', n * ${messages / sessions}, ${at} FROM copy`);
  });

  return inStore(box.path('.grov/runs.db'), (db) => {
    const { key, id, state } = db.prepare('SELECT * FROM runs').get();
    const start = { ...JSON.parse(state), head: { task: [], important: [], summaries: [] }, firstLive: 1, settled: 0 };
    const times = { created: spreadOverDays(runs, 365), updated: spreadOverDays(runs, 365) };
    const copy = { key: `${key} + n`, id: "printf('%012x', n * 2654435761)", state: `'${JSON.stringify(start)}'` };
    multiply(db, 'runs', 'true', runs, { ...copy, ...times });
    multiply(db, 'steps', 'seq <= 19', runs, { run: copy.key });
    return id;
  });
}
