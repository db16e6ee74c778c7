import fc from 'fast-check';
import { expect, test } from 'vitest';
import { createMarkerFilter, importantLines, scanMarkers, withoutEphemeral } from './markers';

test.each([
  ["See @@ref('p1')@@ now", 'See now', ['ref p1']],
  ['@@ref@@@@thinking(0.8)@@', '', ['ref ', 'thinking 0.8']],
  [`@@search("it's (a) test")@@.`, '.', ["search it's (a) test"]],
  ['```\ncode\n```\n@@important@@ Yes', '```\ncode\n```\nYes', ['important ']],
  ['Keep this@@important@@ too', 'Keep this too', ['important ']],
  ['a ` stray\n- item\n    - deep @@ref@@', 'a ` stray\n- item\n    - deep ', ['ref ']],
])('%j shows as %j', (text, visible, found) => {
  const scanned = scanMarkers(text);
  expect([scanned.visible, scanned.markers.map(({ name, argument }) => `${name} ${argument}`)]).toEqual([
    visible,
    found,
  ]);
});

test.each([
  '`@@ref@@` and ``a ` @@ref@@``',
  '```js\n@@ref@@\n```',
  '````\n```\n@@ref@@\n```\n````',
  '- ~~~\n  @@ref@@\n  ~~~',
  '```\nx = "```"\n@@ref@@',
  'Code:\n\n    @@ref@@',
  '\\@@ref@@ @@VERSION@@ @@learn("x")@@ @@ -1,2 +1,2 @@ a@b @@ref(',
])('%j is inert', (text) => expect(scanMarkers(text)).toEqual({ visible: text, markers: [] }));

const word = fc.oneof(
  fc.constantFrom('@@', '@', '@@ref', "@@ref('p1')@@", '@@important@@', '@@ephemeral@@', '@@search(', ')@@', "'", '"'),
  fc.constantFrom('`', '```', '~', '~~~', '\n', '\r', '\u2028', ' ', '    ', '\t', '- ', '> ', '1. ', '\\', '😀'),
  fc.constantFrom('a', 'a'.repeat(190)),
  fc.string({ unit: 'binary', maxLength: 2 }),
);
const texts = fc.array(word, { maxLength: 30, size: 'max' }).map((words) => words.join(''));
const numRuns = Number(process.env.FUZZ_RUNS ?? 3000);

test('where the stream is cut makes no difference', () => {
  const property = fc.property(texts, fc.integer({ min: 1, max: 7 }), (text, size) => {
    const filter = createMarkerFilter();
    const pieces = text.match(new RegExp(`.{1,${size}}`, 'gs')) ?? [];
    const visible = pieces.map(filter.push).join('') + filter.end();
    expect({ visible, markers: filter.markers }).toEqual(scanMarkers(text));
  });
  fc.assert(property, { numRuns });
});

test('only markers are hidden, no line is lost, and none acts inside a fence', () => {
  const property = fc.property(texts, (text) => {
    const { visible, markers } = scanMarkers(text);
    expect(visible.split('\n')).toHaveLength(text.split('\n').length);
    expect(visible === text).toBe(markers.length === 0);
    expect(text.split('\n')).toEqual(expect.arrayContaining(withoutEphemeral(text).split('\n').filter(Boolean)));
    const fence = '`'.repeat(200);
    expect(scanMarkers(`${fence}\n${text}`).markers).toEqual([]);
  });
  fc.assert(property, { numRuns });
});

test('a marker alone on its line marks the next one', () => {
  expect(importantLines('a\n@@important@@\n\nb\nc @@important@@')).toEqual(['b', 'c']);
  expect(withoutEphemeral('a\n@@ephemeral@@\nb\nc')).toBe('a\nc');
  expect(importantLines("a\nb @@importance('0.5')@@")).toEqual([]);
});
