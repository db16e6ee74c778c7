// Decides when a message may cost its reader a paid turn, by holding (continuing) a turn that was about to end or by
// waking an idle session. A message does each at most once. A chain of such turns with no human stops at MAX_HOPS.

import type { Database } from '../base/database';
import type { SessionKey } from '../base/events';
import { isRegistered } from './directory';
import { isQuestion, type Message, messageAt, messageWithId } from './message';
import { mentionsIn } from './names';
import type { Participant } from './participant';
import { findPresence, type Presence, updatePresence } from './presence';
import { answersTo } from './receipts';
import { findAddressee, MAX_HOPS } from './send';
import { latestSeq } from './store';
import { findTargetTeam, mayWake } from './team';
import { directTarget, newestUnread, unseenCallouts } from './unread';
import { hasWorker, isWorker } from './workers';

/** How many unread messages of each target are examined. Older mentions are still found in `grove_callouts`. */
const LOOK_BACK = 100;
/** An older question to a channel is no longer worth a turn. */
export const QUESTION_FRESH_MS = 10 * 60_000;

/** Nobody watches what a headless run costs, so chat gives it extra turns only if it was named on purpose. */
const acceptsChatTurns = (presence: Presence): boolean => !presence.headless || !!presence.named;

function unreadAfter(db: Database, me: Participant, after: number): Message[] {
  const seqs = [...newestUnread(db, me, LOOK_BACK, after), ...unseenCallouts(db, me)].map(({ seq }) => seq);
  const messages = [...new Set(seqs)].flatMap((seq) => (seq > after && messageAt(db, seq)) || []);
  return messages.filter((message) => mayWake(db, me.name, message));
}

/** A direct message, a mention or an answer. The Go grpvn does not fill `grove_callouts`, so the message is read. */
const isAddressedTo = (db: Database, me: Participant, message: Message): boolean =>
  message.target === directTarget(me) ||
  mentionsIn(message.body).has(me.name) ||
  findAddressee(message, messageWithId(db, message.parent_id)) === me.name;

/** A recent question to a whole channel, which no worker serves and no agent has claimed or answered. */
const isOpenQuestion = (db: Database, message: Message, now: number): boolean =>
  isQuestion(message) &&
  !message.parent_id &&
  Math.abs(now - message.created_at) < QUESTION_FRESH_MS &&
  !hasWorker(db, message.target, now) &&
  !db.get('SELECT 1 FROM grove_claims WHERE seq = ?', message.seq) &&
  ![...mentionsIn(message.body)].some(
    (name) => name !== message.sender && (isRegistered(db, name) || findTargetTeam(db, `@${name}`)),
  ) &&
  answersTo(db, message).length === 0;

/** A script records no hop count, but an agent may have run it. Its message therefore continues the reader's chain. */
const chainLength = (db: Database, presence: Presence, { seq }: Message): number =>
  db.value<number>('SELECT hops FROM grove_hops WHERE seq = ?', seq) ?? presence.hops;

/** Marks the session as busy with `batch`. False if that is empty, or each of its messages has reached MAX_HOPS. */
function beginTurn(db: Database, presence: Presence, batch: Message[]): boolean {
  const hops = Math.min(...batch.map((message) => chainLength(db, presence, message)));
  if (hops >= MAX_HOPS) return false;
  updatePresence(db, presence, { idle: 0, hops: hops + 1, held: latestSeq(db), woken: latestSeq(db) });
  return true;
}

/** A background `grpvn w` can start a turn too, so a prompt that no human typed is a hop if new messages wait. */
export function hopsAfterPrompt(db: Database, presence: Presence, me: Participant, isHuman: boolean): number {
  if (isHuman) return 0;
  return presence.hops + (presence.idle && newestUnread(db, me, 1, presence.woken).length > 0 ? 1 : 0);
}

/** At the end of a turn: true if it must go on for new messages. Otherwise the session is now idle. */
export function holdTurnOrGoIdle(db: Database, key: SessionKey, me: Participant, mayHold: boolean): boolean {
  return db.write(() => {
    const presence = findPresence(db, key);
    if (!presence) return false;
    const isInChosenChannel = ({ target }: Message) => me.follow.includes(target) && !me.overheard.includes(target);
    const unread =
      mayHold && acceptsChatTurns(presence) && !isWorker(db, me.name) ? unreadAfter(db, me, presence.held) : [];
    const batch = unread.filter((message) => isInChosenChannel(message) || isAddressedTo(db, me, message));
    if (beginTurn(db, presence, batch)) return true;
    updatePresence(db, key, { idle: 1 });
    return false;
  });
}

/** The messages past `after` that should wake this session. Changes nothing. */
export function reasonsToWake(db: Database, presence: Presence, me: Participant, now: number, after = 0): Message[] {
  if (!presence.idle || presence.ended || !acceptsChatTurns(presence)) return [];
  return unreadAfter(db, me, Math.max(after, presence.woken)).filter(
    (message) =>
      chainLength(db, presence, message) < MAX_HOPS &&
      (isAddressedTo(db, me, message) || isOpenQuestion(db, message, now)),
  );
}

/** A question in a shared channel could wake agents on other machines too. Gives the team whose server picks one. */
export const findTeamToClaimFrom = (db: Database, me: Participant, message: Message): string | undefined =>
  isAddressedTo(db, me, message) ? undefined : findTargetTeam(db, message.target);

/**
 * True if the caller must now wake the session. A question to a channel is claimed, so that it wakes nobody else.
 * `granted` has the ids of the questions that a team's server has given to this agent.
 */
export function claimWakeUp(
  db: Database,
  key: SessionKey,
  me: Participant,
  now: number,
  granted: readonly string[] = [],
): boolean {
  return db.write(() => {
    const presence = findPresence(db, key);
    const batch = (presence ? reasonsToWake(db, presence, me, now) : []).filter(
      (message) => granted.includes(message.id) || !findTeamToClaimFrom(db, me, message),
    );
    for (const { seq } of batch) db.run('INSERT OR IGNORE INTO grove_claims VALUES (?, ?)', seq, me.name);
    return presence !== undefined && beginTurn(db, presence, batch);
  });
}

/** Undoes `claimWakeUp` after a failed delivery, so that the messages can still wake this or another session. */
export function releaseWakeUp(db: Database, before: Presence): void {
  db.write(() => {
    db.run('DELETE FROM grove_claims WHERE agent = ? AND seq > ?', before.name, before.woken);
    updatePresence(db, before, { idle: before.idle, hops: before.hops, held: before.held });
  });
}
