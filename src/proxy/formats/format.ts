// What the proxy needs to know of an API.
import { asArray, asNumber, asObject, asString, type JsonObject } from '../../base/json';
import type { Vendor } from '../../hosts/proxy/addresses';
import type { Usage } from '../../models/usage';
import { insertAt, isArrayAt, isEmptyAt, isStringAt, type JsonEdit, type JsonSpan, scanFields } from '../json-spans';

export const HOUR_MS = 60 * 60_000;

export interface WireToolCall {
  id: string;
  name: string;
  input: unknown;
}

export interface ToolResult {
  id: string;
  text: string;
  failed?: boolean;
}

/** One element of a conversation. Tool results count as the user's. */
export interface Item {
  role: 'user' | 'assistant' | 'system';
  texts: string[];
  calls?: WireToolCall[];
  results?: ToolResult[];
  /** What the provider attached to its reasoning. */
  signature?: string;
}

export interface WireReply {
  /** The id by which a later request can continue from this reply. */
  id?: string;
  model?: string;
  items: Item[];
  usage?: Usage;
  /** Calls that the provider made along the way, and left out of `usage`. */
  extraUsage?: Usage[];
  /** For how many milliseconds the provider promises to keep its cache, if it says. */
  lifetime?: number;
  /** How much of the prompt the provider should now have in its cache. */
  cached: number;
  /** `answer` when the model has ended its turn, `more` when it awaits another request; unset if it was cut short. */
  end?: 'answer' | 'more';
}

export interface WireFormat {
  vendor: Vendor;
  /** The field that holds the conversation, and the one that holds the system prompt. */
  list: string;
  system?: string;
  /** The field that asks the provider to store the conversation. In an API without one, any request may be stored. */
  thread?: string;
  readItem(value: unknown): Item;
  /** Takes the events of a stream, or a whole reply as the only event. */
  readReply(events: JsonObject[]): WireReply;
  /** Adds text after the user's item at `anchor`. The model must see the same whichever way the client spells it. */
  append(body: Buffer, anchor: JsonSpan, text: string): JsonEdit[];
}

export const toRole = (role: unknown): Item['role'] =>
  role === 'assistant' ? role : role === 'system' || role === 'developer' ? 'system' : 'user';

export const contentTexts = (content: unknown): string[] =>
  (typeof content === 'string' ? [content] : asArray(content).map((part) => asObject(part).text)).flatMap(
    (text) => asString(text) ?? [],
  );

/** `String` would throw on an object that has a field named `toString`. */
export const primitiveText = (value: unknown): string => (value instanceof Object ? '' : String(value));

export const count = (value: unknown): number => (Number.isSafeInteger(value) ? Math.max(0, value as number) : 0);

/** Adds a text block to a message's content, which is a string or a list of blocks. */
export function appendBlock(body: Buffer, message: JsonSpan, text: string): JsonEdit[] {
  const content = scanFields(body, message.start).get('content');
  if (!content) return [];
  const block = JSON.stringify({ type: 'text', text });
  if (isArrayAt(body, content)) return [insertAt(content.end - 1, isEmptyAt(body, content) ? block : `,${block}`)];
  if (!isStringAt(body, content)) return [];
  return [insertAt(content.start, '[{"type":"text","text":'), insertAt(content.end, `},${block}]`)];
}

/** OpenAI counts cached tokens within the input, and caches every prompt from 1,024 tokens. */
export function openaiUsage(prompt: unknown, details: unknown, output: unknown): Pick<WireReply, 'usage' | 'cached'> {
  if (typeof prompt !== 'number') return { cached: 0 };
  const cacheRead = asNumber(asObject(details).cached_tokens);
  const cacheWrite = count(asObject(details).cache_write_tokens);
  return {
    usage: {
      input: count(count(prompt) - count(cacheRead) - cacheWrite),
      cacheRead: count(cacheRead),
      cacheWrite,
      output: count(output),
    },
    cached: cacheRead !== undefined && prompt >= 1024 ? prompt : 0,
  };
}
