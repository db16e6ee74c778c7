import type { Database } from '../base/database';
import { wakeListener } from '../base/listener';
import { notifyWaiters } from '../base/notify';
import type { Env } from '../base/paths';
import { redact } from '../base/redact';
import { age, plural, printable } from '../base/text';
import { isKnown, isRegistered } from './directory';
import { assertMayReply } from './leases';
import { findMessage, isQuestion, type Message, newUlid } from './message';
import { channelName, isChannel, isTarget, mentionsIn, safeName } from './names';
import { autoFollow, type Participant } from './participant';
import { goneSince, livePresences } from './presence';
import { notifyPath } from './store';
import { findTargetTeam, isRemoteName } from './team';
import { indexIfBatchDue } from './trigram-index';
import { resolveTarget, skipOwnMessages } from './unread';

export const MAX_BODY_BYTES = 64 * 1024;
export const MAX_DEPTH = 8;
const MAX_MENTIONS = 50;
/** How many turns in a row chat may start or hold with no human's turn among them. */
export const MAX_HOPS = 6;

export interface MessageDraft {
  /** `#channel`, `@name` or the start of an id; the default channel if missing. */
  target?: string;
  body: string;
  question?: boolean;
  /** See `Presence.hops`. 0 from a human at a terminal, and missing from a script. */
  hops?: number;
  /** The folder whose project a question is about. */
  cwd: string;
  /** For a worker's answer: the token of its lease on the task. */
  token?: number;
}

export interface SendResult {
  message: Message;
  /** The sender, who now follows the channel. */
  me: Participant;
  /** The id of the question that it answers, if that was asked in a channel. */
  answers?: string;
  warnings: string[];
}

export const bodyTooLong = (): Error =>
  new Error(
    `A message holds at most ${plural(MAX_BODY_BYTES, 'byte')} (64 KiB). Put the text in a file and send its path.`,
  );

function checkRecipient(db: Database, env: Env, name: string, now: number): void {
  if (findTargetTeam(db, `@${name}`) || isKnown(db, env, name)) return;
  const live = [...new Set(livePresences(db, now).map((presence) => `@${safeName(presence.name)}`))].slice(-8);
  const hint = live.length > 0 ? `Here now: ${live.join(' ')}.` : 'An agent exists once it has run any grpvn command.';
  throw new Error(`Nobody is called @${safeName(name)}. ${hint}`);
}

function resolveRecipient(
  db: Database,
  env: Env,
  me: Participant,
  typed: string | undefined,
  now: number,
): { target: string; parent?: Message } {
  const to = typed || me.defaultChannel;
  if (!to) throw new Error(`Name a '#channel' (in quotes) or an @name, or set a default: grpvn default '#channel'.`);
  if (isChannel(to)) return { target: me.follow.includes(to) && to.length > 1 ? to : channelName(to) };
  if (isTarget(to)) {
    const target = resolveTarget(me, to);
    checkRecipient(db, env, target.slice(1), now);
    return { target };
  }
  const parent = findMessage(db, me.name, to);
  if (parent.chain_depth >= MAX_DEPTH)
    throw new Error(`A thread stops at depth ${MAX_DEPTH}. Reply to an earlier message, or start a new thread.`);
  return {
    parent,
    target: isChannel(parent.target) || parent.sender === me.name ? parent.target : `@${parent.sender}`,
  };
}

/** A reply is addressed to its parent's sender if either of the two messages is a question. */
export const findAddressee = (message: Message, parent: Message | undefined): string | undefined =>
  parent && (isQuestion(parent) || isQuestion(message)) ? parent.sender : undefined;

/** The agents that a channel message is meant for, who get it whether or not they follow the channel. */
export function listChannelAddressees(db: Database, message: Message, parent: Message | undefined): string[] {
  const mentioned = [...mentionsIn(message.body)].filter((name) => isRegistered(db, name)).slice(0, MAX_MENTIONS);
  const names = new Set([...mentioned, findAddressee(message, parent) ?? message.sender]);
  return [...names].filter((name) => name !== message.sender);
}

export function storeMessage(
  db: Database,
  { id, sender, target, body, chain_root, chain_depth, parent_id, correlation, created_at }: Message,
): number {
  const sql = `INSERT INTO messages (id, sender, target, body, chain_root, chain_depth, parent_id, correlation, created_at)
    VALUES (?, ?, ?, CAST(? AS BLOB), ?, ?, ?, ?, ?)`;
  return db.run(sql, id, sender, target, body, chain_root, chain_depth, parent_id, correlation, created_at).rowid;
}

function goneWarning(db: Database, name: string, now: number): string | undefined {
  const since = goneSince(db, name, now);
  if (since === undefined) return undefined;
  return `@${safeName(name)} is gone (last seen ${age(since, now)}). The message is stored in case it comes back.`;
}

/** Once this resolves, the message survives the kill of any process. */
export async function send(
  db: Database,
  env: Env,
  sender: Participant,
  draft: MessageDraft,
  now: number,
): Promise<SendResult> {
  if (Buffer.byteLength(draft.body) > MAX_BODY_BYTES) throw bodyTooLong();
  const body = await redact(draft.body);
  if (!body.trim()) throw new Error('The message is empty.');
  if (Buffer.byteLength(body) > MAX_BODY_BYTES) throw bodyTooLong();
  const { target, parent } = resolveRecipient(db, env, sender, draft.target, now);
  const id = newUlid(now);
  const message: Message = {
    seq: 0,
    id,
    sender: sender.name,
    target,
    body,
    chain_root: parent?.chain_root ?? id,
    chain_depth: parent ? parent.chain_depth + 1 : 0,
    parent_id: parent?.id ?? null,
    correlation: draft.question ? id : null,
    created_at: now,
  };
  const inChannel = isChannel(target);
  const addressees = inChannel ? listChannelAddressees(db, message, parent) : [target.slice(1)];
  const me = db.write(() => {
    if (parent) assertMayReply(db, parent, sender.name, draft.token);
    // In one transaction with the message, or a quick reply could land before the sender's new cursor.
    const me = inChannel ? autoFollow(db, sender, target) : sender;
    message.seq = storeMessage(db, message);
    if (draft.hops !== undefined) db.run('INSERT INTO grove_hops VALUES (?, ?)', message.seq, draft.hops);
    if (!inChannel) return me;
    for (const name of addressees) db.run('INSERT INTO grove_callouts VALUES (?, 0, ?)', name, message.seq);
    if (draft.question) db.run('INSERT INTO grove_questions (id, cwd) VALUES (?, ?)', id, draft.cwd);
    skipOwnMessages(db, message);
    return me;
  });
  notifyWaiters(notifyPath(db));
  // A failure here loses nothing: the message is already in the queue for the team.
  if (findTargetTeam(db, target)) await wakeListener(env).catch(() => {});
  indexIfBatchDue(db, message.seq);
  const answers = inChannel && parent && isQuestion(parent) && parent.sender !== me.name ? parent.id : undefined;
  const warnings = [
    body !== printable(draft.body) && 'Text that looks secret or is marked private was left out of the message.',
    !inChannel &&
      !findTargetTeam(db, target) &&
      isRemoteName(db, target.slice(1)) &&
      `${safeName(target)} is in no team that this machine syncs with, so the message stays here.`,
    (draft.hops ?? 0) >= MAX_HOPS && `After ${MAX_HOPS} exchanges with no human turn, this message wakes nobody.`,
    ...addressees.map((name) => goneWarning(db, name, now)),
  ].flatMap((warning) => warning || []);
  return { message, me, answers, warnings };
}
