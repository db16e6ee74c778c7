import { errorMessage } from '../base/errors';
import { logFault } from '../base/fault-log';
import { beginJob, dropLease, dueJob, endJob, LEASE_MS, takeLease, workerLease } from '../base/job-queue';
import { keepRenewing } from '../base/lease';
import type { Grove } from '../session/grove';
import type { JobHandler } from './handlers';

/** Runs a queue's jobs until none is due. Returns at once if another worker holds the queue's lease. */
export async function drainQueue(
  grove: Grove,
  handlers: ReadonlyMap<string, JobHandler>,
  now = Date.now,
  queue = '',
): Promise<void> {
  const { db, env } = grove;
  const holder = crypto.randomUUID();
  const renew = () => takeLease(db, workerLease(queue), holder, now());
  // The lease is dropped in the same transaction that finds the queue empty, so a job that comes later starts a new
  // worker.
  const next = () =>
    db.write(() => {
      const job = renew() ? dueJob(db, now(), queue) : undefined;
      if (job) beginJob(db, job, now());
      else dropLease(db, workerLease(queue), holder);
      return job;
    });
  const logFailure = (error: unknown) => logFault(env, 'renewing a lease', error);
  const stopRenewing = keepRenewing(LEASE_MS, () => db.writeSoon(renew), logFailure);
  try {
    for (let job = next(); job; job = next()) {
      try {
        const handler = handlers.get(job.kind);
        if (!handler) throw new Error('This version of Grove has no such job.');
        await handler(grove, JSON.parse(job.payload));
        endJob(db, job);
      } catch (error) {
        logFault(env, `job ${job.kind}`, error);
        endJob(db, job, errorMessage(error));
      }
    }
  } finally {
    stopRenewing();
  }
}
