// Keeps the context within its budget, by moving the oldest steps to a page in one large move.

import { privateSpans } from '../../base/redact';
import { estimateTokens, plural } from '../../base/text';
import type { LiveContext } from '../context';
import type { Move } from '../options';
import type { RunState } from '../run-store';
import { type RunStep, stepText } from '../steps';
import { charactersFor, clipTokens } from './clip-tokens';
import { nextHead } from './head';
import { type Pages, splitSections } from './pages';
import type { Policy } from './policies';

export interface PagerParts {
  context: LiveContext;
  pages: Pages;
  policy: Policy;
  /** The estimated tokens of the instructions and tools. */
  fixedTokens: number;
  /** Resolves to undefined if the summariser fails or costs too much. */
  summarise(steps: readonly RunStep[], tokens: number, signal: AbortSignal): Promise<string | undefined>;
}

// These three are fractions of the space for steps, which is the budget without the instructions, tools and head.
/** At this fill, the summary for the next move is requested in the background. */
const SUMMARISE_AT_SHARE = 0.85;
/** What a move keeps in context. It is small because a move misses the cache, so all that stays is paid for again. */
const KEEP_SHARE = 0.08;
/** A move keeps up to this much if that lets it keep the whole of the latest turn. */
const KEEP_SHARE_FOR_WHOLE_TURN = 0.2;

const MIN_CONVERSATION_TOKENS = 1000;
const SUMMARY_TIMEOUT_MS = 30_000;

export class Pager {
  #budget = Infinity;
  /** The summary that is being written in the background, for the steps before `cut`. */
  #summaryJob?: { cut: number; done: Promise<void>; stop: AbortController };

  constructor(readonly parts: PagerParts) {}

