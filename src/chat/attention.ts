// When a message may cost its reader a paid turn. Each gets one chance to hold a turn and one to wake a session, and a
// chain of such turns with no human in it is cut short.

import type { Database } from '../base/database';
import { isRegistered } from './directory';
import { isQuestion, type Message, messageAt, messageWithId } from './message';
import { mentionsIn } from './names';
import type { Participant } from './participant';
import { findPresence, type Presence, type SessionKey, updatePresence } from './presence';
import { answersTo } from './receipts';
import { findAddressee, MAX_HOPS } from './send';
import { latestSeq } from './store';
import { findChannelTeam, mayWake } from './team';
import { directTarget, newestUnread, unseenCallouts } from './unread';
import { hasWorker, isWorker } from './workers';

/** Of each target. Older mentions are still found, through their callouts. */
const LOOK_BACK = 100;
/** An older question to a channel is no longer worth a turn. */
export const QUESTION_FRESH_MS = 10 * 60_000;

/** A headless run has a job to finish and nobody watching its bill. */
const takesTurns = (presence: Presence): boolean => !presence.headless || !!presence.named;

function unreadAfter(db: Database, me: Participant, after: number): Message[] {
  const seqs = [...newestUnread(db, me, LOOK_BACK, after), ...unseenCallouts(db, me)].map(({ seq }) => seq);
  const messages = [...new Set(seqs)].flatMap((seq) => (seq > after && messageAt(db, seq)) || []);
  return messages.filter((message) => mayWake(db, me.name, message));
}

/** Direct, a mention, or an answer. Read from the message itself, since the Go program records no callouts. */
const isAddressedTo = (db: Database, me: Participant, message: Message): boolean =>
  message.target === directTarget(me) ||
  mentionsIn(message.body).has(me.name) ||
  findAddressee(message, messageWithId(db, message.parent_id)) === me.name;

/** Put to a whole channel, that no worker serves, and neither answered nor taken. */
const isOpenQuestion = (db: Database, message: Message, now: number): boolean =>
  isQuestion(message) &&
  !message.parent_id &&
  Math.abs(now - message.created_at) < QUESTION_FRESH_MS &&
  !hasWorker(db, message.target, now) &&
  !db.get('SELECT 1 FROM grove_claims WHERE seq = ?', message.seq) &&
  ![...mentionsIn(message.body)].some(
    (name) => name !== message.sender && (isRegistered(db, name) || findChannelTeam(db, `@${name}`)),
  ) &&
  answersTo(db, message).length === 0;

/** A sender that is neither a session nor a terminal may be an agent too, so its message extends the reader's chain. */
const hopsOf = (db: Database, presence: Presence, { seq }: Message): number =>
  db.value<number>('SELECT hops FROM grove_hops WHERE seq = ?', seq) ?? presence.hops;

/** Marks the session busy with `batch`, unless every chain in it is already too long. */
function beginTurn(db: Database, presence: Presence, batch: Message[]): boolean {
  const hops = Math.min(...batch.map((message) => hopsOf(db, presence, message)));
  if (hops >= MAX_HOPS) return false;
  updatePresence(db, presence, { idle: 0, hops: hops + 1, held: latestSeq(db), woken: latestSeq(db) });
  return true;
}

/** A turn that began by other means, such as a `grpvn w` in the background, lengthens the chain if it was for mail. */
export function hopsAfterPrompt(db: Database, presence: Presence, me: Participant, isHuman: boolean): number {
  if (isHuman) return 0;
  return presence.hops + (presence.idle && newestUnread(db, me, 1, presence.woken).length > 0 ? 1 : 0);
}

/** At the end of a turn: true if it must go on for new messages. Otherwise the session is now idle. */
export function holdOrRest(db: Database, key: SessionKey, me: Participant, mayHold: boolean): boolean {
  return db.write(() => {
    const presence = findPresence(db, key);
    if (!presence) return false;
    const isChosen = ({ target }: Message) => me.follow.includes(target) && !me.overheard.includes(target);
    const unread = mayHold && takesTurns(presence) && !isWorker(db, me.name) ? unreadAfter(db, me, presence.held) : [];
    if (
      beginTurn(
        db,
        presence,
        unread.filter((message) => isChosen(message) || isAddressedTo(db, me, message)),
      )
    )
      return true;
    updatePresence(db, key, { idle: 1 });
    return false;
  });
}

/** The messages past `after` that should wake this session. Changes nothing. */
export function reasonsToWake(db: Database, presence: Presence, me: Participant, now: number, after = 0): Message[] {
  if (!presence.idle || presence.ended || !takesTurns(presence)) return [];
  return unreadAfter(db, me, Math.max(after, presence.woken)).filter(
    (message) =>
      hopsOf(db, presence, message) < MAX_HOPS && (isAddressedTo(db, me, message) || isOpenQuestion(db, message, now)),
  );
}

/** For a reason to wake that agents on other machines have too: the team whose server says who takes it. */
export const contestedIn = (db: Database, me: Participant, message: Message): string | undefined =>
  isAddressedTo(db, me, message) ? undefined : findChannelTeam(db, message.target);

/** True for the caller that must now wake the session. A question to a channel is claimed, so it wakes nobody else. */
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
      (message) => granted.includes(message.id) || !contestedIn(db, me, message),
    );
    for (const { seq } of batch) db.run('INSERT OR IGNORE INTO grove_claims VALUES (?, ?)', seq, me.name);
    return presence !== undefined && beginTurn(db, presence, batch);
  });
}

/** After a wake-up that could not be delivered: the messages get their chance again, here or elsewhere. */
export function releaseWakeUp(db: Database, before: Presence): void {
  db.write(() => {
    db.run('DELETE FROM grove_claims WHERE agent = ? AND seq > ?', before.name, before.woken);
    updatePresence(db, before, { idle: before.idle, hops: before.hops, held: before.held });
  });
}
