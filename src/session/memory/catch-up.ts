// A session's start queues the slow upkeep of its project: learning new commits, and expiring old records.
import { findCheckout } from '../../base/checkout';
import type { EventOf } from '../../base/events';
import { enqueue, wakeWorker } from '../../base/job-queue';
import type { Env } from '../../base/paths';
import { historyStamp, packsStamp } from '../../memory/import/clone-state';
import { readMark, saveMark } from '../../memory/import/marks';
import type { ProjectContext } from '../context';

/** Changes with each day and each change of history, so that most starts can tell that there is nothing to do. */
function catchUpMark(root: string, env: Env, commits: number, at: number): string {
  const clone = findCheckout(root, env)?.git;
  return [root, Math.floor(at / 86_400_000), clone && historyStamp(clone), clone && packsStamp(clone), commits].join(
    ' ',
  );
}

export async function queueCatchUp(
  { grove, settings, place }: ProjectContext,
  { at }: EventOf<'start'>,
): Promise<void> {
  const { db, env } = grove;
  const { project, root } = place;
  if (!project) return;
  const source = `start ${project}`;
  const mark = catchUpMark(root, env, settings['memory.commits'], at);
  if (readMark(db, source) !== mark) {
    db.write(() => {
      enqueue(db, 'catch-up', project, { root }, at);
      saveMark(db, source, mark);
    });
  }
  await wakeWorker(db, env, at);
}
