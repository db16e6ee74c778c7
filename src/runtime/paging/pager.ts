// Keeps the context within its budget, by moving the oldest steps to a page in one large move.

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
  /** Resolves to undefined if no summary can be had. */
  summarise(steps: readonly RunStep[], tokens: number, signal: AbortSignal): Promise<string | undefined>;
}

// Shares of the space that the head leaves for steps. A move keeps little, since all that it keeps is paid for again.
const PREPARE_AT = 0.85;
const KEEP = 0.08;
const KEEP_FOR_WHOLE_TURN = 0.2;

const LEAST_ROOM = 1000;
const SUMMARY_WAIT_MS = 30_000;

export class Pager {
  #budget = Infinity;
  #job?: { cut: number; done: Promise<void>; stop: AbortController };

  constructor(readonly parts: PagerParts) {}

  get #state() {
    return this.parts.context.run.state;
  }

  /** In the provider's tokens. One that leaves no room to work is refused. */
  get budget(): number {
    return this.#budget;
  }

  set budget(tokens: number) {
    this.#demandRoom(tokens);
    this.#budget = tokens;
  }

  /** The size of the next request, in the provider's tokens. */
  get size(): number {
    return Math.round((this.parts.fixedTokens + this.parts.context.tokens) * this.#state.scale);
  }

  /** The estimated tokens that the budget leaves for the conversation. */
  get room(): number {
    return this.budget / this.#state.scale - this.parts.fixedTokens;
  }

  get #free(): number {
    return this.room - this.parts.context.headTokens;
  }

  get #summaryTokens(): number {
    return Math.floor(Math.min(1500, Math.max(80, this.room / 40)));
  }

  get leastBudget(): number {
    return Math.ceil((this.parts.fixedTokens + LEAST_ROOM) * this.#state.scale);
  }

  #demandRoom(budget: number): void {
    if (budget >= this.leastBudget) return;
    const [given, needed] = [budget, this.leastBudget].map((tokens) => plural(tokens, 'token'));
    throw new Error(`A context of ${given} is too small: the instructions, the tools and one step need ${needed}.`);
  }

  /** Learns from the provider's count of the request just sent. A lower count is not trusted: some servers truncate. */
  calibrate(counted: number): void {
    const scale = Math.min(4, Math.max(1, counted / (this.parts.fixedTokens + this.parts.context.tokens)));
    const isNews = Math.abs(scale - this.#state.scale) > 0.02;
    this.#state.scale = scale;
    if (isNews) this.parts.context.run.save();
  }

  /** A text that may enter the context: if it is too long, its two ends, with all of it on a page. */
  cap(text: string, tokens: number, title: string): string {
    if (estimateTokens(text) <= tokens) return text;
    const { id, parts } = this.parts.pages.add(title, [{ text, indexed: true }]);
    const ending = text.slice(-Math.ceil(tokens));
    const end = ending.slice(-charactersFor(ending, tokens / 4)).toWellFormed();
    const gap = `[gro] Cut to fit. All ${plural(text.length, 'character')} are on page ${id}, in ${plural(parts, 'part')}.`;
    return `${clipTokens(text, tokens * 0.7)}\n${gap}\n…${end}`;
  }

  /** Called before every request. */
  async fit(signal: AbortSignal): Promise<Move[]> {
    const { context, policy } = this.parts;
    const moves: Move[] = [];
    if (!policy.digest) return moves;
    this.#demandRoom(this.budget);
    while (this.size > this.budget && context.live.length > 0) {
      moves.push(await this.move(this.#state.prepared?.cut ?? this.#job?.cut ?? this.#chooseCut(), signal));
    }
    if (!this.#state.prepared && !this.#job && context.tokens - context.headTokens > this.#free * PREPARE_AT) {
      const cut = this.#chooseCut();
      if (cut <= context.lastSeq) this.#prepare(cut);
    }
    return moves;
  }

  /** Moves the steps before `cut` to a page. */
  async move(cut: number, signal: AbortSignal): Promise<Move> {
    const { context, pages, policy } = this.parts;
    if (!policy.digest) throw new Error('The simple memory policy does not page. Resume with --gro-memory virtual.');
    const state = this.#state;
    const before = this.size;
    const [moved, kept] = this.#split(cut);
    const written = await this.#awaitSummary(cut, signal);
    const summary = clipTokens(written ?? policy.digest(moved, this.#summaryTokens), this.#summaryTokens);
    const important = Math.min(this.budget / state.scale / 4, this.room / 3);
    const limits = { task: this.room / 4, important, summaries: Math.max(this.room / 10, this.#summaryTokens * 1.5) };
    const opening = moved.find((step) => step.kind === 'prompt');
    const title = `Steps ${state.firstLive} to ${cut - 1}: ${opening ? stepText(opening).slice(0, 200) : summary}`;

    // The state in memory changes only once the page is stored: on a full disk, the steps must stay where they are.
    const { page, next } = context.run.db.write(() => {
      const { id: page } = pages.add(title, splitSections(moved));
      const next: RunState = {
        ...state,
        head: nextHead(state.head, { moved, kept, page, summary }, limits),
        firstLive: cut,
        settled: context.lastSeq,
        // A signature covers all that came before it, so the thinking that stays is void.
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
    const job = this.#job;
    this.#job = undefined;
    job?.stop.abort();
    return job?.done;
  }

  #split(cut: number): [RunStep[], RunStep[]] {
    const steps = this.parts.context.live.map(({ step }) => step);
    const count = cut - this.#state.firstLive;
    return [steps.slice(0, count), steps.slice(count)];
  }

  /** Before a prompt if one is near the end, else before a reply: never between a call and its result. */
  #chooseCut(): number {
    const { live, lastSeq } = this.parts.context;
    let tail = 0;
    let reply: number | undefined;
    let prompt: number | undefined;
    for (const { step, tokens } of live.slice(1).reverse()) {
      tail += tokens;
      const share = tail / this.#free;
      const isFirst = (reply ?? prompt) === undefined;
      if (step.kind === 'reply' && (isFirst || share <= KEEP)) reply = step.seq;
      if (step.kind === 'prompt' && (isFirst || share <= (prompt ? KEEP : KEEP_FOR_WHOLE_TURN))) prompt = step.seq;
    }
    return prompt ?? reply ?? lastSeq + 1;
  }

  #prepare(cut: number): void {
    if (!this.parts.policy.summarises) return;
    this.cancel();
    const stop = new AbortController();
    const done = this.parts.summarise(this.#split(cut)[0], this.#summaryTokens, stop.signal).then((summary) => {
      if (!summary || stop.signal.aborted) return;
      this.#state.prepared = { cut, summary };
      const { run } = this.parts.context;
      run.db.writeSoon(run.save);
    });
    // A summary that cannot be stored is still in the state, and the next step reports the store's failure.
    this.#job = { cut, stop, done: done.catch(() => {}) };
  }

  async #awaitSummary(cut: number, signal: AbortSignal): Promise<string | undefined> {
    const ready = () => (this.#state.prepared?.cut === cut ? this.#state.prepared.summary : undefined);
    if (!ready() && this.#job?.cut !== cut) this.#prepare(cut);
    const cancel = () => this.cancel();
    const timer = setTimeout(cancel, SUMMARY_WAIT_MS);
    signal.addEventListener('abort', cancel);
    if (!ready() && !signal.aborted) await this.#job?.done;
    signal.removeEventListener('abort', cancel);
    clearTimeout(timer);
    cancel();
    signal.throwIfAborted();
    return ready();
  }
}
