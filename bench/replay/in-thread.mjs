// Runs a clone's in-process replay in a thread of its own, so that several clones use several cores.
import { once } from 'node:events';
import { join } from 'node:path';
import { parentPort, Worker, workerData } from 'node:worker_threads';
import { packageRoot } from '../../tests/support/sandbox.mjs';
import { openClone } from './clones.mjs';
import { openInProcess } from './in-process.mjs';
import { replay } from './play.mjs';

const GIT_CACHES = join(packageRoot, 'node_modules/.cache/grove-replay');
/** Checking pins makes much short-lived garbage, and with the default size a sixth of the time goes to collecting it. */
const YOUNG_GENERATION_MB = 192;

export async function replayInThread({ name, path }, limit) {
  const worker = new Worker(new URL(import.meta.url), {
    workerData: { replay: { name, path, limit } },
    resourceLimits: { maxYoungGenerationSizeMb: YOUNG_GENERATION_MB },
  });
  const [run] = await once(worker, 'message');
  return run;
}

if (workerData?.replay) {
  const { name, path, limit } = workerData.replay;
  const openDriver = (box, host) => openInProcess(box, host, join(GIT_CACHES, name));
  parentPort.postMessage(await replay(openClone(path), openDriver, limit));
}
