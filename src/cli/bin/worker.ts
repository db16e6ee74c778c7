// The detached background worker. `spool TAG [all]` replays what a session's hooks could not store; `queue NAME` runs jobs.

import { existsSync } from 'node:fs';
import { lowerPriority } from '../../base/background';
import { logFault } from '../../base/fault-log';
import { JOB_HANDLERS } from '../../jobs/handlers';
import { replaySpool } from '../../jobs/replay-spool';
import { drainQueue } from '../../jobs/worker';
import { openGrove } from '../../session/grove';
import { storePath } from '../../session/store';
import { sendQueued } from '../../sync/send-queued';

const LOCK_TIMEOUT_MS = 120_000;
/** No worker outlives this. Whatever it had not finished is done by the next. */
const LIFETIME_MS = 60 * 60_000;

async function main(): Promise<void> {
  setTimeout(() => process.exit(1), LIFETIME_MS).unref();
  const grove = openGrove(process.env, LOCK_TIMEOUT_MS);
  const [role, name, all] = process.argv.slice(2);
  if (role === 'spool') {
    await replaySpool(grove, { own: name, isOwnOnly: !all });
  } else if (existsSync(storePath(process.env))) {
    lowerPriority();
    await drainQueue(grove, JOB_HANDLERS, Date.now, name);
  }
  if (existsSync(storePath(process.env))) await sendQueued(grove);
  grove.leaveOpenUntilExit();
}

main().catch((error) => existsSync(storePath(process.env)) && logFault(process.env, 'worker', error));
