import { errorMessage } from '../base/errors';
import type { Env } from '../base/paths';
import { modelFailure } from './failure';
import { PROVIDERS, type ProviderName } from './providers';

async function keychainEntry(provider: ProviderName) {
  const { Entry } = await import('@napi-rs/keyring');
  // The other Linux store, the kernel's, would lose the key at the next restart.
  return new Entry('grove', provider, { linux: { store: 'secret-service' } });
}

export const keyInEnv = (provider: ProviderName, env: Env): string | undefined =>
  PROVIDERS[provider].keyVariables.map((variable) => env[variable]?.trim()).find(Boolean);

/** The provider's API key: from the environment, else from the system keychain. */
export async function findKey(provider: ProviderName, env: Env): Promise<string | undefined> {
  const given = keyInEnv(provider, env);
  if (given) return given;
  try {
    return (await keychainEntry(provider)).getPassword() ?? undefined;
  } catch {
    return undefined;
  }
}

function validateKey(provider: ProviderName, key: string): string {
  const refuse = (why: string) => modelFailure('key', `The ${provider} key ${why}.`);
  if (key.startsWith('sk-ant-oat')) throw refuse('is a subscription token, which Grove never uses. Give an API key');
  if (/[^!-~]/.test(key)) throw refuse('holds a space or another character that no key has. Copy it again');
  return key;
}

/** Empty for a local server that needs no key. */
export async function requireKey(provider: ProviderName, env: Env): Promise<string> {
  const { local, keyVariables } = PROVIDERS[provider];
  const key = await findKey(provider, env);
  if (key || local) return validateKey(provider, key ?? '');
  throw modelFailure('key', `No key for ${provider}. Set ${keyVariables[0]}, or run \`gro --set-key ${provider}\`.`);
}

export async function saveKey(provider: ProviderName, key: string): Promise<void> {
  validateKey(provider, key);
  try {
    (await keychainEntry(provider)).setPassword(key);
  } catch (cause) {
    const variable = PROVIDERS[provider].keyVariables[0];
    throw new Error(`The system keychain did not take the key (${errorMessage(cause)}). Set ${variable} instead.`);
  }
}
