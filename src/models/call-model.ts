// The one way in which Grove calls a model: streamed, retried, and entered in the ledger.
import { setTimeout as sleep } from 'node:timers/promises';
import type { LanguageModelV3CallOptions } from '@ai-sdk/provider';
import { type Backoff, backoffDelay } from '../base/backoff';
import type { Database } from '../base/database';
import type { Env } from '../base/paths';
import { estimateTokens } from '../base/text';
import type { Effort } from './adapter';
import { OWN_CALL_HEADER } from './daily-cap';
import { explainFailure, type ModelFailure, modelFailure } from './failure';
import { httpFetch } from './http-fetch';
import { estimateRequestTokens } from './images';
import { requireKey } from './keys';
import { recordSpend, type Spend, type SpendAccount } from './ledger';
import { PROVIDERS } from './providers';
import { type DeltaListener, type PartialReply, type ReplyPart, readReply } from './read-reply';
import type { Model } from './resolve-model';
import { type Usage, usageCost } from './usage';

export interface ModelRequest extends Pick<LanguageModelV3CallOptions, 'prompt' | 'tools' | 'maxOutputTokens'> {
  /** Ignored for a model that has no such setting. */
  effort?: Effort;
  cacheKey?: string;
  /** How much of the prompt the caller expects to be cached. It stands in if the provider reports no usage. */
  cachedTokens?: number;
}

export interface CallContext {
  /** The store that holds the ledger. */
  db: Database;
  env: Env;
  account: SpendAccount;
  signal?: AbortSignal;
  attempts?: number;
  onDelta?: DeltaListener;
  /** The reply starts again, so the listener must discard the deltas that it has had. */
  onRetry?(failure: ModelFailure, waitMs: number): void;
  /** Called for each row that is added to the ledger, including those of replies that broke off. */
  onSpend?(spend: Spend): void;
}

export type Reply = Required<PartialReply>;

const MAX_ATTEMPTS = 10;
/** Fewer for an unreachable endpoint that has not answered this conversation yet: its URL is probably mistyped. */
const UNREACHABLE_ATTEMPTS = 3;
const RETRY: Backoff = { firstMs: 500, maxMs: 60_000, jitter: 0.25 };
const MAX_WAIT_MS = 15 * 60_000;

export const replyText = (parts: readonly ReplyPart[]): string =>
  parts.map((part) => (part.type === 'text' ? part.text : '')).join('');

function estimateUsage({ prompt, tools, cachedTokens = 0 }: ModelRequest, partial: PartialReply): Usage {
  const input = Math.max(0, estimateRequestTokens([prompt, tools]) - cachedTokens);
  return { input, cacheWrite: 0, cacheRead: cachedTokens, output: estimateTokens(JSON.stringify(partial.parts)) };
}

/** Throws a `ModelFailure`, or the signal's reason. */
export async function callModel(model: Model, request: ModelRequest, context: CallContext): Promise<Reply> {
  const { db, env, account, signal, attempts = MAX_ATTEMPTS } = context;
  const { effort, cacheKey, cachedTokens, ...call } = request;
  const apiKey = await requireKey(model.provider, env);
  const { adapter } = await PROVIDERS[model.provider].load();
  const client = adapter.open(model.id, { baseURL: model.baseUrl, apiKey, fetch: httpFetch(env) });
  const tools = call.tools?.map((tool) => ({
    ...tool,
    ...adapter.toolFields,
    ...(adapter.toolSchema && tool.type === 'function' && { inputSchema: adapter.toolSchema({ ...tool.inputSchema }) }),
  }));
  const providerOptions = adapter.options({ effort: model.info.effort ? effort : undefined, cacheKey });
  const headers = {
    [OWN_CALL_HEADER]: account.purpose,
    ...(adapter.cacheHeader && { [adapter.cacheHeader]: cacheKey }),
  };
  // An error thrown by the caller's listener is not the provider's, so it must not cause a retry, which costs money.
  let listenerError: { error: unknown } | undefined;
  const onDelta: DeltaListener = (kind, delta) => {
    try {
      context.onDelta?.(kind, delta);
    } catch (error) {
      listenerError = { error };
      throw error;
    }
  };

  const recordUsage = (partial: PartialReply): Usage => {
    const usage = partial.usage ?? estimateUsage(request, partial);
    const detail = partial.usage ? undefined : 'estimated';
    const spend = { ...account, ...usage, at: Date.now(), model: model.id, cost: usageCost(model.info, usage), detail };
    context.onSpend?.(spend);
    db.writeSoon(() => recordSpend(db, spend));
    return usage;
  };

  for (let attempt = 1; ; attempt++) {
    const partial: PartialReply = { parts: [] };
    try {
      const { stream } = await client.doStream({ ...call, tools, headers, providerOptions, abortSignal: signal });
      await readReply(stream, partial, onDelta);
    } catch (error) {
      if (partial.usage || partial.parts.length > 0) recordUsage(partial);
      signal?.throwIfAborted();
      if (listenerError) throw listenerError.error;
      const failure = explainFailure(error, model, apiKey);
      const allowed = failure.failure === 'network' && !cachedTokens ? UNREACHABLE_ATTEMPTS : attempts;
      if (!failure.isRetryable || attempt >= Math.min(allowed, attempts)) throw failure;
      const wait = failure.retryAfterMs ?? backoffDelay(RETRY, attempt);
      if (wait > MAX_WAIT_MS) {
        throw modelFailure('quota', `${failure.message} It asks for a wait of ${Math.round(wait / 60_000)} minutes.`);
      }
      context.onRetry?.(failure, wait);
      await sleep(wait, undefined, { signal });
      continue;
    }
    return { parts: partial.parts, finish: partial.finish ?? 'other', usage: recordUsage(partial) };
  }
}
