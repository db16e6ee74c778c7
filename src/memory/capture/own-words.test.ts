import { expect, test } from 'vitest';
import { ownWords, withoutFences } from './own-words';
import { splitPoints } from './statements';

test.each([
  'Why?\n```js\nquagga\n```\nFix it',
  'Why?\r\n```js\r\nquagga\r\n```\r\nFix it',
  'Why? ```js\nquagga\n```\nFix it',
  'Why?\n```\nquagga```\nFix it',
  'Why?\n```\nquagga\n``` Fix it',
  'Why?\n> ```\n> quagga\n> ```\nFix it',
  'Why?\n```\nquagga\n````\nFix it',
  'Why?\n````md\n```\nquagga\n```\n````\nFix it',
  'Why?\n~~~\nquagga\n~~~\nFix it\n```\nnever closed',
  '<ide_selection>quagga</ide_selection>Why? Fix it<system-reminder>\nnever closed',
  '# Context from my IDE setup:\n\n## Active selection of the file:\nquagga\n\n## My request for Codex:\nWhy? Fix it',
])('only the request is left of %j', (text) => {
  expect(withoutFences(ownWords(text)).replace(/\s+/g, ' ').trim()).toBe('Why? Fix it');
});

test.each([
  'Strip `<system-reminder>` tags, and keep the rest',
  'Parse the <skill> element, and keep the rest',
  'Wrap the output in ``` fences\nand keep the rest',
  '```npm test``` fails\nso fix it',
])('%j is kept whole', (text) => {
  expect(withoutFences(ownWords(text))).toBe(text);
});

test('an answer loses its Markdown, and keeps the stars of its code', () => {
  const answer = `## Summary
| File | Change |
|---|---|
| a.py | passes \`**kwargs\` and \`**options\` |

---
1. **Globs**: src/**/*.ts and lib/**/*.js are matched.`;
  expect(splitPoints(answer)).toEqual([
    '| a.py | passes `**kwargs` and `**options` |',
    'Globs: src/**/*.ts and lib/**/*.js are matched.',
  ]);
});
