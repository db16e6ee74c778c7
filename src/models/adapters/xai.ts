import { createXai } from '@ai-sdk/xai';
import type { Adapter } from '../adapter';

export const adapter: Adapter = {
  open: (id, endpoint) => createXai(endpoint).chat(id),
  // Each of xAI's servers has its own prompt cache, and this header routes a conversation to the same server.
  cacheHeader: 'x-grok-conv-id',
  options: ({ effort }) => ({ xai: { reasoningEffort: effort } }),
};
