// Why a request did not read what the one before it had left in the prompt cache.
import { asString } from '../base/json';
import type { ModelInfo } from '../models/catalog';
import { type Usage, usageCost } from '../models/usage';
import { HOUR_MS, type WireReply } from './formats/format';
import { digest, fieldBytes, fieldValue, type Outline, type OutlineEntry } from './outline';

export const CACHE_LIFETIME_MS = 5 * 60_000;
/** OpenAI reads its cache in steps of this many tokens. */
const CACHE_STEP = 128;
const MAX_MODEL_LENGTH = 200;
const SETTINGS = ['thinking', 'tool_choice', 'output_config', 'reasoning', 'reasoning_effort'];

export const MISS_CAUSES = ['expired', 'prefix changed', 'tools changed', 'model changed', 'unexplained'] as const;

type MissCause = (typeof MISS_CAUSES)[number];

/** The ledger's purpose for a renewal. */
export const KEEP_ALIVE = 'keep-alive';

/** The ledger's `detail` for a turn whose cache would have expired without renewals. */
export const KEPT_WARM = 'kept warm';

/** What a request left in the cache. The last three are digests. */
export interface CacheState {
  tokens: number;
  lifetime: number;
  model?: string;
  tools: string;
  preamble: string;
  history: string;
}

/** What reading `cacheRead` tokens saves over writing them again. */
export function cacheSaving(prices: ModelInfo, usage: Usage): number {
  const rewritten = { ...usage, cacheRead: 0, cacheWrite: usage.cacheWrite + usage.cacheRead };
  return (usageCost(prices, rewritten) ?? 0) - (usageCost(prices, usage) ?? 0);
}

/** What a request asks to have cached. `tokens` is 0 until the reply says how much was. */
export function cacheState(request: Outline): CacheState {
  const { body, entries, format } = request;
  const fields = (...names: string[]) => digest(...names.map((name) => fieldBytes(request, name)));
  const marked = [
    ...['tools', 'system', 'cache_control'].map((name) => fieldBytes(request, name)),
    ...entries.slice(-4).map(({ start, end }) => body.subarray(start, end)),
  ];
  return {
    tokens: 0,
    // Within a JSON string these quotes would be escaped, so only a value can match.
    lifetime: marked.some((bytes) => /"ttl"\s*:\s*"1h"/.test(bytes.toString('latin1'))) ? HOUR_MS : CACHE_LIFETIME_MS,
    model: asString(fieldValue(request, 'model'))?.slice(0, MAX_MODEL_LENGTH),
    tools: fields('tools'),
    preamble: fields(format.system ?? 'system', ...SETTINGS),
    history: entries.at(-1)?.exact ?? '',
  };
}

export const answeredState = (asked: CacheState, { cached, lifetime }: WireReply): CacheState => ({
  ...asked,
  tokens: cached,
  lifetime: lifetime ?? asked.lifetime,
});

/** Undefined for a hit. `idle` is the time since the cache was last used. */
export function missCause(
  entries: readonly OutlineEntry[],
  before: CacheState,
  now: CacheState,
  read: number,
  idle: number,
): MissCause | undefined {
  if (read >= before.tokens * 0.95 - CACHE_STEP) return undefined;
  if (now.model !== before.model) return 'model changed';
  if (idle > before.lifetime) return 'expired';
  if (now.tools !== before.tools) return 'tools changed';
  const continues = now.preamble === before.preamble && entries.some(({ exact }) => exact === before.history);
  return continues ? 'unexplained' : 'prefix changed';
}
