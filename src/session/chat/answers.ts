// A question that was answered in a channel becomes a memory of the project where it was asked.
import { existsSync } from 'node:fs';
import { findCheckout } from '../../base/checkout';
import type { SessionEvent } from '../../base/events';
import { logFault } from '../../base/fault-log';
import type { Env } from '../../base/paths';
import { redact } from '../../base/redact';
import { clip, oneLine } from '../../base/text';
import {
  type AnsweredQuestion,
  findAnsweredQuestion,
  listUnsavedQuestions,
  markAnswersSaved,
} from '../../chat/questions';
import { constraintsIn, decisionsIn } from '../../memory/capture/statements';
import { newMemory } from '../../memory/memory';
import { derivedId } from '../../memory/memory-id';
import { addMemories, memoryById, replaceMemory } from '../../memory/memory-store';
import { noteOrigin } from '../../memory/origins';
import type { EventContext } from '../context';
import { type Grove, openGrove } from '../grove';
import { resolvePlace } from '../places';
import { chatIsOn } from './join';

const MAX_ANSWERS = 5;
const MAX_LENGTH = 2000;
const COMMAND_LOCK_TIMEOUT_MS = 500;

async function keep(grove: Grove, { question, answers: all, cwd }: AnsweredQuestion): Promise<void> {
  const settings = grove.settings();
  const checkout =
    settings.memory && chatIsOn(settings, grove.env, cwd) && existsSync(cwd) && findCheckout(cwd, grove.env);
  const answers = all.slice(-MAX_ANSWERS);
  const last = answers.at(-1);
  if (!checkout || !last) return;
  // Messages that the older Go program wrote were not redacted when they were sent.
  const [goal = '', ...said] = await Promise.all([question, ...answers].map(({ body }) => redact(body, MAX_LENGTH)));
  const { project, branch = null } = resolvePlace(grove, checkout, settings);
  const memory = newMemory({
    id: derivedId('chat', question.id),
    project,
    kind: 'note',
    task: clip(oneLine(goal), 200),
    goal,
    reasoning_trace: said,
    decisions: decisionsIn(said),
    constraints: constraintsIn(said),
    author: [...new Set(answers.map(({ sender }) => sender))].join(', '),
    host: 'grpvn',
    branch,
    created_at: new Date(question.created_at).toISOString(),
    updated_at: new Date(last.created_at).toISOString(),
  });
  const { db } = grove;
  db.write(() => {
    const old = memoryById(db, memory.id);
    if (!old) addMemories(db, [memory]);
    else if (!old.corrected_by)
      replaceMemory(db, { ...memory, visibility: old.visibility, revision: old.revision + 1 });
    noteOrigin(db, memory.id, checkout);
  });
}

/** Never fails, since the answers are already sent. What could not be kept is tried again at the end of a turn. */
export async function keepAnswers(grove: Grove, questions: string[]): Promise<void> {
  try {
    for (const id of questions) {
      const exchange = findAnsweredQuestion(grove.chat, id);
      if (!exchange) continue;
      await keep(grove, exchange);
      markAnswersSaved(grove.chat, exchange);
    }
  } catch (error) {
    logFault(grove.env, 'keeping an answer', error);
  }
}

/** For answers that the Go program wrote, or that memory could not take at the time. */
export async function keepLateAnswers({ grove, settings }: EventContext, { at }: SessionEvent): Promise<void> {
  if (settings.memory) await keepAnswers(grove, listUnsavedQuestions(grove.chat, at));
}

export const keepAnswerFromCommand = (env: Env, question: string): Promise<void> =>
  keepAnswers(openGrove(env, COMMAND_LOCK_TIMEOUT_MS), [question]);
