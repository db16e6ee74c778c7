// The spend ledger: one row for each recent model call that Grove made or relayed, and daily totals of older ones.
import type { Database } from '../base/database';
import type { Usage } from './usage';

export const ledgerSchema = `
  CREATE TABLE spend (
    id INTEGER PRIMARY KEY, at INTEGER NOT NULL, project TEXT, host TEXT, session TEXT,
    purpose TEXT NOT NULL, model TEXT NOT NULL,
    input INTEGER NOT NULL, cache_write INTEGER NOT NULL, cache_read INTEGER NOT NULL, output INTEGER NOT NULL,
    cost REAL, detail TEXT);
  CREATE INDEX spend_by_time ON spend (at);
  CREATE INDEX spend_by_session ON spend (session);`;

/** `calls` is null for a single call, and otherwise says how many the row is the total of. */
export const ledgerTotals = 'ALTER TABLE spend ADD COLUMN calls INTEGER;';

/** Whom a call is for. */
export interface SpendAccount {
  project?: string;
  host?: string;
  session?: string;
  /** `turn` for an agent's own work; otherwise what Grove wanted, such as `summary`. */
  purpose: string;
}

export interface Spend extends SpendAccount, Usage {
  at: number;
  model: string;
  /** Undefined for a model without a price. */
  cost?: number;
  /** A label from the caller, such as `estimated` when the provider reported no usage. */
  detail?: string;
}

export interface SpendTotal extends Usage {
  calls: number;
  cost: number;
  /** The calls that `cost` leaves out, because their model has no price. */
  unpriced: number;
}

export function recordSpend(db: Database, spend: Spend): void {
  const { at, project = null, host = null, session = null, purpose, model, cost = null, detail = null } = spend;
  const tokens = [spend.input, spend.cacheWrite, spend.cacheRead, spend.output];
  const sql = 'INSERT INTO spend VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL)';
  db.run(sql, at, project, host, session, purpose, model, ...tokens, cost, detail);
}

/** The columns of a `SpendTotal`, for a query that groups the ledger in its own way. */
export const SPEND_TOTAL = `total(coalesce(calls, 1)) AS calls, total(input) AS input, total(cache_write) AS cacheWrite,
  total(cache_read) AS cacheRead, total(output) AS output, total(cost) AS cost,
  total(coalesce(calls, 1)) FILTER (WHERE cost IS NULL) AS unpriced`;

export function totalSpend(db: Database, filter: Partial<SpendAccount> & { since?: number }): SpendTotal {
  const { since, ...account } = filter;
  const conditions = [
    ...Object.entries(account).map(([column, value]) => ({ sql: `${column} = ?`, value })),
    { sql: 'at >= ?', value: since },
  ].filter(({ value }) => value !== undefined);
  const where = conditions.map(({ sql }) => sql).join(' AND ') || '1';
  const values = conditions.map(({ value }) => value ?? null);
  return db.get(`SELECT ${SPEND_TOTAL} FROM spend WHERE ${where}`, ...values) as SpendTotal;
}

/**
 * Replaces the calls of the earliest local day that ended by `before` with their totals. Returns how many calls
 * that was. `gro` shows what a resumed session has cost, so its sessions stay apart.
 */
export function totalOldestDay(db: Database, before: number): number {
  const midnight = new Date(before).setHours(0, 0, 0, 0);
  const first = db.value<number>('SELECT at FROM spend WHERE at < ? AND calls IS NULL ORDER BY at', midnight);
  if (first === undefined) return 0;
  const day = [first, new Date(first).setHours(24, 0, 0, 0)];
  const ofDay = 'FROM spend WHERE at >= ? AND at < ? AND calls IS NULL';
  const totals = `INSERT INTO spend SELECT NULL, max(at), project, host, iif(host = 'gro', session, NULL), purpose, model,
    sum(input), sum(cache_write), sum(cache_read), sum(output), sum(cost), detail, count(*)
    ${ofDay} GROUP BY 3, 4, 5, purpose, model, detail, cost IS NULL`;
  return db.write(() => {
    db.run(totals, ...day);
    return db.run(`DELETE ${ofDay}`, ...day).changes;
  });
}
