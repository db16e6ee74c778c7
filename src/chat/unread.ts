// Unread means: from someone else, past the reader's cursor, in its inbox or a channel that it follows. A mention, or
// an answer to its question, in any other channel is unread too, until it has been shown.
import type { Database } from '../base/database';
import { advanceCursor, readCursor } from './cursors';
import { AT_SEQS, type Message, selectMessages } from './message';
import { isTarget, quoted } from './names';
import type { Participant } from './participant';
import { latestSeq } from './store';

export interface UnreadCount {
  target: string;
  count: number;
}

export interface UnreadMessage {
  seq: number;
  target: string;
  sender: string;
}

/** Notices stop counting past this, so that a backlog never slows a send or a hook. */
export const NOTICE_CAP = 1000;

export const directTarget = (me: Participant): string => `@${me.name}`;

export const followedTargets = (me: Participant): string[] => [...me.follow, directTarget(me)];

/** `@me` is the reader's own inbox. */
export function resolveTarget(me: Participant, typed: string): string {
  if (!isTarget(typed) || typed.length < 2) throw new Error(`${quoted(typed)} is not a '#channel' or an @name.`);
  return typed === '@me' ? directTarget(me) : typed;
}

const AFTER_CURSOR = 'FROM messages INDEXED BY grove_unread WHERE target = ?1 AND seq > ?2 AND sender != ?3';

export function unseenCallouts(db: Database, me: Participant): UnreadMessage[] {
  const sql = `SELECT m.seq, target, sender FROM grove_callouts c JOIN messages m USING (seq)
    WHERE agent = ?1 AND seen = 0
      AND m.seq > coalesce((SELECT position FROM cursors WHERE agent_name = ?1 AND cursors.target = m.target), 0)`;
  return db.all(sql, me.name);
}

const calloutsElsewhere = (db: Database, me: Participant): UnreadMessage[] =>
  unseenCallouts(db, me).filter(({ target }) => !me.follow.includes(target));

/** The targets that have something unread. With a `cap`, a count above it only means "more". */
export function countUnread(db: Database, me: Participant, cap?: number): UnreadCount[] {
  const sql = cap
    ? `SELECT count(*) FROM (SELECT 1 ${AFTER_CURSOR} LIMIT ${cap + 1})`
    : `SELECT count(*) ${AFTER_CURSOR}`;
  const counts = new Map<string, number>();
  for (const target of followedTargets(me))
    counts.set(target, db.value<number>(sql, target, readCursor(db, me.name, target), me.name) ?? 0);
  for (const { target } of calloutsElsewhere(db, me)) counts.set(target, (counts.get(target) ?? 0) + 1);
  return Array.from(counts, ([target, count]) => ({ target, count })).filter(({ count }) => count > 0);
}

/** Up to `limit` of each target's newest unread messages past `after`, newest first. */
export function newestUnread(db: Database, me: Participant, limit: number, after = 0): UnreadMessage[] {
  const sql = `SELECT seq, target, sender ${AFTER_CURSOR} ORDER BY seq DESC LIMIT ?4`;
  return followedTargets(me)
    .flatMap((target) =>
      db.all<UnreadMessage>(sql, target, Math.max(after, readCursor(db, me.name, target)), me.name, limit),
    )
    .concat(calloutsElsewhere(db, me).filter(({ seq }) => seq > after))
    .sort((a, b) => b.seq - a.seq);
}

export interface ReadLimits {
  /** Only this target. */
  target?: string;
  limit?: number;
  /** In bytes of output; no limit if 0. The first message is given whatever its size. */
  budget?: number;
}

/** Below the size at which hosts truncate a tool's output, since truncated messages would be marked as read unseen. */
const DEFAULT_BUDGET = 24_000;
/** The most that a line adds to a body and its names: two ids, a time and punctuation. */
const LINE_BYTES = 50;

const printedSize = ({ body, sender, target }: Message): number =>
  Buffer.byteLength(body + sender + target) + 2 * body.split('\n').length + LINE_BYTES;

/** The leading messages that fit in `budget` bytes, and at least one. */
export function withinBudget(messages: Iterable<Message>, budget = DEFAULT_BUDGET): Message[] {
  const taken: Message[] = [];
  let spent = 0;
  for (const message of messages) {
    spent += printedSize(message);
    if (spent > budget && taken.length > 0) break;
    taken.push(message);
  }
  return taken;
}

const FETCH_BATCH = 32;

function* messagesAt(db: Database, seqs: number[]): Generator<Message> {
  for (let start = 0; start < seqs.length; start += FETCH_BATCH)
    yield* selectMessages(db, `${AT_SEQS} ORDER BY seq`, JSON.stringify(seqs.slice(start, start + FETCH_BATCH)));
}

/** The oldest unread messages, in commit order. Changes nothing. */
export function peekUnread(db: Database, me: Participant, limits: ReadLimits = {}): Message[] {
  const only = limits.target && resolveTarget(me, limits.target);
  const budget = (limits.budget ?? DEFAULT_BUDGET) || Infinity;
  const limit = Math.min(limits.limit || Number.MAX_SAFE_INTEGER, Math.ceil(budget / LINE_BYTES));
  const isWanted = (target: string) => !only || target === only;
  // Each target is a query of its own. The common upper bound keeps the order if messages arrive in between.
  const sql = `SELECT json_group_array(seq) FROM (SELECT seq ${AFTER_CURSOR} AND seq <= ?4 ORDER BY seq LIMIT ?5)`;
  const head = latestSeq(db);
  const oldest = (target: string): number[] =>
    JSON.parse(db.value<string>(sql, target, readCursor(db, me.name, target), me.name, head, limit) ?? '[]');
  const seqs = calloutsElsewhere(db, me)
    .flatMap(({ seq, target }) => (seq <= head && isWanted(target) ? seq : []))
    .concat(followedTargets(me).filter(isWanted).flatMap(oldest))
    .sort((a, b) => a - b);
  return withinBudget(messagesAt(db, seqs.slice(0, limit)), budget);
}

/** Takes what `peekUnread` gave for the same `me`. Call it only once the messages have been delivered. */
export function markRead(db: Database, me: Participant, messages: Message[]): void {
  const lastSeqByTarget = new Map(messages.map(({ target, seq }) => [target, seq]));
  db.write(() => {
    for (const [target, seq] of lastSeqByTarget)
      if (followedTargets(me).includes(target)) advanceCursor(db, me.name, target, seq);
    const sql =
      'UPDATE grove_callouts SET seen = 1 WHERE agent = ? AND seen = 0 AND seq IN (SELECT value FROM json_each(?))';
    db.run(sql, me.name, JSON.stringify(messages.map(({ seq }) => seq)));
  });
}

/**
 * For an answer that was shown by itself. If older messages are unread, the cursor stays and it is shown again later.
 */
export function markReadIfNext(db: Database, me: Participant, message: Message): void {
  if (peekUnread(db, me, { target: message.target, limit: 1 })[0]?.seq === message.seq) markRead(db, me, [message]);
}

/** How far a sender's cursor may lag behind its own messages. */
const MAX_OWN_MESSAGES = 64;

/** Moves a sender's cursor past a long run of its own messages, which every count of unread would otherwise scan. */
export function skipOwnMessages(db: Database, { sender, target, seq }: Message): void {
  const cursor = readCursor(db, sender, target);
  if (seq - cursor > MAX_OWN_MESSAGES && !db.get(`SELECT 1 ${AFTER_CURSOR}`, target, cursor, sender))
    advanceCursor(db, sender, target, seq);
}
