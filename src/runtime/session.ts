// An open session: its parts, and the model that it talks to.
import { createHash } from 'node:crypto';
import type { LanguageModelV3FunctionTool } from '@ai-sdk/provider';
import { estimateTokens } from '../base/text';
import { PROVIDERS } from '../models/providers';
import type { Model } from '../models/resolve-model';
import { LOCAL_WINDOW, type ModelCaller } from './caller';
import type { Models } from './choose-models';
import type { LiveContext } from './context';
import type { GroveConnection } from './host';
import type { AgentEvent, AgentOptions, Move } from './options';
import { Pager } from './paging/pager';
import type { Pages } from './paging/pages';
import type { Policy } from './paging/policies';
import type { AgentTool } from './tools/tool';

const DEFAULT_BUDGET = 200_000;
export const MOST_OUTPUT_TOKENS = 32_000;
const MOST_RESULT_TOKENS = 12_000;

export interface SessionParts {
  options: AgentOptions;
  context: LiveContext;
  pages: Pages;
  policy: Policy;
  host: GroveConnection;
  caller: ModelCaller;
  system: string;
  tools: readonly AgentTool[];
  emit(event: AgentEvent): void;
}

export class Session {
  readonly pager: Pager;
  readonly definitions: LanguageModelV3FunctionTool[];
  /** The tools that the user has approved for good. */
  readonly allowed = new Set<string>();
  /** The size of the last request, which the provider should now have cached. */
  cachedTokens = 0;
  /** The most tokens, request and reply together, that the account's rate limit lets through. Learned from a refusal. */
  ceiling = Infinity;
  /** The user's choice, unless the agent has left it for another of the same provider. */
  model: Model;

  constructor(
    readonly parts: SessionParts,
    public models: Models,
  ) {
    const { context, pages, policy, caller, system, tools } = parts;
    this.definitions = tools.map(({ name, description, inputSchema }) => ({
      type: 'function',
      name,
      description,
      inputSchema,
    }));
    this.pager = new Pager({
      context,
      pages,
      policy,
      fixedTokens: estimateTokens(JSON.stringify([system, this.definitions])),
      summarise: (steps, tokens, signal) =>
        caller.summarise(
          this.models.summariser,
          steps,
          { tokens, previous: context.run.state.head.summaries.at(-1)?.text },
          signal,
        ),
    });
    this.model = models.chosen;
    this.choose(models);
  }

  #windowOf({ info, provider }: Model): number {
    return info.window ?? (PROVIDERS[provider].local && !this.models.choice.contextTokens ? LOCAL_WINDOW : Infinity);
  }

  /** Undefined leaves it to the server, which Anthropic does not allow. */
  get maxOutputTokens(): number | undefined {
    const { info, provider } = this.model;
    const most = info.maxOutput ?? (provider === 'anthropic' ? 8192 : undefined);
    const left = Math.max(1024, Math.min(this.#windowOf(this.model), this.ceiling * 0.95) - this.pager.size);
    return most && Math.floor(Math.min(most, MOST_OUTPUT_TOKENS, left));
  }

  /** What each of so many tool results or look-ups may add to the context. */
  tokensEach(count: number): number {
    return Math.floor(Math.max(100, Math.min(MOST_RESULT_TOKENS, this.pager.room / 4 / count)));
  }

  choose(models: Models): void {
    const { run } = this.parts.context;
    this.use(models.chosen);
    this.models = models;
    run.state.choice = models.choice;
    run.save();
  }

  use(model: Model): void {
    const { context, policy, system, host } = this.parts;
    const { state } = context.run;
    const window = this.#windowOf(model);
    const wanted = this.models.choice.contextTokens;
    const paged = wanted ? Math.min(wanted, window * 0.9) : Math.min(DEFAULT_BUDGET, window * 0.8);
    this.pager.budget = Math.floor(policy.digest ? paged : window);
    this.model = model;
    this.ceiling = Infinity;
    host.endpoint = { provider: model.provider, baseUrl: model.baseUrl, model: model.id, key: 'any' };

    // Signatures are good for one model, and only after the instructions and tools that they were made with.
    const opening = JSON.stringify([model.provider, model.id, system, this.definitions]);
    const prefix = createHash('sha1').update(opening).digest('base64');
    if (prefix === state.prefix) return;
    state.prefix = prefix;
    this.cachedTokens = 0;
    context.stripThinking();
  }

  async announce(move: Move): Promise<void> {
    const { emit, host, context } = this.parts;
    this.cachedTokens = 0;
    emit({ type: 'move', ...move });
    const advice = await host.send({ type: 'compact' });
    context.note(advice.context);
  }
}
