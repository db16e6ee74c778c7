// How each provider takes images, and what they count for in a request.
import { asObject } from '../base/json';
import { estimateTokens } from '../base/text';
import type { ProviderName } from './providers';
import type { Model } from './resolve-model';

export interface ImageSupport {
  types: readonly string[];
  /** Whether a tool's result may hold one. Chat Completions takes images only in a user's message. */
  inResults: boolean;
  perRequest: number;
}

/** About what a screenshot costs. The provider's own count corrects the estimate after each request. */
export const IMAGE_TOKENS = 1600;

/** Past 20 images, Anthropic refuses any that is larger than 2,000 pixels. */
const PER_REQUEST = 20;
const BASIC = ['image/png', 'image/jpeg'];
const CHAT: ImageSupport = { types: BASIC, inResults: false, perRequest: PER_REQUEST };
const NATIVE: ImageSupport = { types: [...BASIC, 'image/webp', 'image/gif'], inResults: true, perRequest: PER_REQUEST };

/** The providers whose models take images, unless the catalog says otherwise. */
const BY_DEFAULT: Partial<Record<ProviderName, ImageSupport>> = {
  anthropic: NATIVE,
  openai: NATIVE,
  google: { ...NATIVE, types: [...BASIC, 'image/webp'] },
  xai: CHAT,
};

/** Undefined for a model that takes none. */
export function imageSupport({ provider, info }: Model): ImageSupport | undefined {
  if (info.images === false) return undefined;
  return BY_DEFAULT[provider] ?? (info.images ? CHAT : undefined);
}

/** For a request or a part of one. An image does not cost by its bytes. */
export function estimateRequestTokens(request: unknown): number {
  let images = 0;
  const text = JSON.stringify(request, (_, value: unknown) => {
    const { type, data, mediaType } = asObject(value);
    if ((type !== 'image-data' && type !== 'file') || !data || !mediaType) return value;
    images++;
    return null;
  });
  return estimateTokens(text) + images * IMAGE_TOKENS;
}
