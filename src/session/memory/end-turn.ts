import { spawn } from 'node:child_process';
import { dirname } from 'node:path';
import { isLocked } from '../../base/database';
import type { SessionEvent } from '../../base/events';
import { logFault } from '../../base/fault-log';
import { type Env, grovHome, programPath } from '../../base/paths';
import type { Place } from '../../base/place';
import { findAuthorName } from '../../memory/author';
import { captureTurn, type TranscriptReader } from '../../memory/capture/capture-turn';
import { readCapture } from '../../memory/capture/step-log';
import { eraseGoal } from '../live-sessions';
import { queueRewrites } from '../model-jobs';
import { type IsPaused, readPauses } from '../pauses';
import type { Scene } from '../scene';

/** Leaves out what a turn went on to do during a pause. The prompts stay, to tell whose follow-ups come after them. */
const skipping = (read: TranscriptReader, isPaused: IsPaused): TranscriptReader =>
  async function* (...where) {
    for await (const event of read(...where)) if (event.type === 'prompt' || !isPaused(event)) yield event;
  };

/** False if it is in a hurry and would take long, in which case nothing is done. */
export async function closeTurn(scene: Scene, place: Place, event: SessionEvent, isHurried = false): Promise<boolean> {
  const { grove, settings, transcripts } = scene;
  const { db, env } = grove;
  // Steps that were put off must be in the log before it is read.
  db.flush();
  const read = transcripts && skipping(await transcripts(), readPauses(env, false));
  const findAuthor = () => findAuthorName(place.root, env, settings);
  const ids = await captureTurn(db, event, place, { env, findAuthor, read, isHurried });
  if (!ids) return false;
  if (event.type !== 'prompt' && readCapture(db, event).tasks.at(-1)?.offRecord)
    eraseGoal(db, event.host, event.session);
  queueRewrites(scene, { ...event, project: place.project }, ids, event.at);
  return true;
}

/** Hands the end of a turn to a process that can wait for the store, or for git. */
export function endTurnLate(env: Env, event: SessionEvent): void {
  const worker = programPath('worker');
  const child = spawn(process.execPath, [worker, 'late-turn'], {
    cwd: dirname(worker),
    env: { ...env, GROV_HOME: grovHome(env) },
    detached: true,
    windowsHide: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const report = (fault: unknown) => logFault(env, 'late capture', fault);
  child.on('error', report).unref();
  child.stdin.on('error', report).end(JSON.stringify(event));
}

/** Captures the turn now, or late if the store is locked or the repository is large. */
export async function endTurn(scene: Scene, place: Place, event: SessionEvent): Promise<void> {
  try {
    if (!(await closeTurn(scene, place, event, event.type !== 'prompt'))) endTurnLate(scene.grove.env, event);
  } catch (error) {
    if (!isLocked(error)) throw error;
    if (event.type !== 'prompt') endTurnLate(scene.grove.env, event);
  }
}
