// Chat that crosses machines, and the claims that give a question to one agent of the team.
import { mayTake } from '../../base/lease';
import { type Grant, type LogEntry, MAX_CLAIM_MS, type PushOutcome, type SharedMessage } from '../../sync/protocol';
import { type Actor, changeTeam, type LogTransaction, userTopic } from './log';
import { refused } from './memories';
import type { TeamStore } from './store';

async function findTopic({ trx, team }: LogTransaction, target: string): Promise<string | undefined> {
  if (target.startsWith('#')) return target;
  const recipient = await trx
    .selectFrom('members')
    .innerJoin('users', 'users.id', 'user_id')
    .select('user_id')
    .where('team', '=', team)
    .where('handle', '=', target.slice(1, target.indexOf('/')))
    .executeTakeFirst();
  return recipient && userTopic(recipient.user_id);
}

export async function putMessage(log: LogTransaction, message: SharedMessage): Promise<PushOutcome> {
  const { trx, team, user } = log;
  const { id, target, parent_id } = message;
  const same = trx.selectFrom('entries').select('seq').where('team', '=', team).where('subject', '=', id);
  if (await same.where('kind', '=', 'message').executeTakeFirst()) return { status: 'known' };
  const topic = await findTopic(log, target);
  if (!topic) return refused(`The team has nobody for ${target}.`);
  const body = { kind: 'message', from: user.handle, message } satisfies LogEntry;
  log.append({ kind: 'message', topic, subject: id, body });
  const asker = `${user.id}/${message.sender}`;
  if (parent_id) {
    const answered = trx.deleteFrom('claims').where('team', '=', team).where('question', '=', parent_id);
    await answered.where('asker', '!=', asker).execute();
  }
  if (message.question && topic === target)
    await trx.insertInto('claims').values({ team, question: id, asker, holder: '', expires_at: 0 }).execute();
  return { status: 'stored' };
}

/** Takes or renews the lease on an unanswered question. An `ms` of 0 releases it. */
export const claim = (store: TeamStore, actor: Actor, question: string, agent: string, ms: number): Promise<Grant> =>
  changeTeam(store, actor, 'member', async ({ trx, team, user }) => {
    const now = Date.now();
    const holder = `${user.id}/${agent}`;
    const open = trx.selectFrom('claims').selectAll().where('team', '=', team).where('question', '=', question);
    const held = await open.executeTakeFirst();
    if (!held) return { granted: false };
    const current = { holder: held.holder, until: held.expires_at };
    if (!mayTake(current, holder, now, 2 * MAX_CLAIM_MS)) return { granted: false, retry_ms: current.until - now };
    const lease = trx.updateTable('claims').set({ holder, expires_at: now + ms });
    await lease.where('team', '=', team).where('question', '=', question).execute();
    return { granted: ms > 0, ...(ms > 0 && ![holder, ''].includes(held.holder) && { retry: true }) };
  });
