// A prompt's hook says neither who wrote it, nor that the user rewound before it. The transcript does, but is written
// after that hook. So the goal is changed at once, and put right here, before the turn's first tool call is judged.
import { setTimeout as sleep } from 'node:timers/promises';
import { errorCode } from '../../base/errors';
import type { SessionEvent } from '../../base/events';
import { changeWatch, readGoal, saveGoal } from '../../drift/drift-store';
import { type UnconfirmedPrompt, undoLastPrompt } from '../../drift/goal';
import type { ProjectContext } from '../context';
import { type SpoolableWrite, writeOrSpool } from '../spool/write';
import { isDoubtfulRewind } from '../terminals';
import { APPLY_PROMPT, REWIND_GOAL, retitle, type StorablePrompt, storablePrompt } from './goal';

/** A message that comes in the middle of a turn is written only once the running tool call has ended. */
const MAX_READS = 4;
/** The host writes its transcript in batches. That is waited for only if the prompt has lifted a halt. */
const WRITE_DELAY_MS = 300;

async function findPrompt({ grove, transcripts }: ProjectContext, event: SessionEvent, sought: UnconfirmedPrompt) {
  const { host, session, cwd } = event;
  const { transcript, offset, turn, length } = sought;
  const rewound: string[] = [];
  const read = await transcripts?.();
  try {
    for await (const past of read?.(transcript, { offset, torn: 0 }, { host, session, cwd }) ?? []) {
      if (past.type === 'rewind' && !isDoubtfulRewind(grove.db, past)) rewound.push(...past.turns);
      if (past.type !== 'prompt' || past.agent || past.text.trimStart().startsWith('<command-name>')) continue;
      if (length === undefined ? past.turn === turn : past.text.length === length) return { rewound, prompt: past };
    }
  } catch (error) {
    if (errorCode(error) !== 'ENOENT') throw error;
  }
  return { rewound };
}

interface Confirmation {
  /** The time of the prompt that was looked for. */
  at: number;
  isOver: boolean;
  rewound: string[];
  /** Set if the prompt must be applied again. */
  prompt?: StorablePrompt;
}

export const CONFIRM_PROMPT: SpoolableWrite<Confirmation> = {
  name: 'confirmation',
  apply(context, event, { at, isOver, rewound, prompt }) {
    const { db } = context.grove;
    const main = { ...event, agent: undefined };
    const { unconfirmed, ...goal } = readGoal(db, main);
    // A parallel tool call's hook may have got here first.
    if (unconfirmed?.at !== at) return;
    if (!prompt) {
      const retried = { ...unconfirmed, reads: unconfirmed.reads + 1 };
      saveGoal(db, main, isOver ? goal : { ...goal, unconfirmed: retried }, event.at);
      return;
    }
    saveGoal(db, main, undoLastPrompt(goal, unconfirmed), event.at);
    for (const { agent, watch } of unconfirmed.watches)
      changeWatch(db, { ...main, agent }, event.at, (now) => Object.assign(now, watch));
    if (rewound.length > 0) REWIND_GOAL.apply(context, main, rewound);
    APPLY_PROMPT.apply(context, { ...main, turn: unconfirmed.turn, at }, { prompt });
    retitle(db, main);
  },
};

export async function confirmPrompt(context: ProjectContext, event: SessionEvent): Promise<void> {
  const sought = context.transcripts && readGoal(context.grove.db, event).unconfirmed;
  if (!sought) return;
  let found = await findPrompt(context, event, sought);
  if (!found.prompt && sought.reads === 0 && sought.watches.some(({ watch }) => watch.level === 'halt')) {
    await sleep(WRITE_DELAY_MS);
    found = await findPrompt(context, event, sought);
  }
  const { rewound, prompt } = found;
  const isWrong = prompt && (rewound.length > 0 || (prompt.origin === 'human') !== sought.isHuman);
  writeOrSpool(context, event, CONFIRM_PROMPT, {
    at: sought.at,
    isOver: !!prompt || sought.reads + 1 >= MAX_READS,
    rewound,
    prompt: isWrong ? await storablePrompt(context, prompt) : undefined,
  });
}
