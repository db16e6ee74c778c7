// Anthropic's Messages API.
import { asArray, asObject, asString, type JsonObject, tryParse } from '../../base/json';
import type { Usage } from '../../models/usage';
import { appendBlock, contentTexts, count, HOUR_MS, type Item, primitiveText, toRole, type WireFormat } from './format';

const AWAITS_MORE = ['tool_use', 'pause_turn', 'compaction', 'server_timeout'];

function readItem(value: unknown): Item {
  const { role, content } = asObject(value);
  const blocks = asArray(content).map(asObject);
  const ofType = (type: string) => blocks.filter((block) => block.type === type);
  return {
    role: toRole(role),
    texts: contentTexts(content),
    calls: ofType('tool_use').map(({ id, name, input }) => ({
      id: primitiveText(id),
      name: primitiveText(name),
      input,
    })),
    results: ofType('tool_result').map((block) => ({
      id: primitiveText(block.tool_use_id),
      text: contentTexts(block.content).join('\n'),
      failed: block.is_error === true,
    })),
    signature: asString(ofType('thinking')[0]?.signature),
  };
}

/** Rebuilds the whole message from the events of its stream. */
function assemble(events: JsonObject[]): JsonObject {
  const message: Record<string, unknown> = {};
  const usage: Record<string, unknown> = {};
  const content: Record<string, unknown>[] = [];
  for (const event of events) {
    if (event.type === 'message') return event;
    const delta = asObject(event.delta);
    if (event.type === 'message_start') Object.assign(message, event.message);
    if (event.type === 'message_delta') Object.assign(message, delta);
    if (event.type === 'content_block_start') content.push({ ...asObject(event.content_block) });
    const block = content.at(-1);
    for (const field of ['text', 'signature', 'partial_json']) {
      if (block && typeof delta[field] === 'string') block[field] = primitiveText(block[field] ?? '') + delta[field];
    }
    for (const [name, value] of Object.entries(asObject(event.usage ?? asObject(event.message).usage))) {
      usage[name] = value ?? usage[name];
    }
  }
  for (const block of content) if (block.partial_json) block.input = tryParse(primitiveText(block.partial_json));
  return { ...message, content, usage };
}

const readUsage = (tokens: JsonObject): Usage => ({
  input: count(tokens.input_tokens),
  cacheWrite: count(tokens.cache_creation_input_tokens),
  cacheWriteHour: count(asObject(tokens.cache_creation).ephemeral_1h_input_tokens),
  cacheRead: count(tokens.cache_read_input_tokens),
  output: count(tokens.output_tokens),
});

export const messages: WireFormat = {
  vendor: 'anthropic',
  list: 'messages',
  system: 'system',
  thread: 'thread',
  readItem,
  readReply(events) {
    const message = assemble(events);
    const tokens = asObject(message.usage);
    const usage = readUsage(tokens);
    const compactions = asArray(tokens.iterations)
      .map(asObject)
      .filter(({ type }) => type === 'compaction');
    const reason = asString(message.stop_reason);
    return {
      id: asString(message.id),
      model: asString(message.model),
      items: [readItem(message)],
      usage: 'input_tokens' in tokens ? usage : undefined,
      extraUsage: compactions.map(readUsage),
      lifetime: usage.cacheWriteHour ? HOUR_MS : undefined,
      cached: usage.cacheRead + usage.cacheWrite,
      end: reason === undefined ? reason : AWAITS_MORE.includes(reason) ? 'more' : 'answer',
    };
  },
  append: appendBlock,
};
