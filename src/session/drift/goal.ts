import type { EventOf, SessionEvent } from '../../base/events';
import type { Place } from '../../base/place';
import { clearWatches, readGoal, saveGoal } from '../../drift/drift-store';
import { amendGoal, type Goal, type GoalPrompt, MAX_PROMPT, partlySeen } from '../../drift/goal';
import { promptKind } from '../../memory/capture/prompt-kind';
import { prose } from '../../memory/capture/step';
import type { Scene } from '../scene';

const withTurn = (goal: Goal, { turn = '' }: SessionEvent): Goal => ({
  ...goal,
  turns: [...goal.turns, turn].slice(-8),
});

export function hearUser({ grove: { db } }: Scene, event: SessionEvent, prompt: GoalPrompt): Goal {
  const goal = withTurn(amendGoal(readGoal(db, event), prompt), event);
  saveGoal(db, event, goal, event.at);
  clearWatches(db, event);
  return goal;
}

export function changeGoal({ grove: { db } }: Scene, event: SessionEvent, change: (goal: Goal) => Goal): void {
  db.writeSoon(() => saveGoal(db, event, change(readGoal(db, event)), event.at));
}

export async function onPrompt(scene: Scene, place: Place, event: EventOf<'prompt'>): Promise<void> {
  if (event.origin !== 'human') {
    // A wake-up of Grove's brings a peer's message, which may ask for other work.
    const isErrand = event.origin === 'peer' || event.text.includes('<grove-');
    return changeGoal(scene, event, (goal) => withTurn(isErrand ? partlySeen(goal) : goal, event));
  }
  const text = await prose(event.text, place, MAX_PROMPT);
  const kind = text ? promptKind(text) : 'unseen';
  scene.grove.db.writeSoon(() => {
    const goal = hearUser(scene, event, { text, kind, at: event.at });
    if (/<private\s*>|\[Image #/i.test(event.text)) saveGoal(scene.grove.db, event, partlySeen(goal), event.at);
  });
}

export async function onAnswer(scene: Scene, place: Place, event: EventOf<'stop'>): Promise<void> {
  const lastAnswer = (await prose(event.text ?? '', place, 12_000)).slice(-500).toWellFormed();
  changeGoal(scene, event, (goal) => (goal.sight === 'none' ? goal : { ...goal, lastAnswer }));
}
