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
import { summaryRequest } from './paging/summary-request';
import type { RunStep } from './steps';

/** A call is not worth making for a shorter reply. */
export const LEAST_REPLY_TOKENS = 256;
const SUMMARY_INPUT_TOKENS = 60_000;
/** For a local model that the catalog does not know. Such a server may cut a longer request without a word. */
export const LOCAL_WINDOW = 32_768;

export class ModelCaller {
  /** US dollars since this process took up the session. */
  spent = 0;
  /** What has arrived of the reply that is being written, markers included. */
  partial = '';
  /** The most that the summaries being written can cost. */
  #reserved = 0;
  #unusable?: Model;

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

  /** How many tokens of reply the cost limit leaves, after the input of a request. */
  affordable(model: Model, tokens: number, cached = 0): number {
    const usage = { input: 0, cacheWrite: Math.max(0, tokens - cached), cacheRead: cached };
    const [input = 0, withOneToken = 0] = [0, 1].map((output) => usageCost(model.info, { ...usage, output }));
    const left = this.maxCost - this.spent - this.#reserved - input;
    return left < 0 ? 0 : withOneToken > input ? Math.floor(left / (withOneToken - input)) : Infinity;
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

  /** Undefined if there is none to be had, for whatever reason: the pager has a digest that needs no model. */
  async summarise(
    model: Model,
    steps: readonly RunStep[],
    wish: { previous?: string; tokens: number },
    signal: AbortSignal,
  ): Promise<string | undefined> {
    const inputTokens = Math.min(SUMMARY_INPUT_TOKENS, (model.info.window ?? LOCAL_WINDOW) / 2);
    if (model === this.#unusable) return undefined;
    const request = summaryRequest(steps, { ...wish, inputTokens });
    const { prompt, maxOutputTokens: output = 0 } = request;
    const input = estimateTokens(JSON.stringify(prompt));
    if (this.affordable(model, input) < output) return undefined;
    const most = usageCost(model.info, { input, output, cacheRead: 0, cacheWrite: 0 }) ?? 0;
    this.#reserved += most;
    try {
      const { parts, finish } = await this.#call('summary', model, request, { signal, attempts: 2 });
      return (finish !== 'content-filter' && replyText(parts).trim()) || undefined;
    } catch (error) {
      if (signal.aborted) return undefined;
      if (['key', 'model', 'quota'].includes(classifyFailure(error) ?? '')) this.#unusable = model;
      this.emit({ type: 'notice', text: `An outline stands in for the summary. ${errorMessage(error)}` });
      return undefined;
    } finally {
      this.#reserved -= most;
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
