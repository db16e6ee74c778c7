// Keeps the goal that drift is measured against in step with the conversation.
import type { EventOf } from '../../base/events';
import { clearWatches, readGoal, saveGoal } from '../../drift/drift-store';
import { amendGoal, excludeGoal, type Goal, type GoalPrompt, MAX_PROMPT, markPartlySeen } from '../../drift/goal';
import { promptKind } from '../../memory/capture/prompt-kind';
import { storableText } from '../../memory/capture/step';
import type { ProjectContext } from '../context';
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
  const goal = withTurn(amendGoal(readGoal(db, event), prompt), event);
  saveGoal(db, event, goal, event.at);
  clearWatches(db, event);
  return goal;
}

export const AMEND_GOAL: SpoolableWrite<Omit<GoalPrompt, 'at'> & { hasHiddenPart?: boolean }> = {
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

export async function updateGoal(context: ProjectContext, event: EventOf<'prompt'>): Promise<void> {
  if (event.origin !== 'human') {
    // Grove's own wake-ups bring a peer's message, which may ask for work that the goal does not cover.
    const isFromPeer = event.origin === 'peer' || event.text.includes('<grove-');
    return writeOrSpool(context, event, CHANGE_GOAL, isFromPeer ? 'peer' : 'wake');
  }
  const text = await storableText(event.text, context.place, MAX_PROMPT);
  const kind = text ? promptKind(text) : 'unseen';
  const hasHiddenPart = /<private\s*>|\[Image #/i.test(event.text);
  writeOrSpool(context, event, AMEND_GOAL, { text, kind, hasHiddenPart });
}

/** The next prompt may be only "yes", and then the end of this answer says what was agreed to. */
export async function rememberAnswer(context: ProjectContext, event: EventOf<'stop'>): Promise<void> {
  const lastAnswer = (await storableText(event.text ?? '', context.place, 12_000)).slice(-500).toWellFormed();
  writeOrSpool(context, event, REMEMBER_ANSWER, lastAnswer);
}
