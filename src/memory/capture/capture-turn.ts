// Makes memories when a live turn ends. The host's transcript is preferred, because it also holds the agent's messages
// and the text that it read. The steps that the hooks logged are used for turns that the transcript lacks.

import { statSync } from 'node:fs';
import type { Checkout } from '../../base/checkout';
import type { Database } from '../../base/database';
import type { EventSource, SessionEvent } from '../../base/events';
import type { Env } from '../../base/paths';
import type { Place } from '../../base/place';
import { checkoutFiles } from '../pins/working-files';
import { promptKind } from './prompt-kind';
import { type SavedMemory, saveTask } from './save-task';
import { withShellEdits } from './shell-checkouts';
import { type Step, toStep } from './step';
import { type Capture, eraseSteps, readCapture, saveCapture, waitingSteps } from './step-log';
import { isOutsideProjects, withoutWords } from './task';
import { eraseHistory, readHistory, saveHistory } from './task-history';
import { turnBuilder } from './turn-builder';
import { withdrawTask } from './withdraw-task';

/** How far a transcript has been read. A reader advances it. */
export interface TranscriptCursor {
  offset: number;
  /** Lines that could not be read. */
  torn: number;
  /** The first of them, counted from where the reading began. */
  firstTorn?: number;
}

/** `known` supplies the session's id and folder, which may be only in rows before the cursor. */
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
  const files = checkoutFiles();
  const steps: Step[] = [];
  for await (const past of read(transcript, cursor, { host, session, cwd })) {
    const isReported = past.type === 'rewind' || turns.has(past.turn ?? turn ?? '');
    if (!isReported && (past.type !== 'prompt' || past.at >= reportedFrom)) continue;
    const step = await toStep({ ...past, turn: past.turn ?? turn }, place, files);
    if (step && isReported) steps.push(step);
    // No hook reported this task, so Grove was paused or off. Marking it private keeps its follow-ups out as well.
    else if (step?.type === 'prompt' && promptKind(step.text) === 'task')
      steps.push({ ...step, text: '', isPrivate: true });
  }
  Object.assign(capture, { transcript, offset: cursor.offset });
  return steps;
}

/** Picks each turn's steps from the transcript if it is complete there, and otherwise from the hooks. */
function mergeSteps(hooked: readonly Step[], written: readonly Step[]): Step[] {
  const turns = new Set([...written, ...hooked].sort((a, b) => a.at - b.at).map(({ turn }) => turn));
  return [...turns].flatMap((id) => {
    const fromHooks = hooked.filter(({ turn }) => turn === id);
    const fromTranscript = written.filter(({ turn }) => turn === id);
    if (fromHooks.length === 0) return fromTranscript;
    const has = (steps: Step[], type: Step['type']) => steps.some((step) => step.type === type);
    const isComplete = has(fromTranscript, 'tool') || (has(fromTranscript, 'say') && !has(fromHooks, 'tool'));
    const prompts = (steps: Step[]) => steps.filter(({ type }) => type === 'prompt');
    if (!isComplete) {
      const work = written.some(({ agent }) => agent) ? fromHooks.filter(({ agent }) => !agent) : fromHooks;
      // Only the transcript knows who wrote a prompt.
      const known = prompts(fromTranscript);
      const hasAll = known.length >= prompts(work).length;
      return hasAll ? [...known, ...work.filter(({ type }) => type !== 'prompt')] : work;
    }
    const opening = has(fromTranscript, 'prompt') ? [] : prompts(fromHooks);
    const ending = fromHooks.filter(({ type, agent }) => !agent && (type === 'stop' || type === 'interrupt'));
    return [...opening, ...fromTranscript, ...ending];
  });
}

/** A rewind goes right after the last step of the turns that it takes back, which may all have been captured before. */
function mergeWithRewinds(hooked: readonly Step[], written: readonly Step[]): Step[] {
  const withoutRewinds = (steps: readonly Step[]) => steps.filter(({ type }) => type !== 'rewind');
  const steps = mergeSteps(withoutRewinds(hooked), withoutRewinds(written));
  let from = 0;
  for (const rewind of [...written, ...hooked]) {
    if (rewind.type !== 'rewind') continue;
    from = Math.max(from, steps.findLastIndex(({ turn }) => rewind.turns.includes(turn)) + 1);
    steps.splice(from++, 0, rewind);
  }
  return steps;
}

export interface CaptureOptions {
  env: Env;
  findAuthor: () => string;
  /** The project of a checkout other than the session's, created if need be. */
  addProject: (checkout: Checkout) => string;
  read?: TranscriptReader;
  /** The caller is a hook that the user waits for, and can hand a slow capture to a background process. */
  isHurried?: boolean;
}

/**
 * Turns the session's waiting steps into memories, which it returns, or undefined if that is too
 * slow for `isHurried`.
 * Safe to repeat, and to run in two processes at once.
 */
export async function captureTurn(
  db: Database,
  event: SessionEvent,
  place: Place,
  options: CaptureOptions,
): Promise<SavedMemory[] | undefined> {
  const { findAuthor, addProject, read } = options;
  const capture = readCapture(db, event);
  const waiting = waitingSteps(db, event);
  // The final answer is not written to the step log, since the turn may yet prove to be private or excluded.
  const last = event.type === 'prompt' ? undefined : await toStep(event, place);
  const hooked = [...waiting.map(({ step }) => step), ...(last ? [last] : [])];
  const written = read ? await transcriptSteps(event, place, capture, read, hooked) : [];
  const steps = withShellEdits(db, event, place, mergeWithRewinds(hooked, written), options);
  if (!steps) return undefined;
  const rewinds = steps.filter((step) => step.type === 'rewind');
  const history = rewinds.length > 0 ? readHistory(db, event) : [];
  const builder = turnBuilder(event.host, event.session, capture.tasks, history);
  for (const step of steps) builder.add(step);
  const tasks = builder.finish();
  const withdrawn = builder.takeWithdrawn();
  // Finding it starts git, which a turn with nothing to save can do without.
  const author = tasks.length + withdrawn.length > 0 ? findAuthor() : '';
  const origin = { host: event.host, session: event.session, author };

  const saved = db.write(() => {
    if (readCapture(db, event).lastStep !== capture.lastStep) return undefined;
    const memories = [
      ...withdrawn.flatMap((withdrawal) => withdrawTask(db, withdrawal, origin, 'live', addProject)),
      ...tasks.flatMap((task) => saveTask(db, task, origin, 'live', addProject)),
    ];
    const unkept = [...new Set([...capture.tasks, ...tasks])].filter(
      (task) => task.offRecord || isOutsideProjects(task),
    );
    const open = capture.tasks.map((task) => (isOutsideProjects(task) ? withoutWords(task) : task));
    saveHistory(db, event, history, event.at);
    for (const { id } of unkept) eraseHistory(db, id);
    saveCapture(db, event, { ...capture, tasks: open, lastStep: waiting.at(-1)?.id ?? capture.lastStep }, event.at);
    eraseSteps(
      db,
      event,
      [...unkept, ...rewinds].flatMap(({ turns }) => turns),
    );
    return memories;
  });
  return saved ?? captureTurn(db, event, place, options);
}
