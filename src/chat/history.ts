// Logs, the list of channels, and bookmarks. None of these marks anything as read.
import type { Database } from '../base/database';
import { AT_SEQS, findMessage, type Message, selectMessages, VISIBLE } from './message';
import { isChannel, isTarget } from './names';
import type { Participant } from './participant';
import { directTarget, resolveTarget } from './unread';

/** The messages to a target: all of them, or those of one sender. */
export interface HistorySource {
  target: string;
  sender?: string;
}

/** `@name` is the reader's own conversation with that agent, both ways. */
export function resolveSources(me: Participant, typed: string): HistorySource[] {
  const target = resolveTarget(me, typed);
  if (isChannel(target) || target === directTarget(me)) return [{ target }];
  return [
    { target, sender: me.name },
    { target: directTarget(me), sender: target.slice(1) },
  ];
}

/** The `seq`s of the newest messages before `before`, newest first. */
export function newestSeqs(
  db: Database,
  sources: HistorySource[],
  limit: number,
  before = Number.MAX_SAFE_INTEGER,
): number[] {
  const sql = `SELECT json_group_array(seq) FROM (SELECT seq FROM messages INDEXED BY grove_unread
    WHERE target = ?1 AND seq < ?2 AND (?3 IS NULL OR sender = ?3) ORDER BY seq DESC LIMIT ?4)`;
  return sources
    .flatMap(({ target, sender = null }): number[] =>
      JSON.parse(db.value<string>(sql, target, before, sender, limit) ?? '[]'),
    )
    .sort((a, b) => b - a)
    .slice(0, limit);
}

/** As `newestSeqs`, for all direct messages to and from the reader. */
export function directSeqs(db: Database, me: Participant, limit: number, before = Number.MAX_SAFE_INTEGER): number[] {
  const inboxes = db.all<HistorySource>(`SELECT target FROM grove_totals WHERE target >= '@' AND target < 'A'`);
  const sources = inboxes.map(({ target }) => ({ target, sender: target === directTarget(me) ? undefined : me.name }));
  return newestSeqs(db, sources, limit, before);
}

export const PAGE = 1000;

/** A target's or a thread's last `limit` messages (all if 0), oldest first, a page at a time. */
export function* log(db: Database, me: Participant, typed: string, limit = 0): Generator<Message[]> {
  if (!isTarget(typed)) {
    const root = findMessage(db, me.name, typed).chain_root;
    yield selectMessages(db, `WHERE chain_root = ?2 AND ${VISIBLE} ORDER BY seq`, me.name, root).slice(-limit);
    return;
  }
  const seqs = newestSeqs(db, resolveSources(me, typed), limit || Number.MAX_SAFE_INTEGER).reverse();
  for (let start = 0; start < seqs.length; start += PAGE)
    yield selectMessages(db, `${AT_SEQS} ORDER BY seq`, JSON.stringify(seqs.slice(start, start + PAGE)));
}

export interface Channel {
  channel: string;
  count: number;
  last_at: number | null;
  following: boolean;
}

/** The most recently used first, then those that are followed and still empty. */
export function listChannels(db: Database, me: Participant): Channel[] {
  const sql = `SELECT t.target AS channel, count, m.created_at AS last_at FROM grove_totals t
    JOIN messages m ON m.seq = (SELECT max(seq) FROM messages WHERE target = t.target)
    WHERE t.target >= '#' AND t.target < '$' ORDER BY m.seq DESC`;
  const used = db.all<Omit<Channel, 'following'>>(sql);
  const empty = me.follow.filter((followed) => !used.some(({ channel }) => channel === followed));
  return [...used, ...empty.map((channel) => ({ channel, count: 0, last_at: null }))].map((row) => ({
    ...row,
    following: me.follow.includes(row.channel),
  }));
}

export const bookmarks = (db: Database, me: Participant): Message[] =>
  selectMessages(db, `JOIN marks ON message_id = m.id WHERE agent_name = ?1 AND ${VISIBLE} ORDER BY seq`, me.name);

export function setBookmark(db: Database, me: Participant, typed: string, marked: boolean, now: number): Message {
  const message = findMessage(db, me.name, typed);
  if (marked)
    db.run(
      'INSERT OR IGNORE INTO marks (agent_name, message_id, marked_at) VALUES (?, ?, ?)',
      me.name,
      message.id,
      now,
    );
  else db.run('DELETE FROM marks WHERE agent_name = ? AND message_id = ?', me.name, message.id);
  return message;
}
