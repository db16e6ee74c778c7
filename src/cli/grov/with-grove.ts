import { findCheckout } from '../../base/checkout';
import { HOOK_LOCK_TIMEOUT_MS, isLocked } from '../../base/database';
import { logFault } from '../../base/fault-log';
import type { Env } from '../../base/paths';
import type { Place } from '../../base/place';
import { plural } from '../../base/text';
import { importOlderTasks } from '../../older/import-tasks';
import { type Grove, openGrove } from '../../session/grove';
import { requirePlace } from '../../session/places';
import { listSpool } from '../../session/spool/files';
import { sendQueued } from '../../sync/send-queued';
import { tell } from '../output';

/** So that the command sees every turn. One that only reads must still work while the store is locked or damaged. */
async function tryToReplaySpool(grove: Grove): Promise<void> {
  if (listSpool(grove.env).length === 0) return;
  const { replaySpool } = await import('../../jobs/replay-spool');
  await replaySpool(grove, { lockTimeoutMs: HOOK_LOCK_TIMEOUT_MS }).catch((error) => {
    if (!isLocked(error)) logFault(grove.env, 'spool', error);
  });
}

/** Opens the store for one command. */
export async function withGrove<Result>(env: Env, work: (grove: Grove) => Result | Promise<Result>): Promise<Result> {
  const grove = openGrove(env);
  try {
    const older = await importOlderTasks(grove);
    if (older) tell([`Imported ${plural(older.added.length, 'task')} of the older grov.`, ...older.refused].join('\n'));
    await tryToReplaySpool(grove);
    const result = await work(grove);
    await sendQueued(grove);
    return result;
  } finally {
    grove.leaveOpenUntilExit();
  }
}

/** For commands that also work outside a project. */
export const placeIfAny = (grove: Grove, cwd: string): Place | undefined =>
  findCheckout(cwd, grove.env) && requirePlace(grove, cwd);
