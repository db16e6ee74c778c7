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
import { requireKey } from './keys';
import { recordSpend, type Spend, type SpendAccount } from './ledger';
import { PROVIDERS } from './providers';
import { type DeltaListener, type PartialReply, type ReplyPart, readReply } from './read-reply';
import type { Model } from './resolve-model';
import { type Usage, usageCost } from './usage';

export interface ModelRequest extends Pick<LanguageModelV3CallOptions, 'prompt' | 'tools' | 'maxOutputTokens'> {
  /** Ignored for a model that takes none. */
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
  /** Whatever `onDelta` was given before this is void. */
  onRetry?(failure: ModelFailure, waitMs: number): void;
  /** Hears of every row of the ledger, those of replies that broke off included. */
  onSpend?(spend: Spend): void;
}

export type Reply = Required<PartialReply>;

const ATTEMPTS = 10;
/** An endpoint that cannot be reached, and that has cached nothing of ours, is more often mistyped than down. */
const UNREACHABLE_ATTEMPTS = 3;
const RETRY: Backoff = { firstMs: 500, maxMs: 60_000, jitter: 0.25 };
const LONGEST_WAIT_MS = 15 * 60_000;

export const replyText = (parts: readonly ReplyPart[]): string =>
  parts.map((part) => (part.type === 'text' ? part.text : '')).join('');

function estimateUsage({ prompt, tools, cachedTokens = 0 }: ModelRequest, draft: PartialReply): Usage {
  const input = Math.max(0, estimateTokens(JSON.stringify([prompt, tools])) - cachedTokens);
  return { input, cacheWrite: 0, cacheRead: cachedTokens, output: estimateTokens(JSON.stringify(draft.parts)) };
}

/** Throws a `ModelFailure`, or the signal's reason. */
export async function callModel(model: Model, request: ModelRequest, context: CallContext): Promise<Reply> {
  const { db, env, account, signal, attempts = ATTEMPTS } = context;
  const { effort, cacheKey, cachedTokens, ...call } = request;
  const apiKey = await requireKey(model.provider, env);
  const { adapter } = await PROVIDERS[model.provider].load();
  const client = adapter.open(model.id, { baseURL: model.baseUrl, apiKey, fetch: httpFetch(env) });
  const tools = call.tools?.map((tool) => ({ ...tool, ...adapter.toolFields }));
  const providerOptions = adapter.options({ effort: model.info.effort ? effort : undefined, cacheKey });
  const headers = {
    [OWN_CALL_HEADER]: account.purpose,
    ...(adapter.cacheHeader && { [adapter.cacheHeader]: cacheKey }),
  };
  // A listener's own error is no fault of the provider's, and must not be paid for with another attempt.
  let listenerFault: { error: unknown } | undefined;
  const onDelta: DeltaListener = (kind, delta) => {
    try {
      context.onDelta?.(kind, delta);
    } catch (error) {
      listenerFault = { error };
      throw error;
    }
  };

  const bill = (draft: PartialReply): Usage => {
    const usage = draft.usage ?? estimateUsage(request, draft);
    const detail = draft.usage ? undefined : 'estimated';
    const spend = { ...account, ...usage, at: Date.now(), model: model.id, cost: usageCost(model.info, usage), detail };
    context.onSpend?.(spend);
    db.writeSoon(() => recordSpend(db, spend));
    return usage;
  };

  for (let attempt = 1; ; attempt++) {
    const draft: PartialReply = { parts: [] };
    try {
      const { stream } = await client.doStream({ ...call, tools, headers, providerOptions, abortSignal: signal });
      await readReply(stream, draft, onDelta);
    } catch (error) {
      if (draft.usage || draft.parts.length > 0) bill(draft);
      signal?.throwIfAborted();
      if (listenerFault) throw listenerFault.error;
      const failure = explainFailure(error, model, apiKey);
      const allowed = failure.failure === 'network' && !cachedTokens ? UNREACHABLE_ATTEMPTS : attempts;
      if (!failure.mayPass || attempt >= Math.min(allowed, attempts)) throw failure;
      const wait = failure.retryAfterMs ?? backoffDelay(RETRY, attempt);
      if (wait > LONGEST_WAIT_MS) {
        throw modelFailure('quota', `${failure.message} It asks for a wait of ${Math.round(wait / 60_000)} minutes.`);
      }
      context.onRetry?.(failure, wait);
      await sleep(wait, undefined, { signal });
      continue;
    }
    return { parts: draft.parts, finish: draft.finish ?? 'other', usage: bill(draft) };
  }
}
