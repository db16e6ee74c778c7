// For tests and benchmarks of Grove's own model calls: telling them apart, answering them, and waiting for them.
import { join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { eventually } from './sandbox.mjs';

/** Turns on the default models, which a sandbox has off. */
export const DEFAULT_MODELS = { GROV_DRIFT_MODEL: '', GROV_EXTRACT_MODEL: '' };

/** The same, for a user who has allowed Grove to spend their key. */
export const ALLOWED_MODELS = { ...DEFAULT_MODELS, GROV_SPEND: 'on' };

/** `drift`, `extract` or `drift-test`; undefined for an agent's own request. */
export const callPurpose = ({ headers: { 'x-grov-own-call': purpose } }) =>
  ['turn', 'summary'].includes(purpose) ? undefined : purpose;

export const callsFor = (provider, purpose) => provider.requests.filter((request) => callPurpose(request) === purpose);

export const verdict = (score, rest) => ({ text: JSON.stringify({ reason: 'Scripted.', score, ...rest }) });

export const written = (fields) => ({
  text: JSON.stringify({
    worth_keeping: true,
    goal: 'A scripted goal.',
    reasoning_trace: ['A scripted point.'],
    ...fields,
  }),
});

export function query({ env }, sql, ...values) {
  const db = new DatabaseSync(join(env.HOME, '.grov/memory.db'), { timeout: 10_000 });
  try {
    return db.prepare(sql).all(...values);
  } finally {
    db.close();
  }
}

/** Waits until no job for a model is running or due. */
export function modelsIdle(folder) {
  const sql = `SELECT 1 FROM jobs WHERE queue != '' AND run_at <= ? AND error IS NULL
    UNION SELECT 1 FROM leases WHERE name LIKE 'worker _%'`;
  return eventually(() => query(folder, sql, Date.now()).length === 0);
}

export const levelsTold = (request) => [...request.matchAll(/<grove-drift level=\\"(\w+)/g)].map(([, level]) => level);

/**
 * A provider's reply for an agent that runs 17 stray commands, each making a file `adN`, and for a judge that likes
 * each three less than the last. The agent's model takes as long as a check does, as a real one would.
 */
export function wanderer(folder, shell) {
  const scores = [6, 5, 3, 2, 1];
  let step = 0;
  return async (request) => {
    if (callPurpose(request)) return callPurpose(request) === 'drift' ? verdict(scores.shift()) : written();
    await eventually(() => scores.length <= 5 - Math.floor(step / 3));
    await modelsIdle(folder);
    return ++step <= 17
      ? shell(`git checkout -q -b ads${step} 2>/dev/null; touch ad${step}`)
      : { text: 'I was halted. Shall I go on?' };
  };
}
