// What chat does about each event.

import type { Advice, EventOf, SessionEvent } from '../../base/events';
import { pidSpace } from '../../base/host-process';
import { notifyWaiters } from '../../base/notify';
import { holdOrRest, hopsAfterPrompt } from '../../chat/attention';
import { seedFor } from '../../chat/host-state';
import { givenIdentity } from '../../chat/identity';
import { findParticipant, type Participant } from '../../chat/participant';
import { findPresence, join, leave, noteSubagent, type Presence, updatePresence } from '../../chat/presence';
import { unkeptQuestions } from '../../chat/questions';
import { latestSeq, notifyPath } from '../../chat/store';
import { newestUnread } from '../../chat/unread';
import type { Grove } from '../grove';
import { checkoutAt } from '../places';
import { type Adviser, HEARTBEAT_MS, type Scene } from '../scene';
import { noteEdits, warnOfCollisions } from './edits';
import { introduction, unreadNotice } from './notices';

const NUDGE_EVERY_MS = 60_000;

interface Attendee {
  presence: Presence;
  me: Participant;
}

function changesAt({ chat }: Grove, event: SessionEvent, { presence, me }: Attendee): Partial<Presence> {
  if (event.agent) return {};
  if (event.type === 'prompt') return { idle: 0, hops: hopsAfterPrompt(chat, presence, me, event.origin === 'human') };
  // What came before is in the introduction, or is not what a user who pressed Esc wants to see begin.
  return event.type === 'start' || event.type === 'interrupt' ? { idle: 1, woken: latestSeq(chat) } : {};
}

/** Makes the event's session a participant if it is none, and records what the event says of it. */
async function attend(grove: Grove, event: SessionEvent, known: Presence | undefined): Promise<Attendee> {
  const { chat, env } = grove;
  // A session stays where it is for the length of a turn.
  const moves = !known || event.type === 'start' || event.type === 'prompt';
  const given = await givenIdentity(chat, env, moves ? event.cwd : (known.root ?? event.cwd));
  const checkout = moves ? checkoutAt(event.cwd, env, known?.root ?? undefined) : undefined;
  const seed = known || given ? undefined : await seedFor(env, event.host, event.cwd);
  return chat.write(() => {
    const { presence, me } = join(chat, event, checkout, event.at, given, seed);
    const changes: Partial<Presence> = {
      ...(event.type === 'start' && { startedAt: event.at, pid: null, named: 0 }),
      ...(event.pid && { pid: event.pid, pidSpace: pidSpace() }),
      ...(event.headless !== undefined && { headless: event.headless ? 1 : 0 }),
      ...(given && { named: 1 }),
      ...changesAt(grove, event, { presence, me }),
    };
    updatePresence(chat, event, changes);
    return { presence: { ...presence, ...changes }, me };
  });
}

function nudge({ chat }: Grove, presence: Presence, now: number): Advice | undefined {
  const head = latestSeq(chat);
  if (Math.abs(now - presence.nudgedAt) < NUDGE_EVERY_MS || head <= presence.nudged) return undefined;
  const me = findParticipant(chat, presence.name);
  if (!me || newestUnread(chat, me, 1, presence.nudged).length === 0) return undefined;
  chat.writeSoon(() => updatePresence(chat, presence, { nudged: head, nudgedAt: now }));
  return { context: unreadNotice(chat, me, 'nudge') };
}

/** Runs at every tool call, so it usually only reads. */
async function onTool(scene: Scene, event: EventOf<'beforeTool' | 'afterTool'>): Promise<Advice | undefined> {
  const { grove } = scene;
  const { chat } = grove;
  const known = findPresence(chat, event);
  const presence = known && !known.ended ? known : (await attend(grove, event, known)).presence;
  // A subagent may work on in the background while its session is idle.
  const resumes = presence.idle && !event.agent && event.type === 'beforeTool';
  if (resumes || Math.abs(event.at - presence.seenAt) > HEARTBEAT_MS)
    chat.writeSoon(() => updatePresence(chat, event, { seenAt: event.at, ...(resumes && { idle: 0 }) }));
  if (event.agent) noteSubagent(chat, event, event.agent);
  if (event.type === 'beforeTool') return warnOfCollisions(scene, presence, event);
  noteEdits(scene, presence, event);
  // The mail is the main loop's to read.
  return event.agent || event.mute ? undefined : nudge(grove, presence, event.at);
}

export const adviseFromChat: Adviser = async (scene, event) => {
  const { grove, settings } = scene;
  if (!settings.chat || event.type === 'say') return undefined;
  if (event.type === 'beforeTool' || event.type === 'afterTool') return onTool(scene, event);
  if (event.agent) return undefined;
  const { chat } = grove;
  if (event.type === 'end') return void leave(chat, event, event.at);

  const { presence, me } = await attend(grove, event, findPresence(chat, event));
  if (event.type === 'interrupt') return undefined;
  if (event.type === 'prompt') return { context: unreadNotice(chat, me, 'prompt') };
  if (event.type !== 'stop') return { context: introduction(chat, presence, me, event.at) };
  if (holdOrRest(chat, event, me, !event.continued)) return { continue: unreadNotice(chat, me, 'hold') };
  // The session's waiter may have passed over a message while the session was busy.
  notifyWaiters(notifyPath(chat));
  return undefined;
};

/** For answers that the Go program wrote, or that memory could not take at the time. */
export const keepLateAnswers: Adviser = async ({ grove, settings }, event) => {
  const due = settings.chat && settings.memory && (event.type === 'stop' || event.type === 'start');
  const questions = due ? unkeptQuestions(grove.chat, event.at) : [];
  if (questions.length > 0) await (await import('./answers')).keepAnswers(grove, questions);
  return undefined;
};
