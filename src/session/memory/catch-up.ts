// A session's start queues the slow upkeep of its project: learning new commits, and expiring old records.
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { EventOf } from '../../base/events';
import { enqueue, wakeWorker } from '../../base/job-queue';
import { readMark, saveMark } from '../../memory/import/marks';
import type { ProjectContext } from '../context';

/** Changes with each day and each commit, so that most starts can tell that there is nothing to do. */
function catchUpMark(root: string, commits: number, at: number): string {
  const reflog = join(root, '.git/logs/HEAD');
  const head = existsSync(reflog) ? statSync(reflog).mtimeMs : existsSync(join(root, '.git')) && at;
  return [root, Math.floor(at / 86_400_000), head, commits].join(' ');
}

export async function queueCatchUp(
  { grove, settings, place }: ProjectContext,
  { at }: EventOf<'start'>,
): Promise<void> {
  const { db, env } = grove;
  const { project, root } = place;
  const source = `start ${project}`;
  const mark = catchUpMark(root, settings['memory.commits'], at);
  if (readMark(db, source) !== mark) {
    db.write(() => {
      enqueue(db, 'catch-up', project, { root }, at);
      saveMark(db, source, mark);
    });
  }
  await wakeWorker(db, env, at);
}
