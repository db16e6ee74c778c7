import fc from 'fast-check';
import { expect, test } from 'vitest';
import { CONTEXT_BLOCK } from './guides';
import { BLOCK_START, groveBlock } from './text-formats';

const prose = fc
  .array(fc.constantFrom('# Rules', 'Be brief. $&', '\n', '\n', '\r\n', ' '))
  .map((parts) => parts.join(''));

test('any text comes back byte for byte, and what the user adds after the block keeps its own line', () => {
  fc.assert(
    fc.property(prose, (text) => {
      const marked = groveBlock.set(text, ['block'], CONTEXT_BLOCK);
      expect(groveBlock.parse(marked).block).toBe(CONTEXT_BLOCK);
      expect(groveBlock.remove(marked, ['block'])).toBe(text);
      expect(groveBlock.remove(`${marked}Later.`, ['block'])).toMatch(/^Later\.$/m);
    }),
  );
});

test('a block that has lost its end is refused, since the text after it may be anyone’s', () => {
  expect(() => groveBlock.parse(`${BLOCK_START}\nMine.`)).toThrow('has no');
});
