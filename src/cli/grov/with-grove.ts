import { findCheckout } from '../../base/checkout';
import type { Env } from '../../base/paths';
import type { Place } from '../../base/place';
import { plural } from '../../base/text';
import { importOlderTasks } from '../../older/import-tasks';
import { type Grove, openGrove } from '../../session/grove';
import { requirePlace } from '../../session/places';
import { sendQueued } from '../../sync/send-queued';
import { tell } from '../output';

/** Opens the store for one command. */
export async function withGrove<Result>(env: Env, work: (grove: Grove) => Result | Promise<Result>): Promise<Result> {
  const grove = openGrove(env);
  try {
    const older = await importOlderTasks(grove);
    if (older) tell([`Imported ${plural(older.added.length, 'task')} of the older grov.`, ...older.refused].join('\n'));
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
