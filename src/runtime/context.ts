// The steps that are in the model's context, rendered as the messages of a request. Between two moves to a page,
// messages are only appended, so that the provider's prompt cache keeps matching.

import type { LanguageModelV3Message, LanguageModelV3Prompt } from '@ai-sdk/provider';
import { estimateTokens } from '../base/text';
import type { ReplyPart } from '../models/read-reply';
import { withoutEphemeral } from './markers';
import type { CopySource } from './paging/copy-source';
import { renderHead } from './paging/head';
import type { Run, RunState } from './run-store';
import { type RunStep, type RunStepBody, type ToolCall, toolCallsIn } from './steps';

type PromptMessage = Exclude<LanguageModelV3Message, { role: 'system' }>;

export interface LiveStep {
  step: RunStep;
  tokens: number;
}

const CACHE_BREAKPOINT = { anthropic: { cacheControl: { type: 'ephemeral' } } };

const fromUser = (text: string): PromptMessage => ({ role: 'user', content: [{ type: 'text', text }] });

function sendableParts(parts: readonly ReplyPart[], seq: number, state: RunState): ReplyPart[] {
  const signed = seq > state.unsigned;
  return parts.flatMap((stored): ReplyPart[] => {
    const part = signed ? stored : { ...stored, providerOptions: undefined };
    if (part.type !== 'text') return signed || part.type === 'tool-call' ? [part] : [];
    const text = seq > state.settled ? part.text : withoutEphemeral(part.text);
    return text.trim() ? [{ ...part, text }] : [];
  });
}

function toMessage(step: RunStep, state: RunState): PromptMessage | undefined {
  if (step.kind === 'reply') {
    const content = sendableParts(step.parts, step.seq, state);
    return content.some(({ type }) => type !== 'reasoning') ? { role: 'assistant', content } : undefined;
  }
  const text = state.dropped.includes(step.seq) ? '[gro] The page that was shown here has been released.' : step.text;
  if (step.kind !== 'result') return fromUser(text);
  const output = { type: step.failed ? 'error-text' : 'text', value: text } as const;
  return { role: 'tool', content: [{ type: 'tool-result', toolCallId: step.callId, toolName: step.tool, output }] };
}

const estimateMessageTokens = (message: PromptMessage | undefined): number =>
  message ? estimateTokens(JSON.stringify(message)) : 0;

export class LiveContext {
  live: LiveStep[] = [];
  /** The ids of the tool calls in the live steps. */
  readonly callIds = new Set<string>();
  /** The estimated tokens of the head, the opening message that stands in for paged steps. */
  headTokens = 0;
  /** The estimated tokens of the head and the live steps together. */
  tokens = 0;
  #messages: PromptMessage[] = [];

  constructor(readonly run: Run) {
    this.rebuild(run.liveSteps());
  }

  add(body: RunStepBody): RunStep {
    const step = this.run.append(body);
    this.#include(step);
    return step;
  }

  note(text: string | undefined, copied?: CopySource): void {
    if (text) this.add({ kind: 'note', text, copied });
  }

  /** Renders everything again, after the run's state has changed. */
  rebuild(steps = this.live.map(({ step }) => step)): void {
    const head = renderHead(this.run.state.head);
    this.live = [];
    this.callIds.clear();
    this.#messages = head ? [fromUser(head)] : [];
    this.tokens = this.headTokens = estimateMessageTokens(this.#messages[0]);
    for (const step of steps) if (step.seq >= this.run.state.firstLive) this.#include(step);
  }

  get lastSeq(): number {
    return this.run.state.firstLive + this.live.length - 1;
  }

  /** Leaves out, from now on, the thinking of every step so far. */
  stripThinking(): void {
    this.run.state.unsigned = this.lastSeq;
    this.rebuild();
    this.run.save();
  }

  /** The calls of the last reply that have no result. */
  openCalls(): ToolCall[] {
    const answered = new Set<string>();
    for (let at = this.live.length - 1; at >= 0; at--) {
      const step = this.live[at]?.step;
      if (step?.kind === 'result') answered.add(step.callId);
      if (step?.kind === 'reply') return toolCallsIn(step.parts).filter(({ toolCallId }) => !answered.has(toolCallId));
    }
    return [];
  }

  prompt(system: string, caching: boolean): LanguageModelV3Prompt {
    const prompt: LanguageModelV3Prompt = [{ role: 'system', content: system }, ...this.#messages];
    // Anthropic looks for a cached prefix only a few blocks before each breakpoint, so one is kept where the last
    // request ended.
    const lastEnd = prompt.findLastIndex(({ role }) => role === 'assistant') - 1;
    for (const at of caching ? [0, lastEnd, prompt.length - 1] : []) {
      const message = prompt[at];
      if (message) prompt[at] = { ...message, providerOptions: CACHE_BREAKPOINT };
    }
    return prompt;
  }

  #include(step: RunStep): void {
    const message = toMessage(step, this.run.state);
    const tokens = estimateMessageTokens(message);
    this.live.push({ step, tokens });
    this.tokens += tokens;
    if (step.kind === 'reply') for (const { toolCallId } of toolCallsIn(step.parts)) this.callIds.add(toolCallId);
    if (!message) return;
    // Gemini wants the results of parallel calls together, and many local models want the roles to alternate.
    const before = this.#messages.at(-1)?.role === message.role ? this.#messages.pop() : undefined;
    this.#messages.push(
      before ? ({ ...message, content: [...before.content, ...message.content] } as PromptMessage) : message,
    );
  }
}
