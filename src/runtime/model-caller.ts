// The session's calls to its model and its summariser, and what they have cost.
import { errorMessage } from '../base/errors';
import type { Env } from '../base/paths';
import { estimateTokens } from '../base/text';
import { type CallContext, callModel, type ModelRequest, type Reply, replyText } from '../models/call-model';
import { catalogPath } from '../models/catalog';
import { classifyFailure } from '../models/failure';
import { requireKey } from '../models/keys';
import type { Model } from '../models/resolve-model';
import { hasPrice, usageCost } from '../models/usage';
import type { GroveConnection } from './host';
import { createMarkerFilter } from './markers';
import type { AgentEvent } from './options';
import { type SummarySource, summaryRequest } from './paging/summary-request';

/** A call is not worth making for a shorter reply. */
export const MIN_REPLY_TOKENS = 256;
const SUMMARY_INPUT_TOKENS = 60_000;
/** The context window assumed for an unlisted local model. Its server may silently truncate a longer request. */
export const DEFAULT_LOCAL_WINDOW = 32_768;

export class ModelCaller {
  /** US dollars spent since this process opened the session. */
  spent = 0;
  /** The text streamed so far of the current reply, markers included. */
  partial = '';
  /** The most that the summaries in flight can cost. It counts against the cost limit until they end. */
  #reservedCost = 0;
  /** A summariser whose key, name or quota was refused. It is not called again. */
  #refusedSummariser?: Model;

  constructor(
    readonly env: Env,
    readonly host: GroveConnection,
    readonly emit: (event: AgentEvent) => void,
    readonly maxCost = Infinity,
  ) {}

  /** Fails now for a model that would fail at its first call, or whose cost could not be limited. */
  async check(model: Model): Promise<void> {
    await requireKey(model.provider, this.env);
    if (this.maxCost === Infinity || hasPrice(model.info)) return;
    throw new Error(
      `A cost limit needs the price of ${model.id}. Give "input" and "output" in ${catalogPath(this.env)}.`,
    );
  }

  /** How many output tokens the cost limit allows, after paying for a request of `tokens`, `cached` of them cached. */
  affordableTokens(model: Model, tokens: number, cached = 0): number {
    const usage = { input: 0, cacheWrite: Math.max(0, tokens - cached), cacheRead: cached };
    const costWith = (output: number) => usageCost(model.info, { ...usage, output }) ?? 0;
    const inputCost = costWith(0);
    const costPerToken = costWith(1) - inputCost;
    const left = this.maxCost - this.spent - this.#reservedCost - inputCost;
    if (left < 0) return 0;
    return costPerToken > 0 ? Math.floor(left / costPerToken) : Infinity;
  }

  async reply(model: Model, request: ModelRequest, signal: AbortSignal): Promise<Reply> {
    const show = (text: string) => text && this.emit({ type: 'text', text });
    let filter = createMarkerFilter();
    this.partial = '';
    const reply = await this.#call('turn', model, request, {
      signal,
      onDelta: (kind, text) => {
        if (kind === 'reasoning') return this.emit({ type: 'thinking', text });
        this.partial += text;
        show(filter.push(text));
      },
      onRetry: ({ message }, waitMs) => {
        filter = createMarkerFilter();
        this.partial = '';
        this.emit({ type: 'retry', reason: message, waitMs: Math.round(waitMs) });
      },
    });
    this.partial = '';
    show(filter.end());
    return reply;
  }

  /** Undefined if the call fails or costs too much. The pager then uses the policy's digest, which needs no model. */
  async summarise(
    model: Model,
    source: SummarySource,
    tokens: number,
    signal: AbortSignal,
  ): Promise<string | undefined> {
    const inputTokens = Math.min(SUMMARY_INPUT_TOKENS, (model.info.window ?? DEFAULT_LOCAL_WINDOW) / 2);
    if (model === this.#refusedSummariser) return undefined;
    const request = summaryRequest(source, { tokens, inputTokens });
    const { prompt, maxOutputTokens: output = 0 } = request;
    const input = estimateTokens(JSON.stringify(prompt));
    if (this.affordableTokens(model, input) < output) return undefined;
    const maxSummaryCost = usageCost(model.info, { input, output, cacheRead: 0, cacheWrite: 0 }) ?? 0;
    this.#reservedCost += maxSummaryCost;
    try {
      const { parts, finish } = await this.#call('summary', model, request, { signal, attempts: 2 });
      return (finish !== 'content-filter' && replyText(parts).trim()) || undefined;
    } catch (error) {
      if (signal.aborted) return undefined;
      if (['key', 'model', 'quota'].includes(classifyFailure(error) ?? '')) this.#refusedSummariser = model;
      this.emit({ type: 'notice', text: `An outline stands in for the summary. ${errorMessage(error)}` });
      return undefined;
    } finally {
      this.#reservedCost -= maxSummaryCost;
    }
  }

  #call(purpose: string, model: Model, request: ModelRequest, extra: Partial<CallContext>): Promise<Reply> {
    return callModel(model, request, {
      ...extra,
      db: this.host.grove.db,
      env: this.env,
      account: { ...this.host.account(), purpose },
      onSpend: ({ cost = 0 }) => {
        this.spent += cost;
      },
    });
  }
}
