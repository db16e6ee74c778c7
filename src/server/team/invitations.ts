// An invitation is a link that works once.
import type { Account, Role } from '../../sync/protocol';
import { ACCOUNT, createAccount, issueToken, toHandle } from './accounts';
import type { Sql } from './engine';
import { type Actor, changeTeam, withLog } from './log';
import { refusal } from './refusal';
import type { TokenKind } from './schema';
import { hashSecret, newId, newSecret } from './secrets';
import type { TeamStore } from './store';
import { logMember } from './teams';

const DEFAULT_DAYS = 7;
const MAX_DAYS = 90;

export interface Terms {
  role: Role;
  days?: number;
}

export interface Invitation {
  id: string;
  url: string;
  expires_at: number;
}

const spent = () => refusal(404, 'This invitation is wrong, used or expired. Ask for a new one.');

/** With no check of who asks. `user` names an account whose owner has lost their tokens, and is the operator's to give. */
export async function mintInvitation(
  sql: Sql,
  publicUrl: string,
  team: string,
  { role, days = DEFAULT_DAYS, user, by }: Terms & { user?: string; by?: string },
): Promise<Invitation> {
  if (!(days > 0 && days <= MAX_DAYS)) throw refusal(400, `An invitation lasts over 0 and at most ${MAX_DAYS} days.`);
  const named = sql
    .selectFrom('users')
    .select('id')
    .where('handle', '=', toHandle(user ?? ''));
  const account = user && (await named.executeTakeFirstOrThrow(() => refusal(404, `Nobody is called "${user}".`)));
  const id = newId();
  const secret = newSecret();
  const expires_at = Math.round(Date.now() + days * 86_400_000);
  await sql.deleteFrom('invitations').where('team', '=', team).where('expires_at', '<', Date.now()).execute();
  const people = { created_by: by ?? null, user_id: account ? account.id : null };
  await sql
    .insertInto('invitations')
    .values({ id, hash: hashSecret(secret), team, role, expires_at, ...people })
    .execute();
  return { id, url: `${publicUrl}/invite/${secret}`, expires_at };
}

export const invite = (store: TeamStore, publicUrl: string, actor: Actor, { role, days }: Terms): Promise<Invitation> =>
  changeTeam(store, actor, 'owner', ({ trx, team, user }) =>
    mintInvitation(trx, publicUrl, team, { role, days, by: user.id }),
  );

export const listInvitations = (store: TeamStore, actor: Actor) =>
  changeTeam(store, actor, 'owner', ({ trx, team }) =>
    trx
      .selectFrom('invitations')
      .leftJoin('users', 'users.id', 'created_by')
      .select(['invitations.id', 'role', 'expires_at', 'users.name as created_by'])
      .where('team', '=', team)
      .where('expires_at', '>', Date.now())
      .orderBy('expires_at')
      .execute(),
  );

export const cancelInvitation = (store: TeamStore, actor: Actor, id: string): Promise<void> =>
  changeTeam(store, actor, 'owner', async ({ trx, team }) => {
    const own = trx.deleteFrom('invitations').where('team', '=', team).where('id', '=', id);
    await own.returning('id').executeTakeFirstOrThrow(spent);
  });

/** Does not use it up, since chat programs open links to preview them. */
export const findInvitation = (sql: Sql, secret: string) =>
  sql
    .selectFrom('invitations')
    .innerJoin('teams', 'teams.id', 'team')
    .select(['invitations.id', 'team', 'teams.name', 'role', 'user_id'])
    .where('hash', '=', hashSecret(secret))
    .where('expires_at', '>', Date.now())
    .executeTakeFirstOrThrow(spent);

/** Someone who is signed in, or the name for a new account. */
export type Guest = Account | string | undefined;

/** Joins the team, and returns a token for the account. A refusal leaves the invitation unused. */
export async function acceptInvitation(
  store: TeamStore,
  secret: string,
  guest: Guest,
  kind: TokenKind,
  label: string,
): Promise<{ token: string; team: string }> {
  const { id, team, role, user_id } = await findInvitation(store.sql, secret);
  async function identify(trx: Sql): Promise<Account> {
    await trx.deleteFrom('invitations').where('id', '=', id).returning('id').executeTakeFirstOrThrow(spent);
    if (user_id) return trx.selectFrom('users').select(ACCOUNT).where('id', '=', user_id).executeTakeFirstOrThrow();
    if (guest === undefined) throw refusal(400, 'Give the name that your teammates will see: add --name NAME.');
    return typeof guest === 'string' ? createAccount(trx, guest) : guest;
  }
  return withLog(store, team, identify, async (log) => {
    await log.trx
      .insertInto('members')
      .values({ team, user_id: log.user.id, role, joined_at: Date.now() })
      .onConflict((same) =>
        same.columns(['team', 'user_id']).doUpdateSet({ role: log.role === 'owner' ? 'owner' : role }),
      )
      .execute();
    logMember(log, log.user, true);
    return { token: await issueToken(log.trx, log.user.id, kind, label), team };
  });
}
