// The machine's sign-in to its team server. The token is in the system keychain, or else in the file.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { readText } from '../base/files';
import { asObject, asString, tryParse } from '../base/json';
import { type Env, grovHome } from '../base/paths';
import type { Account } from './protocol';

export interface Login {
  server: string;
  user: Account;
  token: string;
}

export const loginPath = (env: Env): string => join(grovHome(env), 'login.json');

/** The content of the login file, without a token that is in the keychain. After a logout it names only the server. */
export function savedLogin(env: Env): Partial<Login> {
  const { server, user, token } = asObject(tryParse(readText(loginPath(env)) ?? ''));
  return { server: asString(server), user: user as Account | undefined, token: asString(token) };
}

/** Undefined where there is no keychain, or it refuses. */
async function withKeychain<Result>(env: Env, use: (entry: import('@napi-rs/keyring').Entry) => Result) {
  if (env.GROVE_NO_KEYCHAIN || (process.platform === 'linux' && !env.DBUS_SESSION_BUS_ADDRESS)) return undefined;
  try {
    const { Entry } = await import('@napi-rs/keyring');
    return use(new Entry('grove-team', loginPath(env), { linux: { store: 'secret-service' } }));
  } catch {
    return undefined;
  }
}

function saveFile(env: Env, login: Partial<Login>): void {
  mkdirSync(grovHome(env), { recursive: true, mode: 0o700 });
  writeFileAtomic.sync(loginPath(env), `${JSON.stringify(login, null, 2)}\n`, { mode: 0o600 });
}

/** Returns where the token went. */
export async function saveLogin(env: Env, login: Login): Promise<string> {
  const isKept = await withKeychain(env, (entry) => {
    entry.setPassword(login.token);
    return true;
  });
  saveFile(env, isKept ? { ...login, token: undefined } : login);
  return isKept ? 'the system keychain' : loginPath(env);
}

export async function findLogin(env: Env): Promise<Login | undefined> {
  const { server, user, token: inFile } = savedLogin(env);
  if (!server || !user) return undefined;
  const token = inFile ?? (await withKeychain(env, (entry) => entry.getPassword()));
  return token ? { server, user, token } : undefined;
}

export async function requireLogin(env: Env): Promise<Login> {
  const login = await findLogin(env);
  if (login) return login;
  const cause = savedLogin(env).user ? 'The keychain did not give the token. Unlock it, or run' : 'Not signed in. Run';
  throw new Error(`${cause} \`grov login\`.`);
}

export async function removeLogin(env: Env): Promise<void> {
  await withKeychain(env, (entry) => entry.deletePassword());
  saveFile(env, { server: savedLogin(env).server });
}
