// An invitation is a link that works once.
import type { Account, Role } from '../../sync/protocol';
import { ACCOUNT_COLUMNS, createAccount, issueToken, toHandle } from './accounts';
import type { Sql } from './engine';
import { httpError } from './http-error';
import { type Actor, changeTeam, withLog } from './log';
import type { TokenKind } from './schema';
import { hashSecret, newId, newSecret } from './secrets';
import type { TeamStore } from './store';
import { logMember } from './teams';

const DEFAULT_DAYS = 7;
const MAX_DAYS = 90;

export interface InvitationTerms {
  role: Role;
  days?: number;
}

export interface Invitation {
  id: string;
  url: string;
  expires_at: number;
}

const invalidInvitation = () => httpError(404, 'This invitation is wrong, used or expired. Ask for a new one.');

/**
 * Does not check permissions; the caller must. With `user`, the invitation signs in to that existing account, for
 * someone who lost their tokens. Only the server's operator may pass it.
 */
export async function createInvitation(
  sql: Sql,
  publicUrl: string,
  team: string,
  { role, days = DEFAULT_DAYS, user, by }: InvitationTerms & { user?: string; by?: string },
): Promise<Invitation> {
  if (!(days > 0 && days <= MAX_DAYS)) throw httpError(400, `An invitation lasts over 0 and at most ${MAX_DAYS} days.`);
  const named = sql
    .selectFrom('users')
    .select('id')
    .where('handle', '=', toHandle(user ?? ''));
  const account = user && (await named.executeTakeFirstOrThrow(() => httpError(404, `Nobody is called "${user}".`)));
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

export const invite = (
  store: TeamStore,
  publicUrl: string,
  actor: Actor,
  { role, days }: InvitationTerms,
): Promise<Invitation> =>
  changeTeam(store, actor, 'owner', ({ trx, team, user }) =>
    createInvitation(trx, publicUrl, team, { role, days, by: user.id }),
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
    await own.returning('id').executeTakeFirstOrThrow(invalidInvitation);
  });

/** Does not use up the invitation, since chat programs open links to preview them. */
export const findInvitation = (sql: Sql, secret: string) =>
  sql
    .selectFrom('invitations')
    .innerJoin('teams', 'teams.id', 'team')
    .select(['invitations.id', 'team', 'teams.name', 'role', 'user_id'])
    .where('hash', '=', hashSecret(secret))
    .where('expires_at', '>', Date.now())
    .executeTakeFirstOrThrow(invalidInvitation);

/** Someone who is signed in, or the name for a new account. */
export type Invitee = Account | string | undefined;

/** Joins the team, and returns a token for the account. A refusal leaves the invitation unused. */
export async function acceptInvitation(
  store: TeamStore,
  secret: string,
  invitee: Invitee,
  kind: TokenKind,
  label: string,
): Promise<{ token: string; team: string }> {
  const { id, team, role, user_id } = await findInvitation(store.sql, secret);
  async function identify(trx: Sql): Promise<Account> {
    await trx.deleteFrom('invitations').where('id', '=', id).returning('id').executeTakeFirstOrThrow(invalidInvitation);
    if (user_id)
      return trx.selectFrom('users').select(ACCOUNT_COLUMNS).where('id', '=', user_id).executeTakeFirstOrThrow();
    if (invitee === undefined) throw httpError(400, 'Give the name that your teammates will see: add --name NAME.');
    return typeof invitee === 'string' ? createAccount(trx, invitee) : invitee;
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
