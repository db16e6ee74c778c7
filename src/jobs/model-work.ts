// The jobs that call a model.
import { logFault } from '../base/fault-log';
import type { JsonObject } from '../base/json';
import { changesFile, pathsChanged } from '../drift/action';
import { changeWatch, readGoal, readWatch } from '../drift/drift-store';
import { judge } from '../drift/judge';
import { applyVerdict, MIN_STEPS, unjudged } from '../drift/watch';
import { resaveTurn } from '../memory/capture/save-task';
import { rewriteMemory } from '../memory/extract/rewrite-memory';
import { markStrays } from '../memory/strays';
import { type Asker, isCapReached } from '../models/ask';
import { classifyFailure } from '../models/failure';
import { chooseModel, type Purpose, routeKey, WORK, withKey } from '../models/own-model';
import type { EventContext } from '../session/context';
import { isEnforced } from '../session/drift/corrections';
import { suspendRoute } from '../session/endpoints';
import type { Grove } from '../session/grove';
import { findSession } from '../session/live-sessions';
import { queueEmbedding } from '../session/memory/queue-embedding';
import { type ModelJob, queueRewrites } from '../session/model-jobs';
import { isExcluded } from '../session/places';

const LIMITS = {
  drift: { attempts: 2, timeoutMs: 2 * 60_000 },
  extract: { attempts: 3, timeoutMs: 10 * 60_000 },
};

/** A temporary failure is thrown, so that the queue retries the job. A permanent one suspends the route. */
function modelJob(purpose: Purpose, work: (context: EventContext, job: ModelJob, asker: Asker) => Promise<void>) {
  return async (grove: Grove, payload: JsonObject): Promise<void> => {
    const { db, env } = grove;
    const job = payload as unknown as ModelJob;
    const { host, session, project, route } = job;
    const settings = grove.settings();
    const root = findSession(db, job)?.root;
    const isOff = settings.paused || !settings[WORK[purpose].setting];
    if (isOff || (root && isExcluded(root, env, settings))) return;
    const choice = chooseModel(purpose, job.endpoint, env, settings);
    if (!choice.model || routeKey(choice.model, env) !== route) return;
    const { model } = await withKey(choice, env);
    if (!model) return suspendRoute(db, route, Date.now());

    const { attempts, timeoutMs } = LIMITS[purpose];
    const account = { project, host, session, purpose };
    const signal = AbortSignal.timeout(timeoutMs);
    try {
      await work({ grove, settings }, job, { db, env, model, account, attempts, signal, dailyCap: settings.dailyCap });
    } catch (error) {
      const isPermanent = isCapReached(error) || ['key', 'model', 'quota'].includes(classifyFailure(error) ?? '');
      if (isPermanent) suspendRoute(db, route, Date.now());
      // A drift check is not retried: its verdict would come too late, and the next check covers the same steps.
      else if (purpose === 'extract') throw error;
      if (!isCapReached(error)) logFault(env, `job ${purpose}`, error);
    }
  };
}

export const checkDrift = modelJob('drift', async (context, job, asker) => {
  const { db, env } = context.grove;
  const { goal, watch } = db.read(() => ({ goal: readGoal(db, job), watch: readWatch(db, job) }));
  const range = unjudged(watch);
  const isHalted = watch.level === 'halt' && isEnforced(context.settings, job.host);
  if (goal.sight === 'none' || isHalted || range.to - range.from < MIN_STEPS) return;
  const verdict = await judge(asker, goal, watch, range);
  if (!verdict) return logFault(env, 'job drift', `${asker.model.id} answered with no verdict.`);

  const now = Date.now();
  const revised = db.write(() => {
    const current = readGoal(db, job);
    if (current.epoch !== goal.epoch || readWatch(db, job).judged !== watch.judged) return [];
    const maxLevel = context.grove.settings()['drift.maxLevel'];
    const strays = changeWatch(db, job, now, (latest) => applyVerdict(latest, current, range, verdict, maxLevel));
    // An off-task read of a file must not drop an on-task change to the same file from the memory.
    const isChanged = (path: string) => watch.actions.some((action) => changesFile(action) && action.subject === path);
    const subjects = strays
      .filter(({ kind, subject }) => kind !== 'other' && !(kind === 'read' && isChanged(subject)))
      .flatMap((action) => [action.subject, ...pathsChanged(action)]);
    const turn = goal.turns.at(-1) ?? '';
    markStrays(db, job, turn, subjects, now);
    return subjects.length > 0 ? resaveTurn(db, job, turn) : [];
  });
  queueRewrites(context, job, revised, now);
});

export const extract = modelJob('extract', async ({ grove }, job, asker) => {
  const outcome = await rewriteMemory(asker, job.key);
  if (outcome === 'rewritten') await queueEmbedding(grove, [job.project]);
  if (outcome === 'unusable') logFault(grove.env, 'job extract', `${asker.model.id} refused, or gave no valid memory.`);
});
