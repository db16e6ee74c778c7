// Which model does Grove's own work for a session, if any.
import { createHash } from 'node:crypto';
import type { Endpoint } from '../base/events';
import type { Env } from '../base/paths';
import { SETTINGS, type Settings } from '../base/settings';
import { loadCatalog } from './catalog';
import { findKey, keyInEnv } from './keys';
import { inferProvider, PROVIDERS, providerNamed } from './providers';
import { type Model, resolveModel, siblingModel } from './resolve-model';

export const PURPOSES = ['drift', 'extract'] as const;
export type Purpose = (typeof PURPOSES)[number];

/** What users call each kind of work, and the setting that turns it on. */
export const WORK = {
  drift: { title: 'drift scores', setting: 'drift' },
  extract: { title: 'written memories', setting: 'memory' },
} as const;

const modelSetting = (purpose: Purpose) => `${purpose}.model` as const;

/** The model, or in `none` the reason why there is none. `withheld` is a paid model that the user has not allowed. */
export type OwnModel =
  { model: Model; none?: undefined; withheld?: undefined } | { model?: undefined; none: string; withheld?: Model };

/** A name whose provider cannot be inferred is refused, since a guess would send text to a vendor that nobody chose. */
function namedModel(name: string, where: string, env: Env): Model {
  const [, prefix = '', rest] = /^([^/]+)\/(.+)/.exec(name) ?? [];
  const row = loadCatalog(env).get(name);
  if (!row && Object.hasOwn(PROVIDERS, prefix)) return resolveModel({ model: rest, provider: prefix }, env);
  if (row?.provider || row?.baseUrl || inferProvider(name)) return resolveModel({ model: name }, env);
  const providers = Object.keys(PROVIDERS).join(', ');
  throw new Error(
    `${where} names "${name}", whose provider is unknown. Write PROVIDER/${name}, with one of ${providers}.`,
  );
}

const isFree = ({ info }: Model) => info.input === 0 && info.output === 0;

const isVendorUrl = ({ provider, baseUrl }: Model) => baseUrl === PROVIDERS[provider].baseUrl;

function smallModelAtEndpoint({ provider: vendor, baseUrl, model: id, key }: Endpoint, env: Env): OwnModel {
  const provider = providerNamed(vendor);
  const model = siblingModel(resolveModel({ provider, baseUrl, model: id }, env), env);
  // If the environment sets another base URL, the key in the environment belongs to that URL and not to the vendor.
  const isVendorKey = () => isVendorUrl(model) && isVendorUrl(resolveModel({ provider, model: model.id }, env));
  if (key === 'any' || (key === 'variable' && keyInEnv(provider, env)) || isVendorKey()) return { model };
  return { none: `there is no API key for ${new URL(model.baseUrl).host}` };
}

/** Hooks call this, so it does not ask the keychain, which is slow, whether there is a key. `withKey` does that. */
export function chooseModel(purpose: Purpose, endpoint: Endpoint | undefined, env: Env, settings: Settings): OwnModel {
  const setting = modelSetting(purpose);
  const { variable = '' } = SETTINGS[setting];
  const name = settings[setting].trim();
  const where = env[variable] ? variable : setting;
  if (/^(none|off)$/i.test(name)) return { none: `${where} is ${name}` };
  if (name) return { model: namedModel(name, where, env) };
  if (!endpoint) return { none: "Grove cannot tell the session's endpoint, or does not speak its API" };
  const choice = smallModelAtEndpoint(endpoint, env);
  const { spend } = settings;
  if (!choice.model || isFree(choice.model) || spend === 'on' || (spend === 'ask' && endpoint.isApproved))
    return choice;
  return {
    none: spend === 'off' ? 'spend is off' : 'you have not allowed Grove to spend a key',
    withheld: choice.model,
  };
}

/** The paid model that Grove would call if the user said yes, unless they have answered already. */
export async function modelAwaitingAnswer(
  endpoint: Endpoint | undefined,
  env: Env,
  settings: Settings,
): Promise<Model | undefined> {
  if (settings.spend !== 'ask' || settings.dailyCap === 0) return undefined;
  const purpose = PURPOSES.find((each) => settings[WORK[each].setting] && !settings[modelSetting(each)].trim());
  const choice = purpose && chooseModel(purpose, endpoint, env, settings);
  return choice?.withheld && (await withKey(choice, env)).withheld;
}

/** Gives another reason if there is no API key to call the model with. */
export async function withKey(choice: OwnModel, env: Env): Promise<OwnModel> {
  const provider = (choice.model ?? choice.withheld)?.provider;
  if (!provider) return choice;
  const { local, keyVariables } = PROVIDERS[provider];
  if (local) return choice;
  const key = await findKey(provider, env);
  if (key?.startsWith('sk-ant-oat')) return { none: `${keyVariables[0]} holds a subscription token` };
  return key ? choice : { none: `${keyVariables[0]} is not set` };
}

/** For text that the user hands over on purpose: the named model, or else the small one of the first vendor with a key. */
export async function modelOutsideSession(purpose: Purpose, env: Env, settings: Settings): Promise<OwnModel> {
  if (settings[modelSetting(purpose)].trim()) return withKey(chooseModel(purpose, undefined, env, settings), env);
  for (const [provider, { smallModel }] of Object.entries(PROVIDERS)) {
    if (!smallModel) continue;
    const choice = await withKey({ model: resolveModel({ provider, model: smallModel }, env) }, env);
    // A key from the keychain is for the vendor's own URL, and must not be sent to a gateway that a variable names.
    if (choice.model && (keyInEnv(choice.model.provider, env) || isVendorUrl(choice.model))) return choice;
  }
  return { none: 'no API key is set and no model is named' };
}

export const modelLabel = ({ id, baseUrl }: Model): string => `${id} at ${new URL(baseUrl).host}`;

/** A hash of model, URL and key, by which two processes can tell that they would make the same call. */
export const routeKey = ({ provider, id, baseUrl }: Model, env: Env): string =>
  createHash('sha256')
    .update(JSON.stringify([provider, id, baseUrl, keyInEnv(provider, env)]))
    .digest('hex')
    .slice(0, 16);
