// Work for a model, queued so that it runs only with the environment of a session that it is for.
//
// A job's queue is named after its route. A worker serves one queue, and is started only by a process whose own
// environment gives that route. So no key is stored, and none is used for another session's text.
import type { Endpoint, EventSource } from '../base/events';
import { logFault } from '../base/fault-log';
import { enqueue, needsWorker, startWorker } from '../base/job-queue';
import { readRewriteState, wantsRewrite } from '../memory/extract/rewrites';
import { chooseModel, type Purpose, routeKey } from '../models/own-model';
import type { EventContext } from './context';
import { findEndpoint, isRouteSuspended } from './endpoints';

export interface ModelJob extends Pick<EventSource, 'host' | 'session' | 'agent'> {
  project: string;
  endpoint?: Endpoint;
  route: string;
  /** For a rewrite, the id of the memory. */
  key: string;
}

export type Requester = Omit<ModelJob, 'endpoint' | 'route' | 'key'>;

function queueModelJobs(
  { grove, settings }: EventContext,
  purpose: Purpose,
  by: Requester,
  keys: readonly string[],
  now: number,
): void {
  const { db, env } = grove;
  const { host, session, agent, project } = by;
  const endpoint = findEndpoint(db, by);
  const { model } = chooseModel(purpose, endpoint, env, settings);
  const route = model && routeKey(model, env);
  if (!route) return;
  // A check is of use only if it is prompt, so each session's checks have a queue to themselves.
  const queue = purpose === 'drift' ? `drift ${route} ${session}` : `extract ${route}`;
  db.writeSoon(() => {
    if (isRouteSuspended(db, route, now)) return;
    for (const key of keys)
      enqueue(db, purpose, key, { host, session, agent, project, endpoint, route, key } satisfies ModelJob, now, queue);
    // Starting a process takes some milliseconds, so the hook's answer goes first.
    if (needsWorker(db, now, queue)) setImmediate(startWorker, env, queue);
  });
}

/** Does all its work once the tool hook has been answered. */
export function queueCheck(context: EventContext, by: Requester, now: number): void {
  setImmediate(() => {
    try {
      queueModelJobs(context, 'drift', by, [JSON.stringify([by.host, by.session, by.agent])], now);
    } catch (error) {
      logFault(context.grove.env, 'drift check', error);
    }
  });
}

/** Has those of the memories rewritten that hold something new. Retries that are due on the same route run too. */
export function queueRewrites(context: EventContext, by: Requester, ids: readonly string[], now: number): void {
  const wanted = ids.filter((id) => {
    const state = readRewriteState(context.grove.db, id);
    return state && wantsRewrite(state);
  });
  queueModelJobs(context, 'extract', by, wanted, now);
}
