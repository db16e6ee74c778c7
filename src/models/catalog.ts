// What Grove knows of each model. `models.json` in Grove's folder adds rows, and changes these.
import { join } from 'node:path';
import { readText } from '../base/files';
import { isObject } from '../base/json';
import { parseJsonc } from '../base/jsonc';
import { type Env, grovHome } from '../base/paths';
import { PROVIDERS } from './providers';

/** Prices are US dollars for a million tokens. */
export interface ModelInfo {
  /** The most input tokens in one request. */
  window?: number;
  maxOutput?: number;
  input?: number;
  output?: number;
  /** A tenth of `input` unless given. */
  cacheRead?: number;
  /** A request with more input tokens than this is billed at the two factors below. */
  longAfter?: number;
  longInput?: number;
  longOutput?: number;
  /** Whether a request may set the reasoning effort. */
  effort?: boolean;
  /** Whether it takes images. By default, those of Anthropic, OpenAI, Google and xAI do. */
  images?: boolean;
  /** Needed only where the provider cannot be inferred from the model's name. */
  provider?: string;
  baseUrl?: string;
}

export type Catalog = ReadonlyMap<string, ModelInfo>;

const claude = { window: 1_000_000, maxOutput: 128_000, effort: true };
const claude45 = { window: 200_000, maxOutput: 64_000 };
const gpt = { window: 922_000, maxOutput: 128_000, effort: true, longAfter: 272_000, longInput: 2, longOutput: 1.5 };
const gemini = { window: 1_048_576, maxOutput: 65_536, effort: true };
const grok = { effort: true, longAfter: 199_999, longInput: 2, longOutput: 2 };
const oss = { window: 131_072, maxOutput: 32_768, effort: true };

/**
 * List prices for the standard tier. Newest first within a family, since an unlisted later version inherits that row's
 * limits.
 */
const BUILT_IN: Readonly<Record<string, ModelInfo>> = {
  'claude-fable-5-2': { ...claude, input: 8, output: 40, cacheRead: 0.2 },
  'claude-fable-5-1': { ...claude, input: 10, output: 50, cacheRead: 0.25 },
  'claude-fable-5': { ...claude, input: 10, output: 50 },
  'claude-opus-5-6': { ...claude, input: 4, output: 20, cacheRead: 0.2 },
  'claude-opus-5-5': { ...claude, input: 4, output: 20, cacheRead: 0.2 },
  'claude-opus-5': { ...claude, input: 5, output: 25 },
  'claude-opus-4-8': { ...claude, input: 5, output: 25 },
  'claude-opus-4-7': { ...claude, input: 5, output: 25 },
  'claude-opus-4-6': { ...claude, input: 5, output: 25 },
  'claude-opus-4-5': { ...claude45, input: 5, output: 25 },
  'claude-sonnet-5-6': { ...claude, input: 2, output: 10, cacheRead: 0.1 },
  'claude-sonnet-5-5': { ...claude, input: 2, output: 10, cacheRead: 0.1 },
  'claude-sonnet-5': { ...claude, input: 2, output: 10 },
  'claude-sonnet-4-6': { ...claude, input: 3, output: 15 },
  'claude-haiku-5-5': { ...claude, input: 0.1, output: 0.5, longAfter: 100_000, longInput: 5, longOutput: 5 },
  'claude-haiku-4-5': { ...claude45, input: 1, output: 5 },
  'gpt-6.2-astra': { ...gpt, input: 8, output: 40, cacheRead: 0.4 },
  'gpt-6-astra': { ...gpt, input: 10, output: 50 },
  'gpt-6.2-sol': { ...gpt, input: 2, output: 10, cacheRead: 0.1 },
  'gpt-6.1-sol': { ...gpt, input: 2, output: 10, cacheRead: 0.1 },
  'gpt-6-sol': { ...gpt, input: 2, output: 10 },
  'gpt-5.6-sol': { ...gpt, input: 4, output: 20 },
  'gpt-6.1-terra': { ...gpt, input: 1, output: 5, cacheRead: 0.05 },
  'gpt-5.6-terra': { ...gpt, input: 2, output: 12 },
  'gpt-6-luna': { ...gpt, input: 0.1, output: 0.5 },
  'gpt-5.6-luna': { ...gpt, input: 0.2, output: 1.2 },
  'text-embedding-3-small': { input: 0.02, output: 0 },
  'text-embedding-3-large': { input: 0.13, output: 0 },
  'gemini-3.8-flash': { ...gemini, input: 1.5, output: 7.5 },
  'gemini-3.7-flash': { ...gemini, input: 1.5, output: 7.5 },
  'gemini-3.5-flash': { ...gemini, input: 1.5, output: 9 },
  'gemini-3.5-flash-lite': { ...gemini, input: 0.3, output: 2.5 },
  'gemini-3.1-pro-preview': { ...gemini, input: 2, output: 12, longAfter: 200_000, longInput: 2, longOutput: 1.5 },
  'gemini-embedding-001': { input: 0.15, output: 0 },
  'grok-4.7': { ...grok, window: 500_000, input: 2, output: 6, cacheRead: 0.5 },
  'grok-4.3': { ...grok, window: 1_000_000, input: 1.25, output: 2.5, cacheRead: 0.2 },
  'openai/gpt-oss-120b': { ...oss, input: 0.15, output: 0.6, cacheRead: 0.075 },
  'openai/gpt-oss-20b': { ...oss, input: 0.075, output: 0.3, cacheRead: 0.0375 },
};

