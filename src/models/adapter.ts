import type { LanguageModelV3, SharedV3ProviderOptions } from '@ai-sdk/provider';
import type { JsonObject } from '../base/json';

export type Effort = 'low' | 'medium' | 'high';

interface AdapterSettings {
  baseURL: string;
  apiKey: string;
  fetch: typeof fetch;
}

/** What each file in `adapters/` exports. */
export interface Adapter {
  open(id: string, endpoint: AdapterSettings): LanguageModelV3;
  /** Fields that this provider needs on every tool's definition. */
  toolFields?: { strict: boolean };
  /** Rewrites a tool's input schema, for a provider that takes less than the others. */
  toolSchema?(schema: JsonObject): JsonObject;
  /** The header that carries `cacheKey`, for a provider that does not take it among the options. */
  cacheHeader?: string;
  /** `cacheKey` names a conversation, for a provider that routes its cache by it. */
  options(request: { effort?: Effort; cacheKey?: string }): SharedV3ProviderOptions;
}
