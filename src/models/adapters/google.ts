import { createGoogleGenerativeAI } from '@ai-sdk/google';
import type { Adapter } from '../adapter';
import { geminiSchema } from './google-schema';

export const adapter: Adapter = {
  open: (id, endpoint) => createGoogleGenerativeAI(endpoint).chat(id),
  toolSchema: geminiSchema,
  options: ({ effort }) => ({ google: effort ? { thinkingConfig: { thinkingLevel: effort } } : {} }),
};
