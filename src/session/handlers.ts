// What Grove does about each event, in order. An event gets here only after it has passed the gate.
//
// `memory(action)`, `drift(action)` and `chat(action)` run the action if that feature is on, and collect its advice. An
// action that fails is logged, and the rest still run. What an action cannot store goes to the spool (`spool/`).
import type { EventOf, SessionEvent } from '../base/events';
import { keepLateAnswers } from './chat/answers';
import { recordEdits, warnOfCollisions } from './chat/edits';
import {
  beginChatTurn,
  holdForUnread,
  joinChat,
  leaveChat,
  markIdle,
  nudgeAboutUnread,
  reintroduce,
  sendHeartbeat,
} from './chat/presence';
import { confirmPrompt } from './drift/confirm-prompt';
import { deliverCorrection, deliverNotice } from './drift/corrections';
import { rememberAnswer, rewindGoal, updateGoal } from './drift/goal';
import { watchToolCall } from './drift/steps';
import type { Features } from './features';
import { briefOnFiles, briefOnPrompt, forgetBriefings } from './memory/brief';
import { captureAbandonedTurn, captureEndedTurn, captureLastTurn, recordPrompt, recordStep } from './memory/capture';
import { queueCatchUp } from './memory/catch-up';
import { queueProjectEmbedding } from './memory/queue-embedding';
import { announceProjectChange } from './project-notices';
import { tellOfUnusedKey } from './unused-key';

type Handler<Type extends SessionEvent['type']> = (
  features: Features<EventOf<Type>>,
  event: EventOf<Type>,
) => Promise<void>;

const onStart: Handler<'start'> = async ({ upkeep, models, chat, wakeSync }, event) => {
  await models(tellOfUnusedKey);
  await upkeep(announceProjectChange);
  await upkeep(queueCatchUp);
  await upkeep(queueProjectEmbedding);
  if (!event.agent) await chat(joinChat);
  await chat(keepLateAnswers);
  await wakeSync();
};

const onPrompt: Handler<'prompt'> = async ({ memory, upkeep, drift, models, chat, wakeSync }, event) => {
  await models(tellOfUnusedKey);
  await upkeep(captureAbandonedTurn);
  await memory(recordPrompt);
  await upkeep(announceProjectChange);
  if (event.origin === 'human') await memory(briefOnPrompt);
  if (!event.agent) {
    await drift(confirmPrompt);
    await drift(updateGoal);
    await chat(beginChatTurn);
  }
  await wakeSync();
};

const onSay: Handler<'say'> = ({ memory }) => memory(recordStep);

const onBeforeTool: Handler<'beforeTool'> = async ({ memory, drift, chat }, event) => {
  if (!event.mute) await memory(briefOnFiles);
  await drift(confirmPrompt);
  await drift(deliverCorrection);
  await chat(sendHeartbeat);
  await chat(warnOfCollisions);
};

const onAfterTool: Handler<'afterTool'> = async ({ memory, drift, chat }, event) => {
  await memory(recordStep);
  if (!event.mute) await memory(briefOnFiles);
  await drift(confirmPrompt);
  await drift(watchToolCall);
  await drift(deliverCorrection);
  await chat(sendHeartbeat);
  await chat(recordEdits);
  // Messages are for the main loop to read, not for its subagents.
  if (!event.mute && !event.agent) await chat(nudgeAboutUnread);
};

const onStop: Handler<'stop'> = async ({ memory, upkeep, drift, chat, wakeSync }, event) => {
  // A subagent's answer is one more step of the turn that started it.
  if (event.agent) return memory(recordStep);
  await memory(captureEndedTurn);
  await upkeep(queueProjectEmbedding);
  await drift(confirmPrompt);
  await drift(rememberAnswer);
  await drift(deliverNotice);
  await chat(holdForUnread);
  await chat(keepLateAnswers);
  await wakeSync();
};

const onInterrupt: Handler<'interrupt'> = async ({ memory, chat, wakeSync }, event) => {
  if (event.agent) return memory(recordStep);
  await memory(captureEndedTurn);
  await chat(markIdle);
  await wakeSync();
};

const onRewind: Handler<'rewind'> = async ({ memory, drift }) => {
  await memory(recordStep);
  await drift(rewindGoal);
};

const onCompact: Handler<'compact'> = async ({ memory, chat, wakeSync }, event) => {
  await memory(forgetBriefings);
  if (!event.agent) await chat(reintroduce);
  await wakeSync();
};

const onEnd: Handler<'end'> = async ({ memory, chat, wakeSync }, event) => {
  await memory(captureLastTurn);
  if (!event.agent) await chat(leaveChat);
  await wakeSync();
};

export const HANDLERS: { readonly [Type in SessionEvent['type']]: Handler<Type> } = {
  start: onStart,
  prompt: onPrompt,
  say: onSay,
  beforeTool: onBeforeTool,
  afterTool: onAfterTool,
  stop: onStop,
  interrupt: onInterrupt,
  rewind: onRewind,
  compact: onCompact,
  end: onEnd,
};
