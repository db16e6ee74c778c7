// Teams and their members.
import { sql as raw } from 'kysely';
import { oneLine } from '../../base/text';
import type { Account, LogEntry, Membership, Role } from '../../sync/protocol';
import { ACCOUNT_COLUMNS, type Principal } from './accounts';
import type { Sql } from './engine';
import { httpError, notAMember } from './http-error';
import { type Actor, changeTeam, EVERYONE, type LogTransaction } from './log';
import { newId } from './secrets';
import type { TeamStore } from './store';

/** The team with this id or name, created if needed. */
export async function ensureTeam(sql: Sql, typed: string): Promise<{ id: string; isNew: boolean }> {
  const name = oneLine(typed);
  if (!name || name.length > 60) throw httpError(400, "A team's name has 1 to 60 characters.");
  const find = sql.selectFrom('teams').select('id').where(raw<boolean>`id = ${name} OR lower(name) = lower(${name})`);
  const known = await find.executeTakeFirst();
  if (known) return { ...known, isNew: false };
  const insert = sql.insertInto('teams').values({ id: newId(), name, review: 0, head: 0, head_at: 0 });
  await insert.onConflict((conflict) => conflict.doNothing()).execute();
  return { ...(await find.executeTakeFirstOrThrow()), isNew: true };
}

const memberships = (sql: Sql, user: string) =>
  sql
    .selectFrom('members')
    .innerJoin('teams', 'teams.id', 'team')
    .select(['teams.id', 'teams.name', 'role', 'review'])
    .where('members.user_id', '=', user);

export const listMemberships = async (sql: Sql, user: string): Promise<Membership[]> =>
  (await memberships(sql, user).orderBy('teams.name').execute()).map((row) => ({ ...row, review: !!row.review }));

/**
 * Throws unless the user is a member now and their token is not revoked. A long poll checks this again before it
 * answers.
 */
export async function requireMembership(sql: Sql, { user, token }: Principal, team: string): Promise<Membership> {
  const { live, review, ...row } = await memberships(sql, user.id)
    .select(sql.selectFrom('tokens').select('tokens.id').where('tokens.id', '=', token).as('live'))
    .where('team', '=', team)
    .executeTakeFirstOrThrow(notAMember);
  if (!live) throw httpError(401, 'This sign-in has been revoked.');
  return { ...row, review: !!review };
}

export const listMembers = (sql: Sql, team: string): Promise<(Account & { role: Role; joined_at: number })[]> =>
  sql
    .selectFrom('members')
    .innerJoin('users', 'users.id', 'user_id')
    .select([...ACCOUNT_COLUMNS, 'role', 'joined_at'])
    .where('team', '=', team)
    .orderBy('handle')
    .execute();

export const listProjects = (sql: Sql, team: string): Promise<{ id: string; name: string }[]> =>
  sql.selectFrom('projects').select(['id', 'name']).where('team', '=', team).orderBy('name').execute();

export function logMember(log: LogTransaction, { id, handle }: Account, joined: boolean): void {
  log.append({
    kind: 'member',
    topic: EVERYONE,
    subject: id,
    body: { kind: 'member', handle, joined } satisfies LogEntry,
  });
}

/** Gives a member a role, or with none, removes them. Anyone may leave, and a team keeps its last owner. */
export const setRole = (store: TeamStore, actor: Actor, user: string, role: Role | undefined): Promise<void> =>
  changeTeam(store, actor, user === actor.user.id && !role ? 'member' : 'owner', async (log) => {
    const { trx, team } = log;
    const members = await listMembers(trx, team);
    const member = members.find(({ id }) => id === user);
    if (!member) throw httpError(404, 'The team has no such member.');
    if (member.role === role) return;
    if (member.role === 'owner' && !members.some((other) => other.role === 'owner' && other !== member))
      throw httpError(409, 'A team keeps its last owner. Make another member an owner first.');
    const change = role ? trx.updateTable('members').set({ role }) : undefined;
    if (change) await change.where('team', '=', team).where('user_id', '=', user).execute();
    else await trx.deleteFrom('members').where('team', '=', team).where('user_id', '=', user).execute();
    // Otherwise they could rejoin, or regain their role, with an invitation that they created earlier.
    await trx
      .deleteFrom('invitations')
      .where('team', '=', team)
      .where(({ or }) => or({ created_by: user, user_id: user }))
      .execute();
    logMember(log, member, !!role);
  });

export const removeMember = (store: TeamStore, actor: Actor, user: string): Promise<void> =>
  setRole(store, actor, user, undefined);

export const requireReview = (store: TeamStore, actor: Actor, review: boolean): Promise<void> =>
  changeTeam(store, actor, 'owner', async ({ trx, team }) => {
    await trx
      .updateTable('teams')
      .set({ review: Number(review) })
      .where('id', '=', team)
      .execute();
  });
