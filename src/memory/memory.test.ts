import { expect, test } from 'vitest';
import { CHANGE } from '../sync/protocol';
import { parseMemoryRecord } from './import/record';
import { MEMORY_FIELDS, type Memory } from './memory';

const WHOLE: Required<Memory> = {
  id: 'whole',
  project: 'shop',
  revision: 2,
  visibility: 'project',
  kind: 'turn',
  task: 'Raise the tax',
  goal: 'Charge the new rate',
  request: 'Raise the tax, please',
  status: 'complete',
  reasoning_trace: ['It is 0.2 now.'],
  decisions: [{ choice: 'A constant', reason: 'it seldom changes', rejected: ['A setting'] }],
  constraints: ['Round once'],
  dead_ends: ['Floats'],
  keywords: ['vat'],
  commands: [{ failed: 'npm test', error: 'No database', worked: 'DB=1 npm test' }],
  files_touched: ['cart.js'],
  files: [{ path: 'cart.js', action: 'changed', lines: [[1, 2]] }],
  pins: [{ path: 'cart.js', blocks: [{ parts: [[5, 77, 1]], absent: [], removed: [] }] }],
  author: 'dev',
  host: 'claude',
  session: 'session-1',
  branch: 'main',
  commit: 'abc123',
  created_at: '2026-01-01T00:00:00.000Z',
  updated_at: '2026-01-02T00:00:00.000Z',
  written_by: 'a-model',
  trivial: false,
  corrected_by: 'dev',
  superseded_by: 'later',
  part_of: 'asked-elsewhere',
  other_projects: ['remote:example.com/acme/billing'],
};

test('an import keeps every declared field', async () => {
  expect(Object.keys(WHOLE)).toEqual(Object.keys(MEMORY_FIELDS));
  expect(await parseMemoryRecord({ ...WHOLE, unknown: 1 }, 'shop', undefined, 0)).toEqual(WHOLE);
});

test('a record with no id gets the one that 0.1.0 gave it, so importing it again adds nothing', async () => {
  expect(
    (
      await parseMemoryRecord(
        { ...WHOLE, id: null, part_of: undefined, other_projects: undefined },
        'shop',
        undefined,
        0,
      )
    ).id,
  ).toBe('96c4e47567dd4fb7a22cd2da07ef99e6');
});

test('the team protocol carries these fields of a memory, and no others', () => {
  const record = { ...WHOLE, corrected: false, supersedes: [] };
  const change = CHANGE.parse({ kind: 'memory', project: { id: 'a'.repeat(32), name: 'shop' }, record });
  const expected = `id revision kind task status reasoning_trace decisions constraints dead_ends keywords commands files
    pins host branch created_at updated_at trivial corrected supersedes`;
  expect(Object.keys(change.record)).toEqual(expected.split(/\s+/));
});
