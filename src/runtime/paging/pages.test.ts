import fc from 'fast-check';
import { expect, test } from 'vitest';
import { estimateTokens } from '../../base/text';
import { splitParts } from './pages';
import { summaryRequest, summarySource } from './summary-request';

test('the parts of a page join to its text, and never split a character', () => {
  const run = fc
    .tuple(fc.constantFrom('a', ' ', '. ', '\n', '😀', '语'), fc.nat(700))
    .map(([text, count]) => text.repeat(count));
  fc.assert(
    fc.property(fc.array(run), (runs) => {
      const parts = splitParts(runs.join(''));
      expect(parts.join('')).toBe(runs.join(''));
      expect(parts.every((part) => part && part.length <= 900 && part.isWellFormed())).toBe(true);
    }),
  );
});

test("the summariser's input is bounded, and short steps stay whole", () => {
  const steps = Array.from({ length: 300 }, (_, seq) => ({
    seq,
    kind: 'prompt',
    text: seq % 2 ? 'x'.repeat(9000) : `short ${seq}.`,
  }));
  const { text } = summaryRequest(summarySource(steps), { tokens: 500, inputTokens: 10_000 }).prompt[1].content[0];
  expect(estimateTokens(text)).toBeLessThan(10_000);
  expect(text.match(/short \d+\./g)).toHaveLength(150);
});
