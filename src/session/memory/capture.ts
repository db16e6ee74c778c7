// A live turn is logged step by step, and becomes a memory when it ends.
import { existsSync, statSync } from 'node:fs';
import type { Checkout } from '../../base/checkout';
import { withFinder } from '../../base/checkout-finder';
import type { EventOf, SessionEvent } from '../../base/events';
import { isLocked, isStoreError } from '../../base/store-error';
import { findAuthorName } from '../../memory/author';
import { captureTurn, type TranscriptReader } from '../../memory/capture/capture-turn';
import { type Step, toStep } from '../../memory/capture/step';
import {
  hasOpenTurn,
  latestTurn,
  logStep,
  markTranscript,
  readCapture,
  sessionCheckouts,
  type TranscriptFile,
} from '../../memory/capture/step-log';
import { checkoutProject } from '../clone-project';
import { type ProjectContext, storableStep } from '../context';
import { admitTranscript } from '../gate';
import { eraseGoal } from '../live-sessions';
import { noticeLostCheckouts } from '../lost/notice-lost';
import { queueRewrites } from '../model-jobs';
import type { EventStamp, TurnEnd } from '../spool/files';
import { type SpoolableWrite, startSpooling, writeOrSpool } from '../spool/write';
import { queueEmbedding } from './queue-embedding';

export interface LoggedStep {
  step?: Step;
  transcript?: TranscriptFile;
}

/** One transaction, since a transcript's offset may be past the prompt's own row, and the step is then its only record. */
export const LOG_STEP: SpoolableWrite<LoggedStep> = {
  name: 'step',
  apply({ grove: { db } }, event, { step, transcript }) {
    if (transcript) markTranscript(db, event, transcript, event.at);
    // A hook that could not even read the store does not know its turn, unless its host names it.
    if (step)
      logStep(db, event, step.turn || step.type === 'prompt' ? step : { ...step, turn: latestTurn(db, event) ?? '' });
  },
};

const fileBytes = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;

export async function recordStep(context: ProjectContext, event: SessionEvent): Promise<void> {
  const step = await storableStep(context, event);
  if (step) writeOrSpool(context, event, LOG_STEP, { step });
}

/** Also saves how long the transcript is now, so that the end of the turn need not read what came before. */
export async function recordPrompt(context: ProjectContext, event: EventOf<'prompt'>): Promise<void> {
  const path = event.transcript;
  const stats = path ? statSync(path, { throwIfNoEntry: false }) : undefined;
  const transcript = path ? { path, bytes: stats?.size ?? 0, createdAt: stats?.birthtimeMs ?? 0 } : undefined;
  writeOrSpool(context, event, LOG_STEP, { step: await storableStep(context, event), transcript });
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
  const read = transcripts && findingLost(context, admitTranscript(grove, await transcripts()), lost);
  const addProject = (checkout: Checkout) => checkoutProject(db, checkout);
  const findAuthor = () => findAuthorName(place.root, env, settings);
  const saved = await captureTurn(db, event, place, { env, findAuthor, addProject, read, isHurried });
  if (!saved) return false;
  // The steps of work outside any project were just erased, but the write-ahead log still has them.
  if (!place.project) db.emptyWal();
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

/** Leaves the end of a turn to a process that can wait for the store, or for git. */
async function spoolTurnEnd(context: ProjectContext, event: SessionEvent): Promise<void> {
  const { cwd, transcript } = event;
  const { author, exclude } = context.settings;
  const last = await toStep(event, context.place);
  startSpooling(context, event).turnEnd = {
    cwd,
    text: last?.type === 'stop' ? last.text : undefined,
    transcript,
    transcriptBytes: transcript && context.transcripts ? fileBytes(transcript) : undefined,
    settings: { author, exclude },
  };
}

/** Captures the turn now, or later if the store cannot be written or the repository is large. */
export async function captureEndedTurn(context: ProjectContext, event: SessionEvent): Promise<void> {
  try {
    if (!context.spooled && (await saveMemories(context, event, true))) return;
  } catch (error) {
    if (isStoreError(error)) await spoolTurnEnd(context, event);
    if (isLocked(error)) return;
    throw error;
  }
  await spoolTurnEnd(context, event);
}

/** The session may have gone on since its turn ended, and the later turns' rows must be left to their own captures. */
function untilNextTurn(read: TranscriptReader, { turn, at }: EventStamp, bytes: number): TranscriptReader {
  return async function* (path, cursor, known) {
    for await (const past of read(path, cursor, known)) {
      if (past.type === 'prompt' && !past.agent && past.turn !== turn && past.at >= at) break;
      yield past;
    }
    cursor.offset = Math.min(cursor.offset, bytes);
  };
}

export async function captureSpooledTurn(context: ProjectContext, stamp: EventStamp, end: TurnEnd): Promise<void> {
  const { settings, transcriptBytes = 0, ...rest } = end;
  const event = { ...stamp, ...rest, turn: stamp.turn ?? latestTurn(context.grove.db, stamp) } as SessionEvent;
  if (event.type === 'end' && !hasOpenTurn(context.grove.db, event)) return;
  const read = context.transcripts;
  const transcripts = read && (async () => untilNextTurn(await read(), event, transcriptBytes));
  await saveMemories({ ...context, settings: { ...context.settings, ...settings }, transcripts }, event, false);
}

/** For a turn whose end no hook reported, as when the host was killed. If the store is locked, the next stop does it. */
export async function captureAbandonedTurn(context: ProjectContext, event: EventOf<'prompt'>): Promise<void> {
  if (hasOpenTurn(context.grove.db, event, event.turn)) await saveMemories(context, event, false).catch(falseIfLocked);
}

/** For a session that ends in the middle of a turn. */
export async function captureLastTurn(context: ProjectContext, event: EventOf<'end'>): Promise<void> {
  if (context.spooled || hasOpenTurn(context.grove.db, event)) await captureEndedTurn(context, event);
}
