// Tells the user, once for each vendor, that Grove has found an API key and is not spending it.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { errorCode } from '../base/errors';
import type { Advice, SessionEvent } from '../base/events';
import { grovHome } from '../base/paths';
import { keyInEnv } from '../models/keys';
import { modelAwaitingAnswer } from '../models/own-model';
import { providerNamed } from '../models/providers';
import { dollars } from '../models/usage';
import type { EventContext } from './context';
import { isSafeToStore } from './endpoints';

/** Of several sessions that start together, only one creates the file. */
function isFirstToCreate(path: string): boolean {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  try {
    writeFileSync(path, '', { flag: 'wx', mode: 0o600 });
    return true;
  } catch (error) {
    if (errorCode(error) === 'EEXIST') return false;
    throw error;
  }
}

export async function tellOfUnusedKey(
  { grove: { env }, settings }: EventContext,
  { host, agent, endpoint, headless }: SessionEvent,
): Promise<Advice | undefined> {
  // The proxy has no way to show a notice, and would use it up.
  if (host === 'proxy' || agent || !endpoint || !isSafeToStore(endpoint.baseUrl)) return undefined;
  const provider = providerNamed(endpoint.provider);
  // The keychain is too slow to ask at the start of every session that has no key.
  if (endpoint.key !== 'any' && !keyInEnv(provider, env)) return undefined;
  const seen = join(grovHome(env), 'notices', `spend-${provider}`);
  // Nobody may read what an unattended run is told, so the first session with a person in it is told too.
  const mark = headless ? `${seen}-unattended` : seen;
  if (existsSync(seen) || existsSync(mark)) return undefined;
  if (!(await modelAwaitingAnswer(endpoint, env, settings)) || !isFirstToCreate(mark)) return undefined;
  return {
    notice:
      `Grove is not spending your ${provider} API key. To allow drift scores and better memories, for at most ` +
      `${dollars(settings.dailyCap)} a day, run \`grov config spend on\`.`,
  };
}
