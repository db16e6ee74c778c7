// The end of a live turn. The transcript is the better witness; what the hooks saw stands in where it is silent.
import { statSync } from 'node:fs';
import { findCheckout, indexBytes } from '../../base/checkout';
import type { Database } from '../../base/database';
import type { EventSource, SessionEvent } from '../../base/events';
import type { Env } from '../../base/paths';
import type { Place } from '../../base/place';
import { workingFiles } from '../pins/working-files';
import { promptKind } from './prompt-kind';
import { saveTask } from './save-task';
import { mayHaveEdited, type Step, toStep } from './step';
import { type Capture, eraseSteps, readCapture, saveCapture, waitingSteps } from './step-log';
import { turnBuilder } from './turn-builder';

/** How far a transcript has been read. A reader moves it on. */
export interface TranscriptCursor {
  offset: number;
  /** Lines that could not be read. */
  torn: number;
  /** The first of them, counted from where the reading began. */
  firstTorn?: number;
}

/** `known` gives what the rows before the cursor would have told. */
export type TranscriptReader = (
  path: string,
  cursor: TranscriptCursor,
  known?: Partial<EventSource>,
) => AsyncIterable<SessionEvent>;

/** A hook reads no more than this of a transcript's end. */
const MAX_UNREAD_BYTES = 64 * 1024 * 1024;

async function transcriptSteps(
  event: SessionEvent,
  place: Place,
  capture: Capture,
  read: TranscriptReader,
  hooked: readonly Step[],
) {
  const turns = new Set([...hooked.map(({ turn }) => turn), ...capture.tasks.flatMap((task) => task.turns)]);
  const reportedFrom = hooked[0]?.at ?? 0;
  const { host, session, cwd, turn, transcript } = event;
  const size = transcript && statSync(transcript, { throwIfNoEntry: false })?.size;
  if (!transcript || !size) return [];
  const saved = capture.transcript === transcript && capture.offset <= size ? capture.offset : 0;
  const cursor = { offset: Math.max(saved, size - MAX_UNREAD_BYTES), torn: 0 };
  const files = workingFiles(place.root);
  const steps: Step[] = [];
  for await (const past of read(transcript, cursor, { host, session, cwd })) {
    const isReported = turns.has(past.turn ?? turn ?? '');
    if (!isReported && (past.type !== 'prompt' || past.at >= reportedFrom)) continue;
    const step = await toStep({ ...past, turn: past.turn ?? turn }, place, files);
    if (step && isReported) steps.push(step);
    // A task that no hook reported was begun while Grove was paused or switched off, and its follow-ups are its own.
    else if (step?.type === 'prompt' && promptKind(step.text) === 'task')
      steps.push({ ...step, text: '', isPrivate: true });
  }
  Object.assign(capture, { transcript, offset: cursor.offset });
  return steps;
}

function bestAccount(hooked: readonly Step[], written: readonly Step[]): Step[] {
  const turns = new Set([...written, ...hooked].sort((a, b) => a.at - b.at).map(({ turn }) => turn));
  return [...turns].flatMap((id) => {
    const [ours, theirs] = [hooked, written].map((steps) => steps.filter(({ turn }) => turn === id)) as [
      Step[],
      Step[],
    ];
    if (ours.length === 0) return theirs;
    const has = (steps: Step[], type: Step['type']) => steps.some((step) => step.type === type);
    const isComplete = has(theirs, 'tool') || (has(theirs, 'say') && !has(ours, 'tool'));
    if (!isComplete) return written.some(({ agent }) => agent) ? ours.filter(({ agent }) => !agent) : ours;
    const opening = has(theirs, 'prompt') ? [] : ours.filter(({ type }) => type === 'prompt');
    const ending = ours.filter(({ type, agent }) => !agent && (type === 'stop' || type === 'interrupt'));
    return [...opening, ...theirs, ...ending];
  });
}

export interface Witnesses {
  env: Env;
  findAuthor: () => string;
  read?: TranscriptReader;
  /** Somebody is waiting, and there is another process to leave a slow capture to. */
  isHurried?: boolean;
}

/** Git's index of about 5,000 files. Asking git what has changed among more is too slow for a hook. */
const LARGE_INDEX_BYTES = 500_000;

/** Adds what commands have changed after each turn's last tool call. Undefined if that is too slow to find now. */
async function withShellEdits(
  db: Database,
  event: SessionEvent,
  place: Place,
  steps: Step[],
  { env, isHurried }: Witnesses,
) {
  const writing = steps.filter(mayHaveEdited);
  if (writing.length === 0) return steps;
  const { git } = findCheckout(place.root, env) ?? {};
  const index = git && indexBytes(git.commonDir);
  // A bare clone with worktrees has no index there, and may be of any size.
  if (isHurried && git && (index ?? (git.commonDir.startsWith(place.root) ? 0 : 1 / 0)) > LARGE_INDEX_BYTES)
    return undefined;
  const { shellEdits } = await import('./shell-edits');
  const checkout = { db, env, place, session: event, cwd: event.cwd, inGit: !!git };
  for (const turn of new Set(writing.map((step) => step.turn))) {
    const own = steps.filter((step) => step.turn === turn);
    const edits = shellEdits(checkout, own);
    if (edits) steps.splice(steps.findLastIndex((step) => step.turn === turn && step.type === 'tool') + 1, 0, edits);
  }
  return steps;
}

/**
 * Turns the session's waiting steps into memories, whose ids it returns, or undefined if it must be done in no hurry.
 * Safe to repeat, and to run in two processes at once.
 */
export async function captureTurn(
  db: Database,
  event: SessionEvent,
  place: Place,
  witnesses: Witnesses,
): Promise<string[] | undefined> {
  const { findAuthor, read } = witnesses;
  const capture = readCapture(db, event);
  const waiting = waitingSteps(db, event);
  // The last words are never logged, since only now does it show whether the turn is off the record.
  const last = event.type === 'prompt' ? undefined : await toStep(event, place);
  const hooked = [...waiting.map(({ step }) => step), ...(last ? [last] : [])];
  const written = read ? await transcriptSteps(event, place, capture, read, hooked) : [];
  const steps = await withShellEdits(db, event, place, bestAccount(hooked, written), witnesses);
  if (!steps) return undefined;
  const builder = turnBuilder(event.host, event.session, capture.tasks);
  for (const step of steps) builder.add(step);
  const tasks = builder.finish();
  // Finding it starts git, which a turn with nothing to save can do without.
  const author = tasks.length > 0 ? findAuthor() : '';

  const isSaved = db.write(() => {
    if (readCapture(db, event).lastStep !== capture.lastStep) return false;
    for (const task of tasks) saveTask(db, task, { host: event.host, session: event.session, author }, 'live');
    saveCapture(db, event, { ...capture, lastStep: waiting.at(-1)?.id ?? capture.lastStep }, event.at);
    eraseSteps(
      db,
      event,
      capture.tasks.flatMap((task) => (task.offRecord ? task.turns : [])),
    );
    return true;
  });
  return isSaved ? tasks.map(({ id }) => id) : captureTurn(db, event, place, witnesses);
}
