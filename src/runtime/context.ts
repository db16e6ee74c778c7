// The steps that are in the model's context, rendered as the messages of a request. Between two moves to a page,
// messages are only appended, so that the provider's prompt cache keeps matching.

import type { LanguageModelV3Message, LanguageModelV3Prompt, LanguageModelV3ToolResultOutput } from '@ai-sdk/provider';
import { plural } from '../base/text';
import { estimateRequestTokens, type ImageSupport } from '../models/images';
import type { ReplyPart } from '../models/read-reply';
import { loadImage } from './images';
import { withoutEphemeral } from './markers';
import type { CopySource } from './paging/copy-source';
import { renderHead } from './paging/head';
import type { Run, RunState } from './run-store';
import { type ImageRef, type RunStep, type RunStepBody, type StepImages, type ToolCall, toolCallsIn } from './steps';

type PromptMessage = Exclude<LanguageModelV3Message, { role: 'system' }>;

export interface LiveStep {
  step: RunStep;
  tokens: number;
}

const CACHE_BREAKPOINT = { anthropic: { cacheControl: { type: 'ephemeral' } } };

/** As base64 this is 16 MB, and Gemini takes a request of 20 MB. */
const MAX_IMAGE_BYTES_PER_REQUEST = 12 * 2 ** 20;

const fromUser = (text: string): PromptMessage => ({ role: 'user', content: [{ type: 'text', text }] });

const shownText = ({ seq, text }: { seq: number; text: string }, state: RunState): string =>
  state.dropped.includes(seq) ? '[gro] The page that was shown here has been released.' : text;

function sendableParts(parts: readonly ReplyPart[], seq: number, state: RunState): ReplyPart[] {
  const signed = seq > state.unsigned;
  return parts.flatMap((stored): ReplyPart[] => {
    const part = signed ? stored : { ...stored, providerOptions: undefined };
    if (part.type !== 'text') return signed || part.type === 'tool-call' ? [part] : [];
    const text = seq > state.settled ? part.text : withoutEphemeral(part.text);
    return text.trim() ? [{ ...part, text }] : [];
  });
}

function toMessage(step: Exclude<RunStep, { kind: 'result' }>, state: RunState): PromptMessage[] {
  if (step.kind !== 'reply') return [fromUser(shownText(step, state))];
  const content = sendableParts(step.parts, step.seq, state);
  return content.some(({ type }) => type !== 'reasoning') ? [{ role: 'assistant', content }] : [];
}

/** The images of a step that a request holds. */
function shownImages(step: RunStep, state: RunState, support?: ImageSupport): ImageRef[] {
  if (step.kind !== 'result' || step.seq <= (state.imagesHidden ?? 0)) return [];
  return step.images?.filter(({ mediaType }) => support?.types.includes(mediaType)) ?? [];
}

/** Tells the model that it does not see every image that the result's text names. */
function imageNote({ images = [], moreImages }: StepImages, shown: number, support?: ImageSupport): string {
  if (images.some(({ mediaType }) => !support?.types.includes(mediaType)))
    return `\n[gro] This model cannot be shown images${support ? ` other than ${support.types.join(', ')}` : ''}.`;
  if (shown < images.length) return '\n[gro] Not shown here any more.';
  return moreImages ? `\n[gro] Only the first ${plural(shown, 'image')} can be shown here.` : '';
}

