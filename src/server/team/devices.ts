// Signing a command line in through a browser, after RFC 8628.
import { randomInt } from 'node:crypto';
import { oneLine } from '../../base/text';
import { issueToken } from './accounts';
import type { Sql } from './engine';
import { httpError } from './http-error';
import { hashSecret, newSecret } from './secrets';
import type { TeamStore } from './store';

export const DEVICE_SECONDS = 600;
const LETTERS = 'BCDFGHJKLMNPQRSTVWXZ';

const unknownCode = () => httpError(404, 'This code is wrong, used or expired. Run `grov login` again.');

export async function startDevice(sql: Sql, label: string): Promise<{ device_code: string; user_code: string }> {
  const secret = newSecret();
  const code = Array.from({ length: 8 }, () => LETTERS[randomInt(LETTERS.length)]).join('');
  await sql.deleteFrom('devices').where('expires_at', '<', Date.now()).execute();
  const expires_at = Date.now() + DEVICE_SECONDS * 1000;
  await sql
    .insertInto('devices')
    .values({ hash: hashSecret(secret), code, label: oneLine(label), user_id: null, expires_at })
    .execute();
  return { device_code: secret, user_code: `${code.slice(0, 4)}-${code.slice(4)}` };
}

/** The device that shows this code and still waits for an answer. */
export async function waitingDevice(sql: Sql, typed: string): Promise<{ hash: string; label: string }> {
  return sql
    .selectFrom('devices')
    .select(['hash', 'label'])
    .where('code', '=', typed.toUpperCase().replace(/[^A-Z]/g, ''))
    .where('user_id', 'is', null)
    .where('expires_at', '>', Date.now())
    .executeTakeFirstOrThrow(unknownCode);
}

/** Approves the device's sign-in as `user`, or denies it if `user` is undefined. */
export async function answerDevice(sql: Sql, code: string, user: string | undefined): Promise<void> {
  const { hash } = await waitingDevice(sql, code);
  const answer = user ? { user_id: user } : { expires_at: 0 };
  await sql.updateTable('devices').set(answer).where('hash', '=', hash).where('user_id', 'is', null).execute();
}

/** Issues the device's token and deletes its code. Undefined while nobody has approved or denied it. */
export const collectToken = (store: TeamStore, secret: string): Promise<string | undefined> =>
  store.write(async (trx) => {
    const hash = hashSecret(secret);
    const live = trx.selectFrom('devices').selectAll().where('hash', '=', hash).where('expires_at', '>', Date.now());
    const { user_id, label } = await live.executeTakeFirstOrThrow(() =>
      httpError(410, 'The sign-in was denied, or its code has expired. Run `grov login` again.'),
    );
    if (!user_id) return undefined;
    await trx.deleteFrom('devices').where('hash', '=', hash).returning('hash').executeTakeFirstOrThrow(unknownCode);
    return issueToken(trx, user_id, 'command', label);
  });
