// Keeps a session's presence in the chat up to date, and tells the session when it has messages.
import type { Advice, EventOf, SessionEvent } from '../../base/events';
import { pidSpace } from '../../base/host-process';
import { notifyWaiters } from '../../base/notify';
import { holdTurnOrGoIdle, hopsAfterPrompt } from '../../chat/attention';
import { findInitialFollows } from '../../chat/host-state';
import { givenIdentity } from '../../chat/identity';
import { findParticipant, type Participant } from '../../chat/participant';
import { findPresence, join, leave, noteSubagent, type Presence, updatePresence } from '../../chat/presence';
import { latestSeq, notifyPath } from '../../chat/store';
import { newestUnread } from '../../chat/unread';
import type { EventContext } from '../context';
import type { Grove } from '../grove';
import { HEARTBEAT_MS } from '../live-sessions';
import { checkoutAt } from '../places';
import { introduction, unreadNotice } from './notices';

const NUDGE_EVERY_MS = 60_000;

interface ChatMember {
  presence: Presence;
  me: Participant;
}

interface PresenceUpdate {
  /** Whether the session's folder is looked up again. Within a turn it keeps the one that it had. */
  mayMove?: boolean;
  changes?(member: ChatMember): Partial<Presence>;
}

/** Makes the event's session a participant if it is none, and saves the changes to its presence. */
async function savePresence(grove: Grove, event: SessionEvent, update: PresenceUpdate = {}): Promise<ChatMember> {
  const { chat, env } = grove;
  const known = findPresence(chat, event);
  const moves = !known || update.mayMove;
  const given = await givenIdentity(chat, env, moves ? event.cwd : (known.root ?? event.cwd));
  const checkout = moves ? checkoutAt(event.cwd, env, known?.root ?? undefined) : undefined;
  const seed = known || given ? undefined : await findInitialFollows(env, event.host, event.cwd);
  return chat.write(() => {
    const { presence, me } = join(chat, event, checkout, event.at, given, seed);
    const changes: Partial<Presence> = {
      ...update.changes?.({ presence, me }),
      ...(event.pid && { pid: event.pid, pidSpace: pidSpace() }),
      ...(event.headless !== undefined && { headless: event.headless ? 1 : 0 }),
      ...(given && { named: 1 }),
    };
    updatePresence(chat, event, changes);
    return { presence: { ...presence, ...changes }, me };
  });
}

export async function joinChat({ grove }: EventContext, event: EventOf<'start'>): Promise<Advice> {
  const { presence, me } = await savePresence(grove, event, {
    mayMove: true,
    // The introduction counts the messages so far, so they wake nobody.
    changes: () => ({ startedAt: event.at, pid: null, named: 0, idle: 1, woken: latestSeq(grove.chat) }),
  });
  return { context: introduction(grove.chat, presence, me, event.at) };
}

/** A compaction has dropped the first introduction from the agent's context. */
export async function reintroduce({ grove }: EventContext, event: EventOf<'compact'>): Promise<Advice> {
  const { presence, me } = await savePresence(grove, event);
  return { context: introduction(grove.chat, presence, me, event.at) };
}

/** Marks the session busy, and says what is unread. */
export async function beginChatTurn({ grove }: EventContext, event: EventOf<'prompt'>): Promise<Advice> {
  const { me } = await savePresence(grove, event, {
    mayMove: true,
    changes: ({ presence, me }) => ({
      idle: 0,
      hops: hopsAfterPrompt(grove.chat, presence, me, event.origin === 'human'),
    }),
  });
  return { context: unreadNotice(grove.chat, me, 'prompt') };
}

/** Runs at every tool call, so it usually only reads. */
export async function sendHeartbeat(
  { grove }: EventContext,
  event: EventOf<'beforeTool' | 'afterTool'>,
): Promise<void> {
  const { chat } = grove;
  const known = findPresence(chat, event);
  const presence = known && !known.ended ? known : (await savePresence(grove, event)).presence;
  // A subagent may work on in the background while its session is idle.
  const resumes = presence.idle && !event.agent && event.type === 'beforeTool';
  if (resumes || Math.abs(event.at - presence.seenAt) > HEARTBEAT_MS)
    chat.writeSoon(() => updatePresence(chat, event, { seenAt: event.at, ...(resumes && { idle: 0 }) }));
  if (event.agent) noteSubagent(chat, event, event.agent);
}

export function nudgeAboutUnread({ grove: { chat } }: EventContext, event: EventOf<'afterTool'>): Advice | undefined {
  const presence = findPresence(chat, event);
  const latest = latestSeq(chat);
  if (!presence || Math.abs(event.at - presence.nudgedAt) < NUDGE_EVERY_MS || latest <= presence.nudged)
    return undefined;
  const me = findParticipant(chat, presence.name);
  if (!me || newestUnread(chat, me, 1, presence.nudged).length === 0) return undefined;
  chat.writeSoon(() => updatePresence(chat, presence, { nudged: latest, nudgedAt: event.at }));
  return { context: unreadNotice(chat, me, 'nudge') };
}

/** Keeps the turn going if a new message is meant for this session. Otherwise marks it idle. */
export async function holdForUnread({ grove }: EventContext, event: EventOf<'stop'>): Promise<Advice | undefined> {
  const { chat } = grove;
  const { me } = await savePresence(grove, event);
  if (holdTurnOrGoIdle(chat, event, me, !event.continued)) return { continue: unreadNotice(chat, me, 'hold') };
  // The session's waiter ignores messages while the session is busy, so it must look again now.
  notifyWaiters(notifyPath(chat));
  return undefined;
}

/** A user who has pressed Esc does not want a message from before that to start a new turn. */
export async function markIdle({ grove }: EventContext, event: EventOf<'interrupt'>): Promise<void> {
  await savePresence(grove, event, { changes: () => ({ idle: 1, woken: latestSeq(grove.chat) }) });
}

export const leaveChat = ({ grove }: EventContext, event: EventOf<'end'>): void => leave(grove.chat, event, event.at);