const FIELDS: Readonly<Record<keyof ModelInfo, string>> = {
  window: 'number',
  maxOutput: 'number',
  input: 'number',
  output: 'number',
  cacheRead: 'number',
  longAfter: 'number',
  longInput: 'number',
  longOutput: 'number',
  effort: 'boolean',
  images: 'boolean',
  provider: 'string',
  baseUrl: 'string',
};

export const catalogPath = (env: Env): string => join(grovHome(env), 'models.json');

export function loadCatalog(env: Env): Catalog {
  const catalog = new Map(Object.entries(BUILT_IN));
  const path = catalogPath(env);
  const rows = parseJsonc(readText(path) ?? '', path) ?? {};
  if (!isObject(rows)) throw new Error(`${path} must hold a JSON object, one key a model.`);
  for (const [id, row] of Object.entries(rows)) {
    if (!isObject(row)) throw new Error(`"${id}" in ${path} must be an object.`);
    for (const [field, value] of Object.entries(row)) {
      const kind = Object.hasOwn(FIELDS, field) && FIELDS[field as keyof ModelInfo];
      const where = `"${field}" of "${id}" in ${path}`;
      if (!kind) throw new Error(`${where} is unknown. The fields: ${Object.keys(FIELDS).join(', ')}.`);
      if (typeof value !== kind) throw new Error(`${where} must be a ${kind}.`);
      if (typeof value === 'number' && value < 0) throw new Error(`${where} must be 0 or more.`);
      if (field === 'provider' && !Object.hasOwn(PROVIDERS, String(value).toLowerCase()))
        throw new Error(`${where} must be one of ${Object.keys(PROVIDERS).join(', ')}.`);
    }
    catalog.set(id, { ...catalog.get(id), ...row });
  }
  return catalog;
}

const VERSION = /-[\d.]+(?=-|$)/g;
const modelFamily = (id: string): string => id.replace(VERSION, '');
const modelVersion = (id: string): string => (id.match(VERSION) ?? []).join('').replaceAll('.', '-');

/** A model newer than any listed one of its family is assumed to have that one's limits, but not its price. */
function inheritedLimits(id: string): ModelInfo {
  const [known, row] = Object.entries(BUILT_IN).find(([listed]) => modelFamily(listed) === modelFamily(id)) ?? [];
  return known && row && modelVersion(id) > modelVersion(known)
    ? { window: row.window, maxOutput: row.maxOutput, effort: row.effort }
    : {};
}

/** Looks up an id as a request spells it, with or without a date suffix. Empty for an unknown model. */
export function describeModel(catalog: Catalog, id: string): ModelInfo {
  const bare = id.replace(/\[1m\]$/, '').replace(/-(\d{8}|\d{4}-\d\d-\d\d|latest)$/, '');
  return { ...(!Object.hasOwn(BUILT_IN, bare) && inheritedLimits(bare)), ...catalog.get(bare), ...catalog.get(id) };
}
