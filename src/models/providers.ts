import type { Adapter } from './adapter';

export interface Provider {
  /** Matches the ids of its models. */
  models?: RegExp;
  baseUrl: string;
  urlVariables: readonly string[];
  keyVariables: readonly string[];
  /** Any OpenAI-compatible server. It needs no key, and on this machine it is free unless the catalog gives a price. */
  local?: boolean;
  defaultModel?: string;
  /** For summaries and other background work. */
  smallModel?: string;
  /** The most tools in one request. */
  maxTools?: number;
  load(): Promise<{ adapter: Adapter }>;
}

const local = (baseUrl: string, ...urlVariables: string[]): Provider => ({
  baseUrl,
  urlVariables,
  keyVariables: ['LOCAL_API_KEY'],
  local: true,
  load: () => import('./adapters/openai-compatible'),
});

const TABLE = {
  anthropic: {
    models: /^claude-[^:]*$/,
    baseUrl: 'https://api.anthropic.com/v1',
    urlVariables: ['ANTHROPIC_BASE_URL'],
    keyVariables: ['ANTHROPIC_API_KEY'],
    defaultModel: 'claude-sonnet-5-5',
    smallModel: 'claude-haiku-5-5',
    load: () => import('./adapters/anthropic'),
  },
  openai: {
    models: /^(gpt-(?!oss)|o\d|chatgpt-|codex-|ft:)/,
    baseUrl: 'https://api.openai.com/v1',
    urlVariables: ['OPENAI_BASE_URL', 'OPENAI_API_BASE'],
    keyVariables: ['OPENAI_API_KEY'],
    defaultModel: 'gpt-6.1-sol',
    smallModel: 'gpt-6-luna',
    maxTools: 128,
    load: () => import('./adapters/openai'),
  },
  google: {
    models: /^gemini-[^:]*$/,
    baseUrl: 'https://generativelanguage.googleapis.com/v1beta',
    urlVariables: ['GOOGLE_GEMINI_BASE_URL', 'GOOGLE_BASE_URL'],
    keyVariables: ['GOOGLE_API_KEY', 'GEMINI_API_KEY'],
    defaultModel: 'gemini-3.8-flash',
    smallModel: 'gemini-3.5-flash-lite',
    maxTools: 512,
    load: () => import('./adapters/google'),
  },
  xai: {
    models: /^grok-[^:]*$/,
    baseUrl: 'https://api.x.ai/v1',
    urlVariables: ['XAI_BASE_URL'],
    keyVariables: ['XAI_API_KEY'],
    defaultModel: 'grok-4.7',
    smallModel: 'grok-4.3',
    maxTools: 200,
    load: () => import('./adapters/xai'),
  },
  groq: {
    models: /^(groq\/|openai\/gpt-oss-)|-(versatile|instant)$/,
    baseUrl: 'https://api.groq.com/openai/v1',
    urlVariables: ['GROQ_BASE_URL'],
    keyVariables: ['GROQ_API_KEY'],
    defaultModel: 'openai/gpt-oss-120b',
    smallModel: 'openai/gpt-oss-20b',
    maxTools: 128,
    load: () => import('./adapters/groq'),
  },
  local: {
    ...local('http://127.0.0.1:11434/v1', 'LOCAL_BASE_URL', 'OLLAMA_HOST'),
    models: /:|\.gguf$|^(llama|codellama|qwen|mistral|devstral|deepseek|gemma|phi|gpt-oss)/i,
  },
  ollama: local('http://127.0.0.1:11434/v1', 'OLLAMA_HOST'),
  lmstudio: local('http://127.0.0.1:1234/v1'),
  llamacpp: local('http://127.0.0.1:8080/v1'),
} satisfies Record<string, Provider>;

export type ProviderName = keyof typeof TABLE;

export const PROVIDERS: Readonly<Record<ProviderName, Provider>> = TABLE;

const NAMES = Object.keys(PROVIDERS) as ProviderName[];

export function providerNamed(name: string): ProviderName {
  const known = NAMES.find((provider) => provider === name.toLowerCase());
  if (!known) throw new Error(`Unknown provider "${name}". The providers: ${NAMES.join(', ')}.`);
  return known;
}

export const inferProvider = (id: string): ProviderName | undefined =>
  NAMES.find((name) => PROVIDERS[name].models?.test(id));
