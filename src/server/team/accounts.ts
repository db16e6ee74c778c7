// Accounts and their tokens.
import { oneLine } from '../../base/text';
import type { Account } from '../../sync/protocol';
import type { Sql } from './engine';
import { httpError } from './http-error';
import type { TokenKind } from './schema';
import { hashSecret, newId, newSecret } from './secrets';
import type { TeamStore } from './store';

export const ACCOUNT_COLUMNS = ['users.id', 'users.name', 'users.handle'] as const;

export const TOKEN_LIFETIMES_MS: Readonly<Record<TokenKind, number | null>> = {
  command: null,
  browser: 30 * 86_400_000,
  link: 5 * 60_000,
};

const MAX_NAME = 40;

/**
 * Names that differ only in case, accents or punctuation get the same handle, so nobody can impersonate a teammate with
 * one.
 */
export const toHandle = (name: string): string =>
  (
    name
      .normalize('NFKD')
      .replace(/[\u0300-\u036f]/g, '')
      .normalize()
      .toLowerCase()
      .match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu) ?? []
  ).join('-');

/** Undefined if the name is taken. */
async function insertAccount(sql: Sql, typed: string, github_id: string | null): Promise<Account | undefined> {
  const name = oneLine(typed);
  const handle = toHandle(name);
  if (!handle || Math.max(name.length, handle.length) > MAX_NAME)
    throw httpError(400, `Give a name with a letter or a digit in it, of at most ${MAX_NAME} characters.`);
  const insert = sql.insertInto('users').values({ id: newId(), name, handle, github_id });
  return insert
    .onConflict((conflict) => conflict.doNothing())
    .returning(['id', 'name', 'handle'])
    .executeTakeFirst();
}

export async function createAccount(sql: Sql, name: string): Promise<Account> {
  const account = await insertAccount(sql, name, null);
  if (account) return account;
  const advice = 'Choose another; or if it is yours, sign in first, or ask the operator for an invitation with --user.';
  throw httpError(409, `The name "${oneLine(name)}" is taken on this server. ${advice}`);
}

/**
 * Finds or creates the account by GitHub's numeric id, since a login can be given up and registered by someone else.
 */
export async function githubAccount(sql: Sql, githubId: string, login: string): Promise<Account> {
  for (let count = 1; ; count++) {
    const account =
      (await sql.selectFrom('users').select(ACCOUNT_COLUMNS).where('github_id', '=', githubId).executeTakeFirst()) ??
      (await insertAccount(sql, count === 1 ? login : `${login.slice(0, MAX_NAME - 6)}-${count}`, githubId));
    if (account) return account;
  }
}

export async function issueToken(sql: Sql, user: string, kind: TokenKind, label: string): Promise<string> {
  const token = newSecret();
  const now = Date.now();
  const lifetime = TOKEN_LIFETIMES_MS[kind];
  await sql.deleteFrom('tokens').where('user_id', '=', user).where('expires_at', '<', now).execute();
  const row = { id: newId(), hash: hashSecret(token), user_id: user, kind, label: oneLine(label).slice(0, 100) };
  await sql
    .insertInto('tokens')
    .values({ ...row, created_at: now, expires_at: lifetime && now + lifetime })
    .execute();
  return token;
}

export interface Principal {
  user: Account;
  /** The id of the token that authenticated the request. */
  token: string;
}

export async function findPrincipal(sql: Sql, token: string, kind: TokenKind): Promise<Principal | undefined> {
  const row = await sql
    .selectFrom('tokens')
    .innerJoin('users', 'users.id', 'user_id')
    .select([...ACCOUNT_COLUMNS, 'tokens.id as token', 'expires_at'])
    .where('hash', '=', hashSecret(token))
    .where('kind', '=', kind)
    .executeTakeFirst();
  if (!row || (row.expires_at ?? Infinity) < Date.now()) return undefined;
  return { user: { id: row.id, name: row.name, handle: row.handle }, token: row.token };
}

export const listTokens = (sql: Sql, user: string) =>
  sql
    .selectFrom('tokens')
    .select(['id', 'kind', 'label', 'created_at', 'expires_at'])
    .where('user_id', '=', user)
    .where(({ or, eb }) => or([eb('expires_at', 'is', null), eb('expires_at', '>', Date.now())]))
    .orderBy('created_at')
    .execute();

/** Also ends the long polls that use this token, on every node. */
export const revokeToken = (store: TeamStore, user: string, id: string): Promise<void> =>
  store.write(async (trx, announce) => {
    const own = trx.deleteFrom('tokens').where('id', '=', id).where('user_id', '=', user);
    if (!(await own.returning('id').executeTakeFirst())) throw httpError(404, 'You have no such token.');
    announce();
  });
