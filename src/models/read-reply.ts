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

type TextPart = LanguageModelV3TextPart | LanguageModelV3ReasoningPart;

/** `providerOptions` holds what only its own provider can read, such as a signature. */
export type ReplyPart = TextPart | LanguageModelV3ToolCallPart;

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

function addMetadata(part: ReplyPart, metadata: SharedV3ProviderMetadata | undefined): void {
  for (const [provider, fields] of Object.entries(metadata ?? {})) {
    part.providerOptions = { ...part.providerOptions, [provider]: { ...part.providerOptions?.[provider], ...fields } };
  }
}

/** Fills `partial`, so that the caller keeps what arrived before a failure. */
export async function readReply(
  stream: AsyncIterable<LanguageModelV3StreamPart>,
  partial: PartialReply,
  onDelta?: DeltaListener,
): Promise<void> {
  const open = new Map<string, TextPart>();
  let hasEnded = false;
  for await (const event of stream) {
    if (event.type === 'error') throw event.error;
    if (event.type === 'finish') {
      partial.finish = event.finishReason.unified;
      partial.usage = readUsage(event.usage);
      if (partial.finish === 'error') throw new Error(`the reply ended with ${event.finishReason.raw ?? 'an error'}`);
      // Adapters also report a finish for a stream that merely stopped, but give no reason for it.
      hasEnded = event.finishReason.raw !== undefined || partial.finish !== 'other';
    } else if (event.type === 'tool-call') {
      const { toolCallId, toolName } = event;
      const part: ReplyPart = {
        type: 'tool-call',
        toolCallId,
        toolName,
        input: tryParse(event.input || '{}') ?? event.input,
      };
      addMetadata(part, event.providerMetadata);
      partial.parts.push(part);
    } else if ('id' in event && /^(text|reasoning)-/.test(event.type)) {
      const type = event.type.startsWith('text') ? 'text' : 'reasoning';
      const key = `${type} ${event.id}`;
      const started = event.type.endsWith('-start') ? undefined : open.get(key);
      const part = started ?? ({ type, text: '' } as TextPart);
      if (!started) {
        open.set(key, part);
        partial.parts.push(part);
      }
      if ('providerMetadata' in event) addMetadata(part, event.providerMetadata);
      if (!('delta' in event) || !event.delta) continue;
      part.text += event.delta;
      onDelta?.(type, event.delta);
    }
  }
  if (!hasEnded) throw new Error('the stream ended before the reply did');
}
