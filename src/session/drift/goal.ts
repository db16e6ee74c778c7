// Keeps the goal that drift is measured against in step with the conversation.
import { statSync } from 'node:fs';
import type { Database } from '../../base/database';
import type { EventOf } from '../../base/events';
import { clip, oneLine } from '../../base/text';
import { clearWatches, listWatches, readGoal, saveGoal } from '../../drift/drift-store';
import {
  amendGoal,
  excludeGoal,
  type Goal,
  type GoalPrompt,
  MAX_PROMPT,
  markPartlySeen,
  withoutTurns,
} from '../../drift/goal';
import { promptKind } from '../../memory/capture/prompt-kind';
import { storableText } from '../../memory/capture/step';
import { readCapture } from '../../memory/capture/step-log';
import type { ProjectContext } from '../context';
import { setGoal } from '../live-sessions';
import type { EventStamp } from '../spool/files';
import { type SpoolableWrite, type WriteContext, writeOrSpool } from '../spool/write';

const withTurn = (goal: Goal, { turn = '' }: EventStamp): Goal => ({
  ...goal,
  turns: [...goal.turns, turn].slice(-8),
});

/** Whether the main loop is in a turn whose prompt Grove missed, as during a pause. */
export const isUnseenTurn = ({ turns }: Goal, { agent, turn }: EventStamp): boolean =>
  !agent && !!turn && !turns.includes(turn);

/** A user's prompt also clears what was held against the session's agents. */
export function amendGoalWithPrompt({ grove: { db } }: WriteContext, event: EventStamp, prompt: GoalPrompt): Goal {
  const goal = withTurn(amendGoal(readGoal(db, event), { ...prompt, turn: event.turn }), event);
  saveGoal(db, event, goal, event.at);
  clearWatches(db, event);
  return goal;
}

type TypedPrompt = Omit<GoalPrompt, 'at'> & { hasHiddenPart?: boolean };

export const AMEND_GOAL: SpoolableWrite<TypedPrompt> = {
  name: 'goal',
  apply(context, event, { hasHiddenPart, ...prompt }) {
    const goal = amendGoalWithPrompt(context, event, { ...prompt, at: event.at });
    if (hasHiddenPart) saveGoal(context.grove.db, event, markPartlySeen(goal), event.at);
  },
};

const GOAL_CHANGES = {
  wake: withTurn,
  peer: (goal: Goal, event: EventStamp) => withTurn(markPartlySeen(goal), event),
  dialog: markPartlySeen,
  excluded: excludeGoal,
};

export const CHANGE_GOAL: SpoolableWrite<keyof typeof GOAL_CHANGES> = {
  name: 'goal change',
  apply: ({ grove: { db } }, event, cause) =>
    saveGoal(db, event, GOAL_CHANGES[cause](readGoal(db, event), event), event.at),
};

export const REMEMBER_ANSWER: SpoolableWrite<string> = {
  name: 'answer',
  apply({ grove: { db } }, event, lastAnswer) {
    const goal = readGoal(db, event);
    saveGoal(db, event, goal.sight === 'none' ? goal : { ...goal, lastAnswer }, event.at);
  },
};

/** A prompt as the goal takes it. Of one that no person typed, only its origin counts. */
export type StorablePrompt = TypedPrompt | 'wake' | 'peer';

export async function storablePrompt({ place }: ProjectContext, event: EventOf<'prompt'>): Promise<StorablePrompt> {
  // Grove's own wake-ups bring a peer's message, which may ask for work that the goal does not cover.
  if (event.origin !== 'human') return event.text.includes('<grove-') ? 'peer' : event.origin;
  const text = await storableText(event.text, place, MAX_PROMPT);
  return { text, kind: text ? promptKind(text) : 'unseen', hasHiddenPart: /<private\s*>|\[Image #/i.test(event.text) };
}

interface PromptRow {
  transcript: string;
  /** The transcript's size, and the length of the prompt's text. */
  bytes: number;
  length: number;
}

/** Saves what confirm-prompt.ts needs to find a prompt in the transcript, and to undo it. */
function markUnconfirmed(db: Database, event: EventStamp, row: PromptRow, isHuman: boolean): void {
  const { transcript, bytes } = row;
  const { turn = '', at } = event;
  const goal = readGoal(db, event);
  const isMidTurn = goal.turns.includes(turn);
  if (isMidTurn && !isHuman) return;
  // Codex writes a rewind as it happens, which is before the prompt but after the last turn was captured.
  const capture = isMidTurn ? undefined : readCapture(db, event);
  const offset = capture?.transcript === transcript ? Math.min(capture.offset, bytes) : bytes;
  const watches = isHuman ? listWatches(db, event).filter(({ watch }) => watch.level !== 'none') : [];
  const before = { epoch: goal.epoch, sight: goal.sight, lastAnswer: goal.lastAnswer };
  const length = isMidTurn ? row.length : undefined;
  const unconfirmed = { transcript, offset, turn, at, length, isHuman, reads: 0, before, watches };
  saveGoal(db, event, { ...goal, unconfirmed }, at);
}

export const APPLY_PROMPT: SpoolableWrite<{ prompt: StorablePrompt; row?: PromptRow }> = {
  name: 'prompt',
  apply(context, event, { prompt, row }) {
    if (row) markUnconfirmed(context.grove.db, event, row, typeof prompt !== 'string');
    if (typeof prompt === 'string') CHANGE_GOAL.apply(context, event, prompt);
    else AMEND_GOAL.apply(context, event, prompt);
  },
};

export async function updateGoal(context: ProjectContext, event: EventOf<'prompt'>): Promise<void> {
  const { transcript, turn, text } = event;
  const row =
    context.transcripts && transcript && turn
      ? { transcript, bytes: statSync(transcript, { throwIfNoEntry: false })?.size ?? 0, length: text.length }
      : undefined;
  writeOrSpool(context, event, APPLY_PROMPT, { prompt: await storablePrompt(context, event), row });
}

/** Makes the line that others see of this session its latest task that still stands. */
export function retitle(db: Database, event: EventStamp): void {
  const task = readGoal(db, event).requests.findLast(({ text }) => promptKind(text) === 'task');
  setGoal(db, event, task && clip(oneLine(task.text), 200));
}

export const REWIND_GOAL: SpoolableWrite<string[]> = {
  name: 'rewind',
  apply({ grove: { db } }, event, turns) {
    saveGoal(db, event, withoutTurns(readGoal(db, event), turns), event.at);
    retitle(db, event);
  },
};

export const rewindGoal = (context: ProjectContext, event: EventOf<'rewind'>): void =>
  writeOrSpool(context, event, REWIND_GOAL, event.turns);

/** The next prompt may be only "yes", and then the end of this answer says what was agreed to. */
export async function rememberAnswer(context: ProjectContext, event: EventOf<'stop'>): Promise<void> {
  const lastAnswer = (await storableText(event.text ?? '', context.place, 12_000)).slice(-500).toWellFormed();
  writeOrSpool(context, event, REMEMBER_ANSWER, lastAnswer);
}
