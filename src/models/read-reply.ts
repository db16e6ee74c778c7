import type {
  LanguageModelV3FinishReason,
  LanguageModelV3ReasoningPart,
  LanguageModelV3StreamPart,
  LanguageModelV3TextPart,
  LanguageModelV3ToolCallPart,
  LanguageModelV3Usage,
  SharedV3ProviderMetadata,
} from '@ai-sdk/provider';
import { tryParse } from '../base/json';
import type { Usage } from './usage';

type Prose = LanguageModelV3TextPart | LanguageModelV3ReasoningPart;

/** `providerOptions` holds what only its own provider can read, such as a signature. */
export type ReplyPart = Prose | LanguageModelV3ToolCallPart;

/** A reply as far as it has arrived. A tool call whose arguments are not JSON has their text as its input. */
export interface PartialReply {
  parts: ReplyPart[];
  finish?: LanguageModelV3FinishReason['unified'];
  usage?: Usage;
}

export type DeltaListener = (kind: 'text' | 'reasoning', delta: string) => void;

function readUsage({ inputTokens, outputTokens }: LanguageModelV3Usage): Usage | undefined {
  const { total, cacheRead = 0, cacheWrite = 0 } = inputTokens;
  if (!total) return undefined;
  return { input: Math.max(0, total - cacheRead - cacheWrite), cacheRead, cacheWrite, output: outputTokens.total ?? 0 };
}

function annotate(part: ReplyPart, metadata: SharedV3ProviderMetadata | undefined): void {
  for (const [provider, fields] of Object.entries(metadata ?? {})) {
    part.providerOptions = { ...part.providerOptions, [provider]: { ...part.providerOptions?.[provider], ...fields } };
  }
}

/** Fills `draft`, so that the caller keeps what arrived before a failure. */
export async function readReply(
  stream: AsyncIterable<LanguageModelV3StreamPart>,
  draft: PartialReply,
  onDelta?: DeltaListener,
): Promise<void> {
  const open = new Map<string, Prose>();
  let hasEnded = false;
  for await (const event of stream) {
    if (event.type === 'error') throw event.error;
    if (event.type === 'finish') {
      draft.finish = event.finishReason.unified;
      draft.usage = readUsage(event.usage);
      if (draft.finish === 'error') throw new Error(`the reply ended with ${event.finishReason.raw ?? 'an error'}`);
      // Adapters also report a finish for a stream that merely stopped, but give no reason for it.
      hasEnded = event.finishReason.raw !== undefined || draft.finish !== 'other';
    } else if (event.type === 'tool-call') {
      const { toolCallId, toolName } = event;
      const part: ReplyPart = {
        type: 'tool-call',
        toolCallId,
        toolName,
        input: tryParse(event.input || '{}') ?? event.input,
      };
      annotate(part, event.providerMetadata);
      draft.parts.push(part);
    } else if ('id' in event && /^(text|reasoning)-/.test(event.type)) {
      const type = event.type.startsWith('text') ? 'text' : 'reasoning';
      const key = `${type} ${event.id}`;
      const begun = event.type.endsWith('-start') ? undefined : open.get(key);
      const part = begun ?? ({ type, text: '' } as Prose);
      if (!begun) {
        open.set(key, part);
        draft.parts.push(part);
      }
      if ('providerMetadata' in event) annotate(part, event.providerMetadata);
      if (!('delta' in event) || !event.delta) continue;
      part.text += event.delta;
      onDelta?.(type, event.delta);
    }
  }
  if (!hasEnded) throw new Error('the stream ended before the reply did');
}
