import fc from 'fast-check';
import { expect, test } from 'vitest';
import { tryParse } from '../base/json';
import { between, sharedLength, splice } from './chunks';
import { chat } from './formats/chat';
import { messages } from './formats/messages';
import { responses } from './formats/responses';
import { parseSpan, scanFields } from './json-spans';
import { readOutline } from './outline';
import { createOutliner } from './outliner';

const tricky = fc.string({
  unit: fc.constantFrom('"', '\\', ']', '}', '[', '{', ',', ' ', 'é', '😀', 'a'),
  maxLength: 8,
});
const value = fc.oneof(tricky, fc.jsonValue({ maxDepth: 2 }));
const indent = fc.constantFrom('', ' ', '\r\n\t');
const message = fc.record({ role: fc.constantFrom('user', 'assistant', 'system'), content: tricky });
const bytes = (json, space = '') => Buffer.from(JSON.stringify(json, null, space));

test('spans hold what JSON.parse finds', () => {
  fc.assert(
    fc.property(fc.dictionary(tricky, value), indent, (object, space) => {
      const json = bytes(object, space);
      expect([...scanFields(json)].map(([key, span]) => [key, parseSpan(json, span)])).toEqual(
        Object.entries(JSON.parse(String(json))),
      );
    }),
  );
});

test('a body that is cut short, or has a key twice, is refused', () => {
  const json = bytes({ model: 'a"b', messages: [{ role: 'user', content: ['x', 1] }], n: 1 });
  for (let length = 0; length < json.length; length++)
    expect(() => readOutline(messages, json.subarray(0, length))).toThrow();
  expect(() => scanFields(Buffer.from('{"a":1,"\\u0061":2}'))).toThrow();
});

/** The bytes in chunks of the given sizes, and one of the rest. */
function chunked(json, sizes) {
  let at = 0;
  const next = (size) => {
    at += size;
    return json.subarray(at - size, at);
  };
  return [...sizes.map(next), json.subarray(at)];
}
const sizes = fc.array(fc.nat(60), { maxLength: 6 });

test('chunks are compared and cut as the whole would be', () => {
  const bits = fc.uint8Array({ max: 1, maxLength: 40 }).map(Buffer.from);
  fc.assert(
    fc.property(bits, bits, bits, sizes, fc.nat(90), fc.nat(90), (shared, a, b, cuts, start, end) => {
      const one = Buffer.concat([shared, a]);
      const other = Buffer.concat([shared, b]);
      const differs = one.findIndex((byte, at) => byte !== other[at]);
      expect(sharedLength(chunked(one, cuts), other)).toBe(differs < 0 ? one.length : differs);
      expect(Buffer.concat(between(chunked(one, cuts), start, end))).toEqual(one.subarray(start, end));
    }),
  );
});

test('what was outlined before never changes an outline', () => {
  const add = fc.array(fc.oneof(message, message, fc.nat(120)), { maxLength: 6 });
  const head = fc.constantFrom(1, 1, 1, 12, 'a');
  const change = fc.record({ keep: fc.nat(30), add, head, tail: value, cuts: sizes, isLone: fc.nat(9) });
  fc.assert(
    fc.property(fc.array(change, { maxLength: 8 }), indent, (changes, space) => {
      const outliner = createOutliner();
      let history = [];
      for (const { keep, add, head, tail, cuts, isLone } of changes) {
        history = [...history.slice(0, keep), ...add];
        const json = bytes({ head, messages: isLone === 5 ? history[0] : history, tail }, space);
        const outline = outliner.read(messages, chunked(json, cuts));
        expect(outline).toEqual(readOutline(messages, json));
        outliner.keep(outline);
      }
    }),
  );
});

test('a request that repeats another is read only from where they differ', () => {
  const outliner = createOutliner();
  const history = (length) => Array.from({ length }, (_, at) => ({ role: 'user', content: `Item ${at}` }));
  const first = outliner.read(messages, [bytes({ messages: history(20) })]);
  outliner.keep(first);
  const { entries } = outliner.read(messages, [bytes({ messages: history(22) })]);
  expect(entries.filter((entry) => first.entries.includes(entry))).toEqual(first.entries.slice(0, -1));
});

test('damaged bytes are refused, or outlined as JSON.parse reads them', () => {
  const damage = fc.array(fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom('', ...'"\\[]{},: 1\0')), { maxLength: 3 });
  fc.assert(
    fc.property(fc.array(fc.oneof(message, value), { maxLength: 4 }), value, damage, (list, tail, edits) => {
      const whole = JSON.stringify({ messages: list, tail });
      let text = whole;
      for (const [at, drop, put] of edits)
        text = text.slice(0, at % text.length) + put + text.slice((at % text.length) + drop);
      const outliner = createOutliner();
      outliner.keep(outliner.read(messages, [Buffer.from(whole)]));
      const json = Buffer.from(text);
      const parsed = tryParse(String(json));
      let outline;
      try {
        outline = outliner.read(messages, [json]);
      } catch (error) {
        expect(error).toBeInstanceOf(SyntaxError);
        // Valid JSON is refused only for a key that it has twice, which takes damage.
        return void expect(text).not.toBe(whole);
      }
      if (!parsed) return;
      expect(Object.fromEntries([...outline.fields].map(([key, span]) => [key, parseSpan(json, span)]))).toEqual(
        parsed,
      );
      if (Array.isArray(parsed.messages))
        expect(outline.entries.map((span) => parseSpan(json, span))).toEqual(parsed.messages);
    }),
  );
});

test.each(Object.entries({ messages, chat, responses }))(
  '%s: an injection leaves JSON that holds the text',
  (_, format) => {
    const content = fc.oneof(value, fc.constantFrom([], null, [{ type: 'text', text: 'Hi' }]));
    const text = fc.string({ unit: fc.constantFrom('"', '\\', '\0', '\x1b', '\u2028', '$&', '😀', 'a') });
    fc.assert(
      fc.property(content, text, indent, (content, added, space) => {
        const json = Buffer.from(
          String(bytes({ [format.list]: [{ role: 'user', content }] }, space)).replace('[]', '[ ]'),
        );
        const edits = format.append(json, readOutline(format, json).entries[0], added);
        if (typeof content !== 'string' && !Array.isArray(content) && edits.length === 0) return;
        const blocks = JSON.parse(String(Buffer.concat(splice([json], edits))))[format.list].flatMap(
          (item) => item.content,
        );
        expect(blocks.at(-1).text).toBe(added);
      }),
    );
  },
);

test('a string and one block with a breakpoint are one prefix, and take an injection alike', () => {
  fc.assert(
    fc.property(tricky, tricky, indent, (text, added, space) => {
      const prefixes = [text, [{ type: 'text', text, cache_control: {} }]].map((content) => {
        const { body, entries } = readOutline(messages, bytes({ messages: [{ content, role: 'user' }] }, space));
        const spliced = JSON.parse(String(Buffer.concat(splice([body], messages.append(body, entries[0], added)))));
        expect(spliced.messages[0].content.map((block) => block.text)).toEqual([text, added]);
        return entries[0].prefix;
      });
      expect(prefixes[0]).toBe(prefixes[1]);
    }),
  );
});
