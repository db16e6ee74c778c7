// Puts a relayed call in the spend ledger, with how it fared with the prompt cache.
import type { Database } from '../base/database';
import { describeModel, loadCatalog } from '../models/catalog';
import { recordSpend } from '../models/ledger';
import { type Usage, usageCost } from '../models/usage';
import type { Grove } from '../session/grove';
import { KEEP_ALIVE, KEPT_WARM, missCause } from './cache-miss';
import { type Exchange, findExchangeProject, PROXY_HOST_NAME } from './exchange';
import { latestStep } from './steps';

/** The cause of a miss, `KEPT_WARM`, or undefined for a plain hit. Call it before the answered step is saved. */
export function cacheOutcome(db: Database, { entries, step }: Exchange, read: number): string | undefined {
  const previous = latestStep({ db }, step, true);
  if (!step.cache || !previous?.cache?.tokens) return undefined;
  const { lifetime } = previous.cache;
  const sql = 'SELECT max(at) FROM spend WHERE session = ? AND purpose = ? AND at > ?';
  const wentIdle = step.at - previous.at > lifetime;
  const renewedAt = wentIdle && !step.agent && db.value<number>(sql, step.session, KEEP_ALIVE, previous.at);
  const idle = step.at - (renewedAt || previous.at);
  return (
    missCause(entries, previous.cache, step.cache, read, idle) ??
    (renewedAt && idle <= lifetime ? KEPT_WARM : undefined)
  );
}

export interface MeteredCall {
  at: number;
  usage: Usage;
  model?: string;
  detail?: string;
}

/** Without `exchange`, the request could not be read, and the call belongs to no session. */
export function meter(grove: Grove, exchange: Exchange | undefined, call: MeteredCall) {
  const model = call.model ?? 'unknown';
  const prices = describeModel(loadCatalog(grove.env), model);
  const account = {
    project: exchange && findExchangeProject(grove, exchange),
    host: exchange?.hooked?.host ?? PROXY_HOST_NAME,
    session: exchange?.step.session,
  };
  const spend = {
    ...account,
    ...call.usage,
    at: call.at,
    purpose: 'turn',
    model,
    cost: usageCost(prices, call.usage),
    detail: call.detail,
  };
  grove.db.writeSoon(() => recordSpend(grove.db, spend));
  return { account, model, prices };
}
