// The detached background worker. With `late-turn`, it captures the turn on stdin for a hook that could not wait.

import { existsSync } from 'node:fs';
import { json } from 'node:stream/consumers';
import { lowerPriority } from '../../base/background';
import type { SessionEvent } from '../../base/events';
import { logFault } from '../../base/fault-log';
import { DIALECTS } from '../../hosts/dialects/dialects';
import { JOB_HANDLERS } from '../../jobs/handlers';
import { drainQueue } from '../../jobs/worker';
import { openGrove } from '../../session/grove';
import { handleDeferredTurnEnd } from '../../session/handle-event';
import { storePath } from '../../session/store';
import { sendQueued } from '../../sync/send-queued';

const LOCK_TIMEOUT_MS = 120_000;
/** No worker outlives this. Whatever it had not finished is done by the next. */
const LIFETIME_MS = 60 * 60_000;

async function main(): Promise<void> {
  setTimeout(() => process.exit(1), LIFETIME_MS).unref();
  const grove = openGrove(process.env, LOCK_TIMEOUT_MS);
  if (process.argv[2] === 'late-turn') {
    const event = (await json(process.stdin)) as SessionEvent;
    await handleDeferredTurnEnd(grove, event, DIALECTS.get(event.host)?.transcripts);
  } else if (existsSync(storePath(process.env))) {
    lowerPriority();
    await drainQueue(grove, JOB_HANDLERS, Date.now, process.argv[3]);
  }
  if (existsSync(storePath(process.env))) await sendQueued(grove);
  grove.leaveOpenUntilExit();
}

main().catch((error) => existsSync(storePath(process.env)) && logFault(process.env, 'worker', error));