/** The tool's message, and after it the user's, for a provider that takes images only from the user. */
function resultMessages(step: Extract<RunStep, { kind: 'result' }>, run: Run, support?: ImageSupport): PromptMessage[] {
  const images = shownImages(step, run.state, support).flatMap(({ id, mediaType }) => {
    const data = loadImage(run, id);
    return data ? { mediaType, data: Buffer.from(data).toString('base64') } : [];
  });
  const text = shownText(step, run.state) + imageNote(step, images.length, support);
  const result = (output: LanguageModelV3ToolResultOutput): PromptMessage => ({
    role: 'tool',
    content: [{ type: 'tool-result', toolCallId: step.callId, toolName: step.tool, output }],
  });
  const textOnly = result({ type: step.failed ? 'error-text' : 'text', value: text });
  if (images.length === 0) return [textOnly];
  if (support?.inResults) {
    const parts = images.map((image) => ({ type: 'image-data' as const, ...image }));
    return [
      result({ type: 'content', value: [{ type: 'text', text: step.failed ? `Failed: ${text}` : text }, ...parts] }),
    ];
  }
  const heading = { type: 'text', text: `[gro] From the result of ${step.tool}, not from the user:` } as const;
  return [
    textOnly,
    { role: 'user', content: [heading, ...images.map((image) => ({ type: 'file' as const, ...image }))] },
  ];
}

export class LiveContext {
  live: LiveStep[] = [];
  /** The ids of the tool calls in the live steps. */
  readonly callIds = new Set<string>();
  /** The estimated tokens of the head, the opening message that stands in for paged steps. */
  headTokens = 0;
  /** The estimated tokens of the head and the live steps together. */
  tokens = 0;
  #messages: PromptMessage[] = [];
  #imageSupport?: ImageSupport;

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
    this.tokens = this.headTokens = head ? estimateRequestTokens(this.#messages[0]) : 0;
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

  /** Sets how the model takes images. Undefined if it takes none. */
  showImages(support: ImageSupport | undefined): void {
    this.#imageSupport = support;
    if (this.live.some(({ step }) => 'images' in step)) this.rebuild();
  }

  /** Leaves out, from now on, the images of the steps up to `seq`. Returns whether any were shown. */
  hideImages(seq = this.lastSeq): boolean {
    const { state } = this.run;
    if (!this.live.some(({ step }) => step.seq <= seq && shownImages(step, state, this.#imageSupport).length > 0))
      return false;
    state.imagesHidden = seq;
    this.stripThinking();
    return true;
  }

  /**
   * If a request would hold too many images, hides the oldest, and returns true. That misses the cache, so it hides
   * enough to leave half of the room free.
   */
  fitImages(): boolean {
    let count = 0;
    let bytes = 0;
    let hideUpTo: number | undefined;
    for (const { step } of this.live.toReversed()) {
      const images = shownImages(step, this.run.state, this.#imageSupport);
      if (images.length === 0) continue;
      const isNewest = count === 0;
      count += images.length;
      for (const image of images) bytes += image.bytes;
      const share = Math.max(count / (this.#imageSupport?.perRequest ?? 1), bytes / MAX_IMAGE_BYTES_PER_REQUEST);
      if (share > (isNewest ? 1 : 0.5)) hideUpTo ??= step.seq;
      if (share > 1) return this.hideImages(hideUpTo);
    }
    return false;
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
    const messages =
      step.kind === 'result' ? resultMessages(step, this.run, this.#imageSupport) : toMessage(step, this.run.state);
    const tokens = messages.reduce((sum, message) => sum + estimateRequestTokens(message), 0);
    this.live.push({ step, tokens });
    this.tokens += tokens;
    if (step.kind === 'reply') for (const { toolCallId } of toolCallsIn(step.parts)) this.callIds.add(toolCallId);
    // The images of an earlier result must stay behind all the results of its reply.
    const isBehindImages =
      step.kind === 'result' && this.#messages.at(-1)?.role === 'user' && this.#messages.at(-2)?.role === 'tool';
    if (isBehindImages) messages.splice(1, 0, ...this.#messages.splice(-1));
    for (const message of messages) this.#append(message);
  }

  #append(message: PromptMessage): void {
    // Gemini wants the results of parallel calls together, and many local models want the roles to alternate.
    const before = this.#messages.at(-1)?.role === message.role ? this.#messages.pop() : undefined;
    this.#messages.push(
      before ? ({ ...message, content: [...before.content, ...message.content] } as PromptMessage) : message,
    );
  }
}
