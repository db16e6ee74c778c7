import type { Database } from '../base/database';
import { dollars } from './usage';

/** SQL for the ledger's rows that count against the cap. An agent's turns and `gro`'s summaries are the user's own. */
export const IS_OWN_CALL = "purpose NOT IN ('turn', 'summary')";

/** Marks every call that Grove enters in the ledger itself, so that its proxy neither counts one again nor takes it for a session. */
export const OWN_CALL_HEADER = 'x-grov-own-call';

/** What a model without a price counts as against the cap: the highest prices in the catalog, for a million tokens. */
export const ASSUMED_PRICE = { input: 10, output: 50 };
export const ASSUMED_EMBEDDING_PRICE = { input: 0.15, output: 0 };

const ASSUMED_COST = `iif(purpose = 'embedding', input * ${ASSUMED_EMBEDDING_PRICE.input},
  (input + cache_write + cache_read) * ${ASSUMED_PRICE.input} + output * ${ASSUMED_PRICE.output}) / 1e6`;

/** US dollars that Grove's own calls have cost since local midnight, to compare with the `dailyCap` setting. */
export function spentToday(db: Database, now: number): number {
  // The day has an end too, or a clock that was once set ahead would use up the cap of every day until then.
  const day = [0, 24].map((hour) => new Date(now).setHours(hour, 0, 0, 0));
  const sql = `SELECT total(coalesce(cost, ${ASSUMED_COST})) FROM spend WHERE at >= ? AND at < ? AND ${IS_OWN_CALL}`;
  return db.value<number>(sql, ...day) ?? 0;
}

export const CAP_REACHED = 'CapReached';

/** Throws if today's spend, with `more` dollars on top, is past the cap. */
export function checkDailyCap(db: Database, dailyCap: number, more = 0): void {
  if (spentToday(db, Date.now()) + more <= dailyCap) return;
  const message = `The daily cap of ${dollars(dailyCap)} is reached. \`grov config dailyCap DOLLARS\` changes it.`;
  throw Object.assign(new Error(message), { name: CAP_REACHED });
}
