// Erasing memories so that no file holds their text.
import { errorMessage } from '../base/errors';
import { withPauses } from '../base/in-steps';
import { scrubFile } from '../base/scrub/scrub-file';
import type { Memory } from '../memory/memory';
import type { Grove } from '../session/grove';
import { listSpool, removeDrafts } from '../session/spool/files';
import { erase } from '../session/upkeep';
import { pendingScrub } from '../sync/scrub';

/** Events in the spool may quote a memory. In the store, they are erased with it. */
async function emptySpool(grove: Grove): Promise<void> {
  removeDrafts(grove.env);
  if (listSpool(grove.env).length > 0) await (await import('./replay-spool')).replaySpool(grove);
}

/** Removes what is left of all deleted rows from the store's files. Sessions go on meanwhile. */
export async function scrubStore(grove: Grove): Promise<void> {
  const markDone = pendingScrub(grove.db);
  await emptySpool(grove);
  await scrubFile(grove.db.path).catch((cause) => {
    throw new Error(`${errorMessage(cause)} Once that is put right, \`grov gc\` removes the text.`, { cause });
  });
  markDone?.();
}

/** After a retraction, or a `forget` that was cut short. */
export async function scrubIfDue(grove: Grove): Promise<void> {
  if (pendingScrub(grove.db)) await scrubStore(grove);
}

export async function forget(grove: Grove, memories: readonly Memory[], now: number): Promise<void> {
  await emptySpool(grove);
  const left = [...memories];
  await withPauses(() => {
    const memory = left.shift();
    if (memory) erase(grove, memory, now);
    return left.length > 0;
  });
  await scrubStore(grove);
}
