import { findCheckout } from '../base/checkout';
import { logFault } from '../base/fault-log';
import { asString, type JsonObject } from '../base/json';
import { importCommits } from '../memory/import/commits';
import { importOlderTasks } from '../older/import-tasks';
import type { Grove } from '../session/grove';
import { isExcluded, requirePlace } from '../session/places';
import { expire } from '../session/upkeep';
import { scrubIfDue } from './forget';

/**
 * A handler may be killed at any point and run again. It must yield to the event loop regularly, or the worker cannot
 * renew its lease.
 */
export type JobHandler = (grove: Grove, payload: JsonObject) => Promise<void>;

/** The slow part of starting a session: imports, and the expiry of old records. */
const catchUp: JobHandler = async (grove, payload) => {
  const { db, env } = grove;
  const settings = grove.settings();
  await importOlderTasks(grove);
  await expire(grove, Date.now());
  await scrubIfDue(grove).catch((error) => logFault(env, 'scrub', error));
  const root = asString(payload.root) ?? '';
  if (isExcluded(root, env, settings) || !findCheckout(root, env)?.git) return;
  const place = requirePlace(grove, root);
  const latest = Math.floor(settings['memory.commits']);
  if (latest > 0) await importCommits(db, place, env, { latest });
};

const embed: JobHandler = async (grove, { project }) => {
  const { paused, memory, 'memory.embedModel': model } = grove.settings();
  if (model && memory && !paused)
    await (await import('../session/memory/embedding')).embedMemories(grove, String(project), model);
};

export const JOB_HANDLERS: ReadonlyMap<string, JobHandler> = new Map([
  ['catch-up', catchUp],
  ['embed', embed],
  ['drift', async (...job) => (await import('./model-work')).checkDrift(...job)],
  ['extract', async (...job) => (await import('./model-work')).extract(...job)],
]);
