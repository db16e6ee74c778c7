import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { chat } from './formats/chat';
import { messages } from './formats/messages';
import { responses } from './formats/responses';
import { readReply } from './read-reply';

const SSE = { 'content-type': 'text/event-stream' };
const stream = (events, end = '\n') =>
  Buffer.from(events.map((event) => `data: ${JSON.stringify(event)}${end}${end}`).join(''));

/** For each API, the events of a reply that says `pieces` and then calls a tool. */
const STREAMS = {
  messages: (pieces) => [
    {
      type: 'message_start',
      message: { id: 'm', usage: { input_tokens: 10, cache_read_input_tokens: 5, output_tokens: 1 } },
    },
    { type: 'content_block_start', content_block: { type: 'text', text: '' } },
    ...pieces.map((text) => ({ type: 'content_block_delta', delta: { text } })),
    { type: 'content_block_start', content_block: { type: 'tool_use', id: 'call', name: 'read', input: {} } },
    ...['{"pa', 'th":"a"}'].map((partial_json) => ({ type: 'content_block_delta', delta: { partial_json } })),
    { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { input_tokens: null, output_tokens: 7 } },
  ],
  chat: (pieces) => [
    ...pieces.map((content) => ({ choices: [{ index: 0, delta: { content } }] })),
    {
      choices: [
        {
          delta: { tool_calls: [{ id: 'call', function: { name: 'read', arguments: '{"path":"a"}' } }] },
          finish_reason: 'tool_calls',
        },
      ],
    },
    { choices: [], usage: { prompt_tokens: 15, prompt_tokens_details: { cached_tokens: 5 }, completion_tokens: 7 } },
  ],
  responses: (pieces) => [
    { type: 'response.output_item.done', item: { role: 'assistant', content: pieces.map((text) => ({ text })) } },
    {
      type: 'response.output_item.done',
      item: { type: 'function_call', call_id: 'call', name: 'read', arguments: '{"path":"a"}' },
    },
    {
      type: 'response.completed',
      response: { usage: { input_tokens: 15, input_tokens_details: { cached_tokens: 5 }, output_tokens: 7 } },
    },
  ],
};
const FORMATS = Object.entries({ messages, chat, responses });
const pieces = fc.array(
  fc.string({ unit: fc.constantFrom('a', '\n\n', 'data: ', '"', '\0', '\u2028', '😀', '\ud800') }),
);

test.each(FORMATS)('%s: a stream gives its text, call and tokens, and any part of it gives no more', (name, format) => {
  fc.assert(
    fc.property(pieces, fc.constantFrom('\n', '\r\n'), fc.boolean(), fc.nat(), (texts, end, isZipped, cut) => {
      const plain = stream(STREAMS[name](texts), end);
      const [bytes, headers] = isZipped ? [gzipSync(plain), { ...SSE, 'content-encoding': 'gzip' }] : [plain, SSE];
      const joinTexts = ({ items }) => items.flatMap((item) => item.texts).join('');
      const reply = readReply(format, headers, bytes);
      expect(reply).toMatchObject({ end: 'more', usage: { input: 10, cacheRead: 5, output: 7 } });
      expect(reply.items.flatMap(({ calls = [] }) => calls)).toEqual([
        { id: 'call', name: 'read', input: { path: 'a' } },
      ]);
      expect(joinTexts(reply)).toBe(texts.join(''));
      const part = readReply(format, headers, bytes.subarray(0, cut % bytes.length));
      expect(texts.join('').startsWith(joinTexts(part))).toBe(true);
      expect(part.end).not.toBe('answer');
    }),
  );
});

test.each(FORMATS)('%s: whatever stands in a field, the ledger gets whole numbers', (name, format) => {
  const odd = fc.oneof(fc.jsonValue({ maxDepth: 2 }), fc.constantFrom(-1, 0.5, 1e300, null, [null], { toString: 1 }));
  fc.assert(
    fc.property(fc.dictionary(fc.nat(45).map(String), odd), (changes) => {
      let place = 0;
      const change = (_, value) => (++place in changes ? changes[place] : value);
      const events = STREAMS[name](['Hi']).map((event) => JSON.parse(JSON.stringify(event), change));
      const { usage } = readReply(format, SSE, stream(events));
      expect(Object.values(usage ?? {}).filter((tokens) => !Number.isSafeInteger(tokens) || tokens < 0)).toEqual([]);
    }),
  );
});

test.each(['pause_turn', 'compaction', 'server_timeout'])('a turn is not over at %s', (stop_reason) => {
  expect(messages.readReply([{ type: 'message', stop_reason }]).end).toBe('more');
});

test('a call that OpenAI answered itself awaits nothing, and a failed response is metered but not ended', () => {
  const output = [
    { type: 'shell_call', call_id: 'a' },
    { type: 'shell_call_output', call_id: 'a' },
  ];
  const response = { output, usage: { input_tokens: 9 }, prompt_cache_options: { ttl: '30m' } };
  expect(responses.readReply([{ type: 'response.completed', response }])).toMatchObject({
    end: 'answer',
    lifetime: 1_800_000,
  });
  expect(responses.readReply([{ type: 'response.failed', response }])).toMatchObject({
    end: undefined,
    usage: { input: 9 },
  });
});
