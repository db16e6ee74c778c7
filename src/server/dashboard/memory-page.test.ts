import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { sharedSandbox } from '../../../tests/support/test-sandbox.mjs';
import { addProject } from '../../base/project';
import { newMemory } from '../../memory/memory';
import { addMemories } from '../../memory/memory-store';
import { openStore } from '../../session/store';
import { memoryPage } from './memory-page';

const FILES = ['src/cart.js', 'src/cart/tax.js', 'src/cart-old.js', 'src/carts/a.js', 'docs/cart.md'];

// Many share a time, and the rare author's are the oldest and the weakest matches.
const all = Array.from({ length: 700 }, (_, n) =>
  newMemory({
    id: `m${n}`,
    project: n % 7 ? 'shop' : 'api',
    kind: n % 3 ? 'turn' : 'note',
    author: n < 9 ? 'ops' : 'dev',
    task: n < 9 ? 'Tidy the footer' : `Raise the tax in region ${n}`,
    reasoning_trace: ['The tax changed.'],
    files_touched: [FILES[n % 5]],
    created_at: new Date(1000 * (n >> 2)).toISOString(),
  }),
);

const box = sharedSandbox();
const db = openStore(box.env);
for (const id of ['shop', 'api']) addProject(db, { id, name: id }, []);
addMemories(db, all);
afterAll(() => {
  db.close();
  box.remove();
});

const freshnessOf = ({ id }) => (id.endsWith('3') ? 'gone' : 'current');
const verify = async (memory) => ({ freshness: freshnessOf(memory), findings: [] });

async function walk(query) {
  const { memories, next } = await memoryPage(db, { limit: 45, ...query }, verify);
  return [...memories.map(({ id }) => id), ...(next ? await walk({ ...query, after: next }) : [])];
}

const filters = fc.record(
  {
    project: fc.constantFrom('shop', 'api'),
    author: fc.constantFrom('dev', 'ops'),
    kind: fc.constantFrom('turn', 'note'),
    file: fc.constantFrom('src', 'src/cart', 'src/cart/', './src/cart.js'),
    since: fc.nat(175).map((n) => 1000 * n),
    before: fc.nat(175).map((n) => 1000 * n),
  },
  { requiredKeys: [] },
);

const passes = (filter) => (memory) => {
  const { since = 0, before = Infinity, file, freshness = freshnessOf(memory) } = filter;
  const at = Date.parse(memory.created_at);
  const inPlace = !file || `${memory.files_touched[0]}/`.startsWith(`${file.replace(/^\.\/|\/$/g, '')}/`);
  const agrees = ['project', 'author', 'kind'].every((name) => !filter[name] || filter[name] === memory[name]);
  return agrees && inPlace && at >= since && at < before && freshness === freshnessOf(memory);
};

test('the pages hold each memory that passes the filters once, newest first', () =>
  fc.assert(
    fc.asyncProperty(filters, fc.constantFrom(undefined, 'gone'), async (filter, freshness) => {
      const expected = all.filter(passes({ ...filter, freshness })).reverse();
      expect(await walk({ ...filter, freshness })).toEqual(expected.map(({ id }) => id));
    }),
    { numRuns: 60 },
  ));

test('a search keeps to the filters, and finds what they let through however many better matches they bar', () =>
  fc.assert(
    fc.asyncProperty(filters, async (filter) => {
      const allowed = all.filter(passes(filter)).map(({ id }) => id);
      const found = await walk({ ...filter, q: 'tax' });
      expect(allowed).toEqual(expect.arrayContaining(found));
      expect(new Set(found).size).toBe(found.length);
      expect(found.length).toBeGreaterThanOrEqual(Math.min(allowed.length, 40));
    }),
    { numRuns: 60, examples: [[{ author: 'ops' }]] },
  ));

test('a filter that lets most of a large project through still finds its weak matches', async () => {
  addProject(db, { id: 'large', name: 'large' }, []);
  const fields = (n) =>
    n < 200 ? { author: 'ops', task: 'Refund' } : { author: 'dev', task: n === 200 ? 'Tidy the refund page' : 'Tidy' };
  const common = { project: 'large', kind: 'note', created_at: new Date(0).toISOString() };
  addMemories(
    db,
    Array.from({ length: 15_300 }, (_, n) => newMemory({ id: `large${n}`, ...common, ...fields(n) })),
  );
  expect(await walk({ project: 'large', author: 'dev', q: 'refund' })).toEqual(['large200']);
  expect(await walk({ project: 'large', author: 'dev', q: 'tidy' })).toHaveLength(100);
});
