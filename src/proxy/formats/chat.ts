// OpenAI's Chat Completions API.
import { asArray, asObject, asString, tryParse } from '../../base/json';
import { insertAt, parseSpan, scanFields } from '../json-spans';
import { appendBlock, contentTexts, type Item, openaiUsage, primitiveText, toRole, type WireFormat } from './format';

function readItem(value: unknown): Item {
  const { role, content, tool_calls, tool_call_id } = asObject(value);
  const texts = contentTexts(content);
  if (role === 'tool')
    return { role: 'user', texts: [], results: [{ id: primitiveText(tool_call_id), text: texts.join('\n') }] };
  const calls = asArray(tool_calls)
    .map(asObject)
    .filter(({ id }) => id)
    .map((call) => {
      const { name, input, arguments: json } = asObject(call.function ?? call.custom);
      return { id: primitiveText(call.id), name: primitiveText(name), input: input ?? tryParse(primitiveText(json)) };
    });
  return { role: toRole(role), texts, calls };
}

export const chat: WireFormat = {
  vendor: 'openai',
  list: 'messages',
  readItem,
  readReply(events) {
    const choices = events.flatMap(({ choices }) => asArray(choices).map(asObject)).filter(({ index }) => !index);
    const parts = choices.map(({ message, delta }) => readItem(message ?? delta));
    const calls = parts.flatMap((part) => part.calls ?? []);
    const usage = asObject(events.findLast((event) => event.usage)?.usage);
    const ended = choices.some((choice) => choice.finish_reason);
    return {
      model: asString(events.at(-1)?.model),
      items: [{ role: 'assistant', texts: [parts.flatMap(({ texts }) => texts).join('')], calls }],
      ...openaiUsage(usage.prompt_tokens, usage.prompt_tokens_details, usage.completion_tokens),
      end: ended ? (calls.length > 0 ? 'more' : 'answer') : undefined,
    };
  },
  append(body, anchor, text) {
    // The templates of many local models refuse two user messages in a row.
    const role = scanFields(body, anchor.start).get('role');
    if (role && parseSpan(body, role) === 'user') return appendBlock(body, anchor, text);
    return [insertAt(anchor.end, `,${JSON.stringify({ role: 'user', content: text })}`)];
  },
};
