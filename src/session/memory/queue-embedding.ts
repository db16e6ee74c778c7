import { createHash } from 'node:crypto';
import { enqueue, needsWorker, startWorker } from '../../base/job-queue';
import type { ProjectContext } from '../context';
import type { Grove } from '../grove';

/** The variables that decide where a call goes, and who pays. */
const ROUTING = /(_BASE_URL|_API_BASE|_API_KEY|_PROXY)$|^OLLAMA_HOST$/i;

/**
 * If an embedding model is set, has a worker embed the new memories of these projects. The job's queue is named after
 * the model and its route, so a worker that a session with another embedder started never takes it.
 */
export async function queueEmbedding(grove: Grove, projects: Iterable<string>): Promise<void> {
  const model = grove.settings()['memory.embedModel'];
  if (!model) return;
  const { db, env } = grove;
  const route = Object.entries(env).filter(([name]) => ROUTING.test(name));
  const hash = createHash('sha256').update(JSON.stringify([model, route.sort()]));
  const queue = `embed ${hash.digest('hex').slice(0, 12)}`;
  const now = Date.now();
  for (const project of new Set(projects)) enqueue(db, 'embed', `${project} ${queue}`, { project }, now, queue);
  if (needsWorker(db, now, queue)) await startWorker(env, queue);
}

export const queueProjectEmbedding = ({ grove, place }: ProjectContext): Promise<void> =>
  queueEmbedding(grove, place.project ? [place.project] : []);