  get #state() {
    return this.parts.context.run.state;
  }

  /** In the provider's tokens. Setting a budget too small for the instructions, the tools and one step throws. */
  get budget(): number {
    return this.#budget;
  }

  set budget(tokens: number) {
    this.#requireRoom(tokens);
    this.#budget = tokens;
  }

  /** The size of the next request, in the provider's tokens. */
  get size(): number {
    return Math.round((this.parts.fixedTokens + this.parts.context.tokens) * this.#state.scale);
  }

  /** The estimated tokens that the budget leaves for the conversation. */
  get conversationTokens(): number {
    return this.budget / this.#state.scale - this.parts.fixedTokens;
  }

  get #stepTokens(): number {
    return this.conversationTokens - this.parts.context.headTokens;
  }

  get #summaryTokens(): number {
    return Math.floor(Math.min(1500, Math.max(80, this.conversationTokens / 40)));
  }

  get minBudget(): number {
    return Math.ceil((this.parts.fixedTokens + MIN_CONVERSATION_TOKENS) * this.#state.scale);
  }

  #requireRoom(budget: number): void {
    if (budget >= this.minBudget) return;
    const given = plural(budget, 'token');
    const needed = plural(this.minBudget, 'token');
    throw new Error(`A context of ${given} is too small: the instructions, the tools and one step need ${needed}.`);
  }

  /**
   * Scales the estimates to the provider's count of the request just sent. Never below 1, because a server that
   * truncates a request reports a low count.
   */
  calibrate(counted: number): void {
    const scale = Math.min(4, Math.max(1, counted / (this.parts.fixedTokens + this.parts.context.tokens)));
    const hasChanged = Math.abs(scale - this.#state.scale) > 0.02;
    this.#state.scale = scale;
    if (hasChanged) this.parts.context.run.save();
  }

  /** Returns `text` if it fits in `tokens`. Otherwise stores all of it on a page, and returns its start and end. */
  cap(text: string, tokens: number, title: string): string {
    if (estimateTokens(text) <= tokens) return text;
    const { id, parts } = this.parts.pages.add(title, [{ text, indexed: true }]);
    const ending = text.slice(-Math.ceil(tokens));
    const end = ending.slice(-charactersFor(ending, tokens / 4)).toWellFormed();
    const gap = `[gro] Cut to fit. All ${plural(text.length, 'character')} are on page ${id}, in ${plural(parts, 'part')}.`;
    const start = clipTokens(text, tokens * 0.7);
    // Where the cut takes a `<private>` block's tag, the rest of the block must stay marked.
    const spans = privateSpans(text);
    const tagAt = (at: number, tag: string) => (spans.some(([from, to]) => from < at && at < to) ? tag : '');
    return `${start}${tagAt(start.length - 1, '</private>')}\n${gap}\n…${tagAt(text.length - end.length, '<private>')}${end}`;
  }

  /** Before each request: moves steps to pages while over budget, and starts the next summary when close to it. */
  async fit(signal: AbortSignal): Promise<Move[]> {
    const { context, policy } = this.parts;
    const moves: Move[] = [];
    if (!policy.digest) return moves;
    this.#requireRoom(this.budget);
    while (this.size > this.budget && context.live.length > 0) {
      moves.push(await this.move(this.#state.prepared?.cut ?? this.#summaryJob?.cut ?? this.#chooseCut(), signal));
    }
    if (
      !this.#state.prepared &&
      !this.#summaryJob &&
      context.tokens - context.headTokens > this.#stepTokens * SUMMARISE_AT_SHARE
    ) {
      const cut = this.#chooseCut();
      if (cut <= context.lastSeq) this.#startSummary(cut);
    }
    return moves;
  }

  /** Moves the steps before `cut` to a page. */
  async move(cut: number, signal: AbortSignal): Promise<Move> {
    const { context, pages, policy } = this.parts;
    if (!policy.digest) throw new Error('The simple memory policy does not page. Resume with --gro-memory virtual.');
    const state = this.#state;
    const before = this.size;
    const { moved, kept } = this.#split(cut);
    const written = await this.#awaitSummary(cut, signal);
    const summary = clipTokens(written ?? policy.digest(moved, this.#summaryTokens), this.#summaryTokens);
    const important = Math.min(this.budget / state.scale / 4, this.conversationTokens / 3);
    const limits = {
      task: this.conversationTokens / 4,
      important,
      summaries: Math.max(this.conversationTokens / 10, this.#summaryTokens * 1.5),
    };
    const firstPrompt = moved.find((step) => step.kind === 'prompt');
    const title = `Steps ${state.firstLive} to ${cut - 1}: ${firstPrompt ? stepText(firstPrompt).slice(0, 200) : summary}`;

    // The state in memory changes only once the page is stored: on a full disk, the steps must stay where they are.
    const { page, next } = context.run.db.write(() => {
      const { id: page } = pages.add(title, splitSections(moved));
      const next: RunState = {
        ...state,
        head: nextHead(state.head, { moved, kept, page, summary }, limits),
        firstLive: cut,
        settled: context.lastSeq,
        // A thinking signature covers everything before it, so the move invalidates those of the steps that stay.
        unsigned: context.lastSeq,
        released: [],
        dropped: [...state.dropped, ...state.released].filter((seq) => seq >= cut),
        prepared: undefined,
      };
      context.run.save(next);
      return { page, next };
    });
    Object.assign(state, next);
    context.rebuild();
    return { page, steps: moved.length, before, after: this.size };
  }

  /** Gives up on a summary that is being written. Settles once its call is in the ledger. */
  cancel(): Promise<void> | undefined {
    const job = this.#summaryJob;
    this.#summaryJob = undefined;
    job?.stop.abort();
    return job?.done;
  }

  #split(cut: number): { moved: RunStep[]; kept: RunStep[] } {
    const steps = this.parts.context.live.map(({ step }) => step);
    const count = cut - this.#state.firstLive;
    return { moved: steps.slice(0, count), kept: steps.slice(count) };
  }

  /**
   * The first step to keep: a prompt if one is near the end, and otherwise a reply. Never a tool result, since
   * providers reject one without its call.
   */
  #chooseCut(): number {
    const { live, lastSeq } = this.parts.context;
    let tail = 0;
    let reply: number | undefined;
    let prompt: number | undefined;
    for (const { step, tokens } of live.slice(1).reverse()) {
      tail += tokens;
      const share = tail / this.#stepTokens;
      const isFirst = (reply ?? prompt) === undefined;
      if (step.kind === 'reply' && (isFirst || share <= KEEP_SHARE)) reply = step.seq;
      if (step.kind === 'prompt' && (isFirst || share <= (prompt ? KEEP_SHARE : KEEP_SHARE_FOR_WHOLE_TURN)))
        prompt = step.seq;
    }
    return prompt ?? reply ?? lastSeq + 1;
  }

  #startSummary(cut: number): void {
    if (!this.parts.policy.summarises) return;
    this.cancel();
    const stop = new AbortController();
    const done = this.parts.summarise(this.#split(cut).moved, this.#summaryTokens, stop.signal).then((summary) => {
      if (!summary || stop.signal.aborted) return;
      this.#state.prepared = { cut, summary };
      const { run } = this.parts.context;
      run.db.writeSoon(run.save);
    });
    // If the summary cannot be saved it is still usable from memory, and the next step's write reports the failure.
    this.#summaryJob = { cut, stop, done: done.catch(() => {}) };
  }

  async #awaitSummary(cut: number, signal: AbortSignal): Promise<string | undefined> {
    const ready = () => (this.#state.prepared?.cut === cut ? this.#state.prepared.summary : undefined);
    if (!ready() && this.#summaryJob?.cut !== cut) this.#startSummary(cut);
    const cancel = () => this.cancel();
    const timer = setTimeout(cancel, SUMMARY_TIMEOUT_MS);
    signal.addEventListener('abort', cancel);
    if (!ready() && !signal.aborted) await this.#summaryJob?.done;
    signal.removeEventListener('abort', cancel);
    clearTimeout(timer);
    cancel();
    signal.throwIfAborted();
    return ready();
  }
}
