// An open session: its parts, and the model that it talks to.
import { createHash } from 'node:crypto';
import { mapStrings, redact } from '../base/redact';
import { estimateTokens } from '../base/text';
import { imageSupport } from '../models/images';
import { PROVIDERS } from '../models/providers';
import type { Model } from '../models/resolve-model';
import type { Approvals } from './approvals/approvals';
import type { Models } from './choose-models';
import type { LiveContext } from './context';
import type { GroveConnection } from './host';
import { DEFAULT_LOCAL_WINDOW, type ModelCaller } from './model-caller';
import type { AgentEvent, AgentOptions, Move } from './options';
import { Pager } from './paging/pager';
import type { Pages } from './paging/pages';
import type { Policy } from './paging/policies';
import { summarySource } from './paging/summary-request';
import type { ToolList } from './tool-list';
import type { Workspace } from './tools/workspace';

const DEFAULT_BUDGET = 200_000;
export const MAX_OUTPUT_TOKENS = 32_000;
const MAX_RESULT_TOKENS = 12_000;

export interface SessionParts {
  options: AgentOptions;
  context: LiveContext;
  pages: Pages;
  policy: Policy;
  host: GroveConnection;
  caller: ModelCaller;
  system: string;
  tools: ToolList;
  workspace: Workspace;
  approvals: Approvals;
  emit(event: AgentEvent): void;
}

export class Session {
  readonly pager: Pager;
  /** The size of the last request, which the provider should now have cached. */
  cachedTokens = 0;
  /**
   * The most tokens, request and reply together, that the account's rate limit allows in one call. Learned from its
   * error.
   */
  rateLimitTokens = Infinity;
  /** The model in use: the user's choice, unless the agent has switched with @@model-change@@. */
  model: Model;

  constructor(
    readonly parts: SessionParts,
    public models: Models,
  ) {
    const { context, pages, policy, caller } = parts;
    this.pager = new Pager({
      context,
      pages,
      policy,
      fixedTokens: 0,
      summarise: async (steps, tokens, signal) => {
        const { chosen, summariser } = this.models;
        const source = summarySource(steps, context.run.state.head.summaries.at(-1)?.text);
        // The session's own endpoint has seen every word already.
        const isSameEndpoint = summariser.provider === chosen.provider && summariser.baseUrl === chosen.baseUrl;
        return caller.summarise(summariser, isSameEndpoint ? source : await mapStrings(source, redact), tokens, signal);
      },
    });
    this.model = models.chosen;
    this.choose(models);
  }

  #contextWindow({ info, provider }: Model): number {
    return (
      info.window ?? (PROVIDERS[provider].local && !this.models.choice.contextTokens ? DEFAULT_LOCAL_WINDOW : Infinity)
    );
  }

  /** Undefined lets the server choose. Anthropic requires a value, so its unlisted models get a default. */
  get maxOutputTokens(): number | undefined {
    const { info, provider } = this.model;
    const modelLimit = info.maxOutput ?? (provider === 'anthropic' ? 8192 : undefined);
    const left = Math.max(
      1024,
      Math.min(this.#contextWindow(this.model), this.rateLimitTokens * 0.95) - this.pager.size,
    );
    return modelLimit && Math.floor(Math.min(modelLimit, MAX_OUTPUT_TOKENS, left));
  }

  /** How many tokens each result may add to the context, when one reply asks for `count` of them. */
  tokensPerResult(count: number): number {
    return Math.floor(Math.max(100, Math.min(MAX_RESULT_TOKENS, this.pager.conversationTokens / 4 / count)));
  }

  /** Applies the user's choice of models, and saves it for a resume. */
  choose(models: Models): void {
    const { run } = this.parts.context;
    this.use(models.chosen);
    this.models = models;
    run.state.choice = models.choice;
    run.save();
  }

  /** Switches the model for this process only, and sets the context budget for its window. */
  use(model: Model): void {
    const { context, policy, host } = this.parts;
    this.#takeUpTools(model, false);
    const window = this.#contextWindow(model);
    const wanted = this.models.choice.contextTokens;
    const pagedBudget = wanted ? Math.min(wanted, window * 0.9) : Math.min(DEFAULT_BUDGET, window * 0.8);
    this.pager.budget = Math.floor(policy.digest ? pagedBudget : window);
    this.model = model;
    this.rateLimitTokens = Infinity;
    host.endpoint = { provider: model.provider, baseUrl: model.baseUrl, model: model.id, key: 'any' };
    context.showImages(imageSupport(model));
    this.#checkPrefix();
  }

  /** Applies the changes to the servers' tools. Some wait while the provider has the last request cached. */
  updateTools(): void {
    if (this.#takeUpTools(this.model, this.cachedTokens > 0)) this.#checkPrefix();
  }

  #takeUpTools({ provider }: Model, isCached: boolean): boolean {
    const { system, tools } = this.parts;
    if (!tools.update(isCached, PROVIDERS[provider].maxTools)) return false;
    this.pager.parts.fixedTokens = estimateTokens(JSON.stringify([system, tools.definitions]));
    return true;
  }

  #checkPrefix(): void {
    const { context, system, tools } = this.parts;
    const { state } = context.run;
    const { model } = this;
    // A thinking signature is valid only with the model, instructions and tools that it was made with.
    const requestPrefix = JSON.stringify([model.provider, model.id, system, tools.definitions]);
    const prefix = createHash('sha1').update(requestPrefix).digest('base64');
    if (prefix === state.prefix) return;
    state.prefix = prefix;
    this.cachedTokens = 0;
    context.stripThinking();
  }

  /** Tells the user and Grove of a move. To Grove it is a compaction, after which memories may be briefed again. */
  async reportMove(move: Move): Promise<void> {
    const { emit, host, context } = this.parts;
    this.cachedTokens = 0;
    this.updateTools();
    emit({ type: 'move', ...move });
    const advice = await host.send({ type: 'compact' });
    context.note(advice.context);
  }
}
