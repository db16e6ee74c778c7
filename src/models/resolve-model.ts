import type { Env } from '../base/paths';
import { describeModel, loadCatalog, type ModelInfo } from './catalog';
import type { ModelChoice } from './model-choice';
import { inferProvider, PROVIDERS, type Provider, type ProviderName, providerNamed } from './providers';

/** Where calls go. It holds no key, so it can be stored and printed. */
export interface Model {
  id: string;
  provider: ProviderName;
  baseUrl: string;
  info: ModelInfo;
}

const LOOPBACK_HOST = /^(localhost|127\.[\d.]+|0\.0\.0\.0|\[::1\])$/;

/** A base URL as the adapter wants it, whether or not it was typed with its version. */
function apiRoot(typed: string, provider: Provider): string {
  const standard = new URL(provider.baseUrl);
  // OLLAMA_HOST is commonly a bare host, with or without a port.
  const isBare = provider.local && !typed.includes('://');
  const text = isBare ? `http://${typed}` : typed;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) throw new Error('A base URL must start with http:// or https://.');
  if (isBare) url.port ||= standard.port;
  const version = standard.pathname.slice(standard.pathname.lastIndexOf('/'));
  const path = url.pathname.replace(/\/+$/, '').replace(/\/v1$/, version);
  if (/\/v\d[a-z\d]*(\/|$)/.test(path)) return url.origin + path;
  return url.origin + (path ? path + version : standard.pathname);
}

/** `fallback` is the provider for an id from which none can be inferred. */
export function resolveModel(choice: ModelChoice, env: Env, fallback?: ProviderName): Model {
  const catalog = loadCatalog(env);
  const row = catalog.get(choice.model ?? '');
  const named = choice.provider ?? row?.provider;
  const inferred = choice.model ? (inferProvider(choice.model) ?? fallback) : fallback;
  // An unknown model at the user's own URL must not be sent another vendor's key.
  const unknown = choice.model && (choice.baseUrl ?? row?.baseUrl) ? 'local' : 'anthropic';
  const name = named ? providerNamed(named) : (inferred ?? unknown);
  const provider = PROVIDERS[name];
  const id = choice.model || provider.defaultModel;
  if (!id) throw new Error(`Name the model that the ${name} server should run, with -m.`);
  const url = choice.baseUrl ?? row?.baseUrl ?? provider.urlVariables.map((variable) => env[variable]).find(Boolean);
  const baseUrl = apiRoot(url || provider.baseUrl, provider);
  const isFree = provider.local && LOOPBACK_HOST.test(new URL(baseUrl).hostname);
  // The catalog has Groq's prices for open models, which do not apply locally. A proprietary model keeps its price,
  // since a local URL can only be a gateway to its vendor.
  const known = isFree && inferProvider(id) === 'groq' && !row?.provider ? {} : describeModel(catalog, id);
  return { id, provider: name, baseUrl, info: { ...(isFree && { input: 0, output: 0 }), ...known } };
}

/** Another model at the same endpoint; by default the small one, or for a provider without one, `model` itself. */
export const siblingModel = (model: Model, env: Env, id = PROVIDERS[model.provider].smallModel ?? model.id): Model =>
  resolveModel({ model: id, provider: model.provider, baseUrl: model.baseUrl }, env);
