// Keeps the goal that drift is measured against in step with the conversation.
import type { EventOf, SessionEvent } from '../../base/events';
import { clearWatches, readGoal, saveGoal } from '../../drift/drift-store';
import { amendGoal, type Goal, type GoalPrompt, MAX_PROMPT, markPartlySeen } from '../../drift/goal';
import { promptKind } from '../../memory/capture/prompt-kind';
import { storableText } from '../../memory/capture/step';
import type { EventContext, ProjectContext } from '../context';

const withTurn = (goal: Goal, { turn = '' }: SessionEvent): Goal => ({
  ...goal,
  turns: [...goal.turns, turn].slice(-8),
});

/** Whether the main loop is in a turn whose prompt Grove missed, as during a pause. */
export const isUnseenTurn = ({ turns }: Goal, { agent, turn }: SessionEvent): boolean =>
  !agent && !!turn && !turns.includes(turn);

/** A user's prompt also clears what was held against the session's agents. */
export function amendGoalWithPrompt({ grove: { db } }: EventContext, event: SessionEvent, prompt: GoalPrompt): Goal {
  const goal = withTurn(amendGoal(readGoal(db, event), prompt), event);
  saveGoal(db, event, goal, event.at);
  clearWatches(db, event);
  return goal;
}

export function changeGoal({ grove: { db } }: EventContext, event: SessionEvent, change: (goal: Goal) => Goal): void {
  db.writeSoon(() => saveGoal(db, event, change(readGoal(db, event)), event.at));
}

export async function updateGoal(context: ProjectContext, event: EventOf<'prompt'>): Promise<void> {
  const { db } = context.grove;
  if (event.origin !== 'human') {
    // Grove's own wake-ups bring a peer's message, which may ask for work that the goal does not cover.
    const isFromPeer = event.origin === 'peer' || event.text.includes('<grove-');
    return changeGoal(context, event, (goal) => withTurn(isFromPeer ? markPartlySeen(goal) : goal, event));
  }
  const text = await storableText(event.text, context.place, MAX_PROMPT);
  const kind = text ? promptKind(text) : 'unseen';
  const hasHiddenPart = /<private\s*>|\[Image #/i.test(event.text);
  db.writeSoon(() => {
    const goal = amendGoalWithPrompt(context, event, { text, kind, at: event.at });
    if (hasHiddenPart) saveGoal(db, event, markPartlySeen(goal), event.at);
  });
}

/** The next prompt may be only "yes", and then the end of this answer says what was agreed to. */
export async function rememberAnswer(context: ProjectContext, event: EventOf<'stop'>): Promise<void> {
  const lastAnswer = (await storableText(event.text ?? '', context.place, 12_000)).slice(-500).toWellFormed();
  changeGoal(context, event, (goal) => (goal.sight === 'none' ? goal : { ...goal, lastAnswer }));
}
