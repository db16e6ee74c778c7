// What became of a message: stored, read or answered.
import type { Database } from '../base/database';
import { AT_SEQS, type Message, selectMessages } from './message';
import { isChannel } from './names';
import type { Participant } from './participant';
import { goneSince } from './presence';

export interface DeliveryReceipt {
  id: string;
  target: string;
  status: 'stored' | 'read' | 'answered';
  read_by: string[];
  answered_by: string[];
  /** Whether the recipient of a direct message has left. */
  gone: boolean;
}

/**
 * Others' replies, oldest first. The target is not checked: the Go grpvn sends a direct reply to the replier's own
 * inbox.
 */
export const answersTo = (db: Database, question: Message): Message[] =>
  selectMessages(db, 'WHERE parent_id = ? AND sender != ? ORDER BY seq', question.id, question.sender);

export function readReceipt(db: Database, message: Message, now: number): DeliveryReceipt {
  const { id, seq, sender, target } = message;
  const sql = `SELECT agent_name AS name FROM cursors c WHERE target = ?1 AND position >= ?2
      AND NOT EXISTS (SELECT 1 FROM grove_skips s WHERE s.agent = agent_name AND s.target = ?1 AND s.seq >= ?2)
    UNION SELECT agent FROM grove_callouts WHERE seen AND seq = ?2`;
  const readers = db.all<{ name: string }>(sql, target, seq).map(({ name }) => name);
  const answered_by = [...new Set(answersTo(db, message).map((answer) => answer.sender))];
  const read_by = [...new Set([...readers, ...answered_by])].filter((name) => name !== sender);
  const status = answered_by.length > 0 ? 'answered' : read_by.length > 0 ? 'read' : 'stored';
  const gone = !isChannel(target) && goneSince(db, target.slice(1), now) !== undefined;
  return { id, target, status, read_by, answered_by, gone };
}

const RECENT_MESSAGES = 5000;

/**
 * An index by sender would slow every send. So the latest messages are scanned, and failing that all of `grove_unread`.
 */
export function lastSent(db: Database, me: Participant, limit: number): Message[] {
  const newest = (from: string) =>
    db.all<{ seq: number }>(`SELECT seq FROM messages ${from} ORDER BY seq DESC LIMIT ?2`, me.name, limit);
  const recent = newest(`WHERE sender = ?1 AND seq > (SELECT max(seq) FROM messages) - ${RECENT_MESSAGES}`);
  const found = recent.length === limit ? recent : newest('INDEXED BY grove_unread WHERE sender = ?1');
  return selectMessages(db, `${AT_SEQS} ORDER BY seq`, JSON.stringify(found.map(({ seq }) => seq)));
}
