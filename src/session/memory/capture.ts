// A live turn is logged step by step, and becomes a memory when it ends.
import { existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { startInBackground } from '../../base/background';
import type { Checkout } from '../../base/checkout';
import { withFinder } from '../../base/checkout-finder';
import type { EventOf, SessionEvent } from '../../base/events';
import { logFault } from '../../base/fault-log';
import { grovHome, programPath } from '../../base/paths';
import { isLocked } from '../../base/store-error';
import { findAuthorName } from '../../memory/author';
import { captureTurn, type TranscriptReader } from '../../memory/capture/capture-turn';
import { hasOpenTurn, logStep, markTranscript, readCapture, sessionCheckouts } from '../../memory/capture/step-log';
import { type EventContext, type ProjectContext, storableStep } from '../context';
import { withoutPausedWork } from '../gate';
import { eraseGoal } from '../live-sessions';
import { noticeLostCheckouts } from '../lost/notice-lost';
import { queueRewrites } from '../model-jobs';
import { checkoutProject } from '../places';
import { queueEmbedding } from './queue-embedding';

export async function recordStep(context: ProjectContext, event: SessionEvent): Promise<void> {
  const { db } = context.grove;
  const step = await storableStep(context, event);
  if (step) db.writeSoon(() => logStep(db, event, step));
}

/** Also saves how long the transcript is now, so that the end of the turn need not read what came before. */
export async function recordPrompt(context: ProjectContext, event: EventOf<'prompt'>): Promise<void> {
  const { db } = context.grove;
  const { transcript, at } = event;
  const size = transcript && statSync(transcript, { throwIfNoEntry: false })?.size;
  const step = await storableStep(context, event);
  // One transaction, since the offset may be past the prompt's own row, and the step is then its only record.
  db.writeSoon(() => {
    if (transcript) markTranscript(db, event, transcript, size || 0, at);
    if (step) logStep(db, event, step);
  });
}

/** A turn may make a worktree, merge it and remove it again before its transcript is read. */
const findingLost =
  ({ grove }: ProjectContext, read: TranscriptReader, lost: Checkout[]): TranscriptReader =>
  (path, cursor, known) => {
    const from = { ...cursor };
    return noticeLostCheckouts(grove, read(path, cursor, known), { readAgain: () => read(path, from, known), lost });
  };

/** Returns false, and saves nothing, if `isHurried` and the capture would be slow. */
async function saveMemories(context: ProjectContext, event: SessionEvent, isHurried: boolean): Promise<boolean> {
  const { grove, settings, transcripts } = context;
  const { db, env } = grove;
  // Deferred steps must be in the log before it is read.
  db.flush();
  const lost = sessionCheckouts(db, event).flatMap((used): Checkout[] =>
    existsSync(used.root) ? [] : [{ lost: 'known', ...used }],
  );
  const place = withFinder(context.place, { env, exclude: settings.exclude, lost });
  const read = transcripts && findingLost(context, withoutPausedWork(await transcripts(), env), lost);
  const addProject = (checkout: Checkout) => checkoutProject(db, checkout);
  const findAuthor = () => findAuthorName(place.root, env, settings);
  const saved = await captureTurn(db, event, place, { env, findAuthor, addProject, read, isHurried });
  if (!saved) return false;
  // At a prompt, the goal on record is already that of the new turn.
  if (event.type !== 'prompt' && readCapture(db, event).tasks.at(-1)?.offRecord)
    eraseGoal(db, event.host, event.session);
  for (const project of new Set([place.project, ...saved.map((memory) => memory.project)])) {
    const ids = saved.flatMap((memory) => (memory.project === project ? memory.id : []));
    if (project) queueRewrites(context, { ...event, project }, ids, event.at);
    if (project !== place.project) await queueEmbedding(grove, [project]);
  }
  return true;
}

function falseIfLocked(error: unknown): false {
  if (!isLocked(error)) throw error;
  return false;
}

/** Hands the end of a turn to a process that can wait for the store, or for git. */
export function captureInBackground({ grove: { env } }: EventContext, event: SessionEvent): Promise<void> {
  return startInBackground(
    'worker',
    ['late-turn'],
    { ...env, GROV_HOME: grovHome(env) },
    dirname(programPath('worker')),
    {
      input: JSON.stringify(event),
      onError: (error) => logFault(env, 'late capture', error),
    },
  );
}

export async function captureWithoutHurry(context: ProjectContext, event: SessionEvent): Promise<void> {
  await saveMemories(context, event, false);
}

/** Captures the turn now, or in the background if the store is locked or the repository is large. */
export async function captureEndedTurn(context: ProjectContext, event: SessionEvent): Promise<void> {
  const isSaved = await saveMemories(context, event, true).catch(falseIfLocked);
  if (!isSaved) await captureInBackground(context, event);
}

/** For a turn whose end no hook reported, as when the host was killed. If the store is locked, the next stop does it. */
export async function captureAbandonedTurn(context: ProjectContext, event: EventOf<'prompt'>): Promise<void> {
  if (hasOpenTurn(context.grove.db, event, event.turn)) await saveMemories(context, event, false).catch(falseIfLocked);
}

/** For a session that ends in the middle of a turn. */
export async function captureLastTurn(context: ProjectContext, event: EventOf<'end'>): Promise<void> {
  if (hasOpenTurn(context.grove.db, event)) await captureEndedTurn(context, event);
}
