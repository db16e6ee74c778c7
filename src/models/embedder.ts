// Embeddings, in OpenAI's format or Google's. The AI SDK is not used, since a prompt hook has 150 ms for the whole
// call.
import { text as readText } from 'node:stream/consumers';
import type { Database } from '../base/database';
import { asArray, asNumber, asObject, type JsonObject, tryParse } from '../base/json';
import type { Env } from '../base/paths';
import { estimateTokens } from '../base/text';
import { ASSUMED_EMBEDDING_PRICE, checkDailyCap, OWN_CALL_HEADER } from './daily-cap';
import { explainFailure } from './failure';
import { httpRequest } from './http-fetch';
import { requireKey } from './keys';
import { recordSpend, type SpendAccount } from './ledger';
import { PROVIDERS, type ProviderName } from './providers';
import { type Model, resolveModel } from './resolve-model';
import { usageCost } from './usage';

type EmbeddingRole = 'document' | 'query';

export interface Embedder {
  /** Vectors may be compared only if their embedders have the same name. */
  name: string;
  embed(texts: readonly string[], role: EmbeddingRole, signal?: AbortSignal): Promise<number[][]>;
}

interface EmbeddingApi {
  request(
    id: string,
    key: string,
    texts: readonly string[],
    role: EmbeddingRole,
  ): { path: string; headers: Record<string, string>; body: object };
  vectors(reply: JsonObject): unknown[];
}

/** The vector length that is requested from models that let the caller choose. */
const DIMENSIONS = 768;
/** Google takes 100 texts in a call. OpenAI takes 300,000 tokens, and no token is shorter than a byte. */
const TEXTS_PER_CALL = 100;
const BYTES_PER_CALL = 300_000;
const CALL_TIMEOUT_MS = 120_000;

const OPENAI: EmbeddingApi = {
  request: (model, key, input) => ({
    path: '/embeddings',
    headers: key ? { authorization: `Bearer ${key}` } : ({} as Record<string, string>),
    body: { model, input, dimensions: model.startsWith('text-embedding-3') ? DIMENSIONS : undefined },
  }),
  vectors: ({ data }) =>
    asArray(data)
      .map(asObject)
      .sort((a, b) => Number(a.index) - Number(b.index))
      .map(({ embedding }) => embedding),
};

const GOOGLE: EmbeddingApi = {
  request: (id, key, texts, role) => ({
    path: `/models/${encodeURIComponent(id)}:batchEmbedContents`,
    headers: { 'x-goog-api-key': key },
    body: {
      requests: texts.map((text) => ({
        model: `models/${id}`,
        content: { parts: [{ text }] },
        taskType: `RETRIEVAL_${role.toUpperCase()}`,
        outputDimensionality: DIMENSIONS,
      })),
    },
  }),
  vectors: ({ embeddings }) => asArray(embeddings).map((embedding) => asObject(embedding).values),
};

const DEFAULT_MODELS: Partial<Record<ProviderName, string>> = {
  openai: 'text-embedding-3-small',
  google: 'gemini-embedding-001',
};

/** `name` is `MODEL` or `PROVIDER/MODEL`. A model that is not known to be OpenAI's or Google's is taken to be local. */
export function embeddingModel(name: string, env: Env): Model {
  const [, first = '', rest = ''] = /^([^/]+)\/(.+)$/.exec(name) ?? [];
  if (!Object.hasOwn(PROVIDERS, first)) {
    return resolveModel({ model: name }, env, /^text-embedding-(3-|ada-)/.test(name) ? 'openai' : 'local');
  }
  const model = resolveModel({ model: rest, provider: first }, env);
  if (DEFAULT_MODELS[model.provider] || PROVIDERS[model.provider].local) return model;
  throw new Error(`${first} has no embedding models. Name one of OpenAI's, Google's or a local server's.`);
}

/** The embedding model at the endpoint that `model` is served from, if its provider has one. */
export function siblingEmbeddingModel({ provider, baseUrl }: Model, env: Env): Model | undefined {
  const model = DEFAULT_MODELS[provider];
  return model ? resolveModel({ model, provider, baseUrl }, env) : undefined;
}

function validateVectors(vectors: unknown[], count: number): number[][] {
  const length = asArray(vectors[0]).length;
  const isVector = (vector: unknown): vector is number[] =>
    Array.isArray(vector) && vector.length === length && vector.every(Number.isFinite);
  if (length > 0 && vectors.length === count && vectors.every(isVector)) return vectors;
  throw new Error('the reply does not hold one vector for each text');
}

function splitIntoBatches(texts: readonly string[]): string[][] {
  const batches: string[][] = [];
  let bytes = Infinity;
  for (const text of texts) {
    bytes += Buffer.byteLength(text);
    if (bytes > BYTES_PER_CALL || batches.at(-1)?.length === TEXTS_PER_CALL) {
      batches.push([]);
      bytes = Buffer.byteLength(text);
    }
    batches.at(-1)?.push(text);
  }
  return batches;
}

export interface Payer {
  /** The store that holds the ledger. */
  db: Database;
  env: Env;
  account: Omit<SpendAccount, 'purpose'>;
  dailyCap: number;
}

export function openEmbedder(model: Model, { db, env, account, dailyCap }: Payer): Embedder {
  const inputUsage = (input: number) => ({ input, cacheWrite: 0, cacheRead: 0, output: 0 });
  const estimateCost = (tokens: number) =>
    usageCost({ ...ASSUMED_EMBEDDING_PRICE, ...model.info }, inputUsage(tokens)) ?? 0;
  const api = model.provider === 'google' ? GOOGLE : OPENAI;

  async function call(
    texts: readonly string[],
    role: EmbeddingRole,
    signal = AbortSignal.timeout(CALL_TIMEOUT_MS),
  ): Promise<number[][]> {
    const estimate = estimateTokens(texts.join(''));
    if (estimateCost(estimate) > 0) checkDailyCap(db, dailyCap, estimateCost(estimate));
    const key = await requireKey(model.provider, env);
    const { path, headers, body } = api.request(model.id, key, texts, role);
    try {
      const options = {
        method: 'POST',
        headers: { ...headers, 'content-type': 'application/json', [OWN_CALL_HEADER]: 'embedding' },
        signal,
      };
      const response = await httpRequest(model.baseUrl + path, env, { ...options, body: JSON.stringify(body) });
      const responseBody = await readText(response);
      const reply = asObject(tryParse(responseBody));
      const { statusCode, statusMessage } = response;
      if (statusCode !== 200)
        throw { statusCode, responseBody, message: asObject(reply.error).message ?? reply.error ?? statusMessage };
      const counted = asNumber(asObject(reply.usage).prompt_tokens);
      const usage = inputUsage(counted ?? estimate);
      const spend = {
        ...account,
        ...usage,
        purpose: 'embedding',
        at: Date.now(),
        model: model.id,
        cost: usageCost({ output: 0, ...model.info }, usage),
      };
      db.writeSoon(() => recordSpend(db, { ...spend, detail: counted === undefined ? 'estimated' : undefined }));
      return validateVectors(api.vectors(reply), texts.length);
    } catch (error) {
      throw signal.aborted ? new Error(`${model.id} did not answer in time.`) : explainFailure(error, model, key);
    }
  }

  return {
    name: `${model.id} at ${new URL(model.baseUrl).host}`,
    async embed(texts, role, signal) {
      const vectors: number[][] = [];
      for (const batch of splitIntoBatches(texts)) vectors.push(...(await call(batch, role, signal)));
      return vectors;
    },
  };
}
