// Messages from other machines join the local log.

import type { Database } from '../base/database';
import { notifyWaiters } from '../base/notify';
import { type Message, messageWithId } from './message';
import { isChannel } from './names';
import { listChannelAddressees, storeMessage } from './send';
import { notifyPath } from './store';
import { shareTarget, unshareTarget } from './team';
import { indexIfBatchDue } from './trigram-index';

export type RemoteMessage = Omit<Message, 'seq' | 'correlation'> & { question: boolean; hops?: number };

export function noteTeammate(db: Database, team: string, handle: string, isMember: boolean): void {
  (isMember ? shareTarget : unshareTarget)(db, `@${handle}/`, team);
}

function receive(db: Database, handle: string, { question, hops, ...remote }: RemoteMessage): number {
  const local = (text: string) => text.replaceAll(`@${handle}/`, '@');
  const target = local(remote.target);
  const body = local(remote.body);
  const message: Message = { ...remote, target, body, seq: 0, correlation: question ? remote.id : null };
  const seq = storeMessage(db, message);
  db.run('DELETE FROM grove_outgoing WHERE seq = ?', seq);
  db.run('INSERT INTO grove_remote VALUES (?)', seq);
  if (hops !== undefined) db.run('INSERT INTO grove_hops VALUES (?, ?)', seq, hops);
  if (!isChannel(target)) return seq;
  for (const name of listChannelAddressees(db, message, messageWithId(db, message.parent_id)))
    db.run('INSERT INTO grove_callouts VALUES (?, 0, ?)', name, seq);
  return seq;
}

/** Stores the messages that are new, and returns how many were. `handle` is that of this machine's user. */
export function receiveMessages(db: Database, handle: string, messages: readonly RemoteMessage[]): number {
  if (messages.length === 0) return 0;
  const seqs = db.write(() =>
    messages.flatMap((message) => (messageWithId(db, message.id) ? [] : receive(db, handle, message))),
  );
  if (seqs.length > 0) notifyWaiters(notifyPath(db));
  for (const seq of seqs) indexIfBatchDue(db, seq);
  return seqs.length;
}
