// A session is a list of steps that only grows. Each is stored before it is acted on, and never changed.

import type { LanguageModelV3ToolCallPart } from '@ai-sdk/provider';
import { replyText } from '../models/call-model';
import type { ReplyPart } from '../models/read-reply';
import type { CopySource } from './paging/copy-source';

/** An image in the run's store. */
export interface ImageRef {
  id: string;
  mediaType: string;
  bytes: number;
}

export interface StepImages {
  images?: ImageRef[];
  /** The result had more images than it shows. */
  moreImages?: true;
}

export type RunStepBody =
  | { kind: 'prompt'; text: string; origin: 'human' | 'wake' | 'peer' }
  /** What gro itself tells the model: a briefing, recalled passages, the answer to a marker. */
  | { kind: 'note'; text: string; copied?: CopySource }
  /** `cut` marks one that was interrupted, declined or stopped at a limit. */
  | { kind: 'reply'; parts: ReplyPart[]; cut?: true }
  | ({
      kind: 'result';
      callId: string;
      tool: string;
      text: string;
      failed?: boolean;
      copied?: CopySource;
    } & StepImages);

/** `seq` counts from 1 within a session. */
export type RunStep = RunStepBody & { seq: number };

export type ToolCall = LanguageModelV3ToolCallPart;

export const toolCallsIn = (parts: readonly ReplyPart[]): ToolCall[] =>
  parts.filter((part) => part.type === 'tool-call');

export const stepText = (step: RunStepBody): string => (step.kind === 'reply' ? replyText(step.parts) : step.text);

export const copySource = (step: RunStepBody): CopySource | undefined => ('copied' in step ? step.copied : undefined);

/** False for gro's own notes and for copies of pages, which are neither summarised nor indexed. */
export const isOriginal = (step: RunStepBody): boolean => step.kind !== 'note' && !copySource(step);

const SPEAKERS = { human: 'user', peer: 'peer', wake: 'gro' } as const;

/** A step as a page shows it: text and actions, word for word, without thinking. */
export function transcribe(step: RunStepBody, text = stepText(step)): string {
  if (step.kind === 'result') return `[${step.tool} ${step.failed ? 'failed' : 'result'}] ${text}\n`;
  if (step.kind !== 'reply') return `[${step.kind === 'prompt' ? SPEAKERS[step.origin] : 'gro'}] ${text}\n`;
  const calls = toolCallsIn(step.parts).map(({ toolName, input }) => `[call ${toolName}] ${JSON.stringify(input)}\n`);
  return (text && `[assistant] ${text}\n`) + calls.join('');
}

/** Wraps untrusted text in a tag, and escapes any closing tag inside it. */
export const quote = (tag: string, attributes: string, text: string): string =>
  `<${`${tag} ${attributes}`.trim()}>\n${text.replace(new RegExp(`</(?=${tag})`, 'gi'), '<\\/')}\n</${tag}>`;
