import type { Database, SqlValue } from '../base/database';
import { clip, oneLine, printable } from '../base/text';
import { quoted } from './names';

/** A row of the log. Its text holds no control characters, whoever wrote it. */
export interface Message {
  seq: number;
  id: string;
  sender: string;
  target: string;
  body: string;
  chain_root: string;
  chain_depth: number;
  parent_id: string | null;
  /** Its own id, if it is a question. */
  correlation: string | null;
  created_at: number;
}

export const isQuestion = (message: Message): boolean => message.correlation === message.id;

/** The prefix of the reply with which a worker gives up on a task. */
export const DROPPED = '[dropped] ';

export const isDropNotice = (message: Message): boolean => message.body.startsWith(DROPPED);

/** The driver reads text only up to a NUL, so a body with one comes as bytes. */
export const BODY = `CASE WHEN instr(CAST(m.body AS BLOB), x'00') THEN CAST(m.body AS BLOB) ELSE CAST(m.body AS TEXT) END`;

export const bodyText = (stored: string | Uint8Array): string =>
  printable(typeof stored === 'string' ? stored : Buffer.from(stored).toString());

/** `rest` is the query from after `FROM messages m`. */
export function selectMessages(db: Database, rest: string, ...values: SqlValue[]): Message[] {
  const sql = `SELECT m.seq, m.id, m.sender, m.target, ${BODY} AS body, m.chain_root, m.chain_depth, m.parent_id,
    m.correlation, m.created_at FROM messages m ${rest}`;
  const messages = db.all<Message>(sql, ...values);
  for (const message of messages) {
    message.body = bodyText(message.body);
    message.sender = oneLine(message.sender);
  }
  return messages;
}

/** Its parameter is a JSON array of `seq`s. */
export const AT_SEQS = 'WHERE seq IN (SELECT value FROM json_each(?))';

export const messageAt = (db: Database, seq: number): Message | undefined =>
  selectMessages(db, 'WHERE seq = ?', seq)[0];

export const messageWithId = (db: Database, id: string | null): Message | undefined =>
  selectMessages(db, 'WHERE id = ?', id)[0];

/** Hides a direct message from all but its sender and its recipient. `?1` is the reader's name. */
export const VISIBLE = `(substr(m.target, 1, 1) != '@' OR m.sender = ?1 OR m.target = '@' || ?1)`;

/** Every ULID starts with a 0 until the year 3084, which tells it from an ordinary word. */
export const looksLikeId = (word: string): boolean => /^(0\d[0-9A-Za-z]{4,}|01[A-Z][0-9A-Z]*)$/.test(word);

const MIN_PREFIX = 6;
const CANDIDATES = 5;

function listCandidates(messages: Message[]): string {
  const line = ({ id, target, sender, body }: Message) =>
    `\n  ${id} ${clip(oneLine(`[${target}] ${sender}: ${body}`), 80)}`;
  return messages.slice(0, CANDIDATES).map(line).join('') + (messages.length > CANDIDATES ? '\n  …' : '');
}

/** The message whose id starts with `typed`. Throws, with candidates, unless the reader can see exactly one. */
export function findMessage(db: Database, reader: string, typed: string): Message {
  if (!/^[0-9A-Z]{6,26}$/i.test(typed))
    throw new Error(`${quoted(typed)} is not a '#channel', an @name, or 6 to 26 characters of a message's id.`);
  const startingWith = (prefix: string) =>
    selectMessages(
      db,
      `WHERE id >= ?2 AND id < ?2 || '~' AND ${VISIBLE} ORDER BY id DESC LIMIT ${CANDIDATES + 1}`,
      reader,
      prefix.toUpperCase(),
    );
  const found = startingWith(typed);
  if (found.length > 1) throw new Error(`The id ${typed} is ambiguous. Use one of these:${listCandidates(found)}`);
  if (found[0]) return found[0];
  for (let length = typed.length - 1; length >= MIN_PREFIX - 2; length--) {
    const near = startingWith(typed.slice(0, length));
    if (near.length > 0) throw new Error(`No message has the id ${typed}. The nearest:${listCandidates(near)}`);
  }
  throw new Error(`No message has the id ${typed}.`);
}

/** Covers the timestamp and 20 random bits, so that a printed id stays unique when more messages arrive. */
const SHORT_ID = 14;

/** The whole id if its start is not unique: some ULID libraries only increment the last digits within a millisecond. */
export function shortId(db: Database, id: string): string {
  const prefix = id.slice(0, SHORT_ID);
  return db.get(`SELECT 1 FROM messages WHERE id >= ?1 AND id < ?1 || '~' AND id != ?2`, prefix, id) ? id : prefix;
}

const BASE_32 = '0123456789ABCDEFGHJKMNPQRSTVWXYZ';

/** An id is no secret, and loading `node:crypto` would add a tenth to the time of a send. */
export function newUlid(now: number): string {
  const time = Array.from(now.toString(32).padStart(10, '0'), (digit) => Number.parseInt(digit, 32));
  const random = Array.from({ length: 16 }, () => Math.floor(Math.random() * 32));
  return [...time, ...random].map((digit) => BASE_32[digit]).join('');
}
