import { expect, test } from 'vitest';
import { understandInput } from './loose-input';

const schema = {
  type: 'object',
  properties: {
    text: { type: 'string' },
    note: { type: 'string' },
    count: { type: 'integer' },
    all: { type: 'boolean' },
    files: { type: 'array', items: { type: 'string' } },
    either: { anyOf: [{ type: 'number' }, { type: 'string' }] },
    cleared: { type: ['number', 'null'] },
    rows: { type: 'array', items: { type: 'object', properties: { n: { type: 'number' } } } },
    anything: {},
  },
  required: ['text'],
};

test.each([
  [
    { count: ' 2', all: 'True', cleared: '1.5' },
    { count: 2, all: true, cleared: 1.5 },
  ],
  [
    { all: 'false', count: '007' },
    { all: false, count: 7 },
  ],
  [{ count: null, note: null, all: '', files: 'null' }, {}],
  [
    { files: '["1", "b"]', rows: '[{"n": "1"}]' },
    { files: ['1', 'b'], rows: [{ n: 1 }] },
  ],
  [{ files: '[id].tsx' }, { files: ['[id].tsx'] }],
  [JSON.stringify(JSON.stringify({ text: '1', count: '1' })), { text: '1', count: 1 }],
  [{ arguments: '{"text": "a"}' }, { text: 'a' }],
  [null, {}],
])('%j is understood', (given, meant) => {
  expect(understandInput(schema, given)).toEqual(meant);
});

test.each([
  { text: '2', note: 'null', either: '2', anything: 'true', cleared: null, unknown: '1' },
  { text: '{"text": "a"}', note: '"quoted"' },
  { text: null, note: '' },
  { text: 1.1, count: 'two', all: 'maybe', files: '["cut of' },
  { count: '12345678901234567890', all: '1' },
  { input: '{"other": 1}' },
])('%j is left as it is', (given) => {
  expect(understandInput(schema, given)).toEqual(given);
});
