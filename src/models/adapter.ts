import type { LanguageModelV3, SharedV3ProviderOptions } from '@ai-sdk/provider';

export type Effort = 'low' | 'medium' | 'high';

interface AdapterSettings {
  baseURL: string;
  apiKey: string;
  fetch: typeof fetch;
}

/** What each file in `adapters/` exports. */
export interface Adapter {
  open(id: string, endpoint: AdapterSettings): LanguageModelV3;
  /** What every tool must say to this provider. */
  toolFields?: { strict: boolean };
  /** Where a provider wants the `cacheKey`, if not among the options. */
  cacheHeader?: string;
  /** `cacheKey` names a conversation, for a provider that routes its cache by it. */
  options(wishes: { effort?: Effort; cacheKey?: string }): SharedV3ProviderOptions;
}
