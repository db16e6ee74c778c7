// OpenAI's Responses API.
import { asArray, asObject, asString, tryParse } from '../../base/json';
import { insertAt, isStringAt } from '../json-spans';
import { contentTexts, type Item, openaiUsage, primitiveText, toRole, type WireFormat } from './format';

function readItem(value: unknown): Item {
  if (typeof value === 'string') return { role: 'user', texts: [value] };
  const item = asObject(value);
  const type = primitiveText(item.type);
  const id = primitiveText(item.call_id ?? item.id);
  if (item.role) return { role: toRole(item.role), texts: contentTexts(item.content) };
  if (type.endsWith('_output'))
    return { role: 'user', texts: [], results: [{ id, text: contentTexts(item.output).join('\n') }] };
  if (!item.call_id) return { role: 'assistant', texts: [] };
  const input = item.input ?? item.action ?? tryParse(primitiveText(item.arguments));
  return { role: 'assistant', texts: [], calls: [{ id, name: asString(item.name) ?? type, input }] };
}

export const responses: WireFormat = {
  vendor: 'openai',
  list: 'input',
  system: 'instructions',
  readItem,
  readReply(events) {
    const last = events.findLast(({ type }) => /^response\.(completed|incomplete|failed)$/.test(`${asString(type)}`));
    const whole = events.find(({ object, status }) => object === 'response' && /complete/.test(primitiveText(status)));
    const response = asObject(last?.response ?? whole);
    const streamed = events.filter(({ type }) => type === 'response.output_item.done').map(({ item }) => item);
    const items = (streamed.length > 0 ? streamed : asArray(response.output)).map(readItem);
    const usage = asObject(response.usage);
    // The provider answers some calls itself, within the reply.
    const answered = new Set(items.flatMap(({ results = [] }) => results.map(({ id }) => id)));
    const awaits = items.some(({ calls }) => calls?.some(({ id }) => !answered.has(id)));
    const minutes = /^(\d+)m$/.exec(asString(asObject(response.prompt_cache_options).ttl) ?? '')?.[1];
    const isWhole = last ? last.type !== 'response.failed' : !!whole;
    return {
      id: asString(response.id),
      model: asString(response.model),
      items,
      ...openaiUsage(usage.input_tokens, usage.input_tokens_details, usage.output_tokens),
      lifetime: minutes ? Number(minutes) * 60_000 : undefined,
      end: isWhole ? (awaits ? 'more' : 'answer') : undefined,
    };
  },
  append(body, anchor, text) {
    const added = JSON.stringify({ type: 'message', role: 'user', content: [{ type: 'input_text', text }] });
    // The whole input may be one string, which stands for a user's message.
    if (!isStringAt(body, anchor)) return [insertAt(anchor.end, `,${added}`)];
    return [insertAt(anchor.start, '[{"role":"user","content":'), insertAt(anchor.end, `},${added}]`)];
  },
};
