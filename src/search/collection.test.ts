import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sandbox } from '../../tests/support/test-sandbox.mjs';
import { Database } from '../base/database';
import { pickCandidates, scorePassages, toWeightedTerm } from './candidates';
import { findCollection } from './collection';
import { BODY, PATHS, passageField, TITLE, toPassages } from './passages';
import { impact } from './postings';
import { parseQuery } from './query';
import { rebuildCollection } from './rebuild';
import { openRankingSource, openSearchIndex, searchSchema } from './search-index';

const WORDS = 'tax cart invoice socket cache token parser locale coupon avatar refreshToken 税率'.split(' ');
const text = (most) =>
  fc.array(fc.constantFrom(...WORDS), { maxLength: most, size: 'max' }).map((words) => words.join(' '));
const key = fc.nat(25);
const document = fc.record({
  key,
  time: fc.nat(40),
  title: text(3),
  body: fc.oneof({ arbitrary: text(12), weight: 12 }, { arbitrary: text(500), weight: 1 }),
  files: fc.subarray(['web/cart.js', 'lib/token.rs']),
});
const collection = fc.constantFrom('ours', 'theirs');
const change = fc.oneof(
  fc.record({ collection, put: fc.array(document, { maxLength: 8 }) }),
  fc.record({ collection, put: fc.array(document, { maxLength: 2 }) }),
  fc.record({ collection, remove: fc.array(key, { maxLength: 4 }) }),
);
// Small enough that a few documents cross shards and segments.
const layout = fc.record({ tailTerms: fc.integer({ min: 10, max: 400 }), eraBits: fc.integer({ min: 1, max: 5 }) });
const open = (path) => new Database(path, [(db) => db.exec(searchSchema)]);

/** BM25 of each document's best passage, counted straight from the documents. */
function naiveScores(documents, terms, weights) {
  const count = (passage, field, { hash }) => passageField(passage, field).filter((term) => term === hash).length;
  const marks = (passage, term) =>
    2 * count(passage, TITLE, term) + count(passage, BODY, term) + count(passage, PATHS, term);
  const score = (passage) =>
    terms.reduce((sum, term, at) => sum + (weights[at] * impact(marks(passage, term), passage[PATHS] - 6)) / 255, 0);
  return {
    frequencies: terms.map(
      (term) => documents.flatMap(toPassages).filter((passage) => marks(passage, term) > 0).length,
    ),
    best: documents
      .map((document) => [document.key, Math.max(...toPassages(document).map(score))])
      .filter(([, best]) => best > 0),
  };
}

test('after any writes from two connections, scores are those of a naive scorer', () => {
  const box = sandbox();
  const one = open(box.path('search.db'));
  const other = open(box.path('search.db'));
  let run = 0;
  const check = (layout, changes, text, before) => {
    const name = (collection) => `${collection} ${run}`;
    run++;
    const kept = new Map();
    openSearchIndex(one, layout).put(name('ours'), []);
    for (const [at, { collection, put, remove }] of changes.entries()) {
      const index = openSearchIndex(at % 2 ? one : other, layout);
      if (put) index.put(name(collection), put);
      else index.remove(name(collection), remove);
      if (collection !== 'ours') continue;
      for (const document of put ?? []) kept.set(document.key, document);
      for (const key of remove ?? []) kept.delete(key);
    }

    const source = openRankingSource(one, findCollection(one, name('ours')), before);
    const query = parseQuery({ text });
    const lists = source.postings(query.terms.map(({ hash }) => hash));
    const terms = query.terms.map((term, at) => toWeightedTerm(term, lists[at], source.timeline));
    const scores = scorePassages(terms, lists, source.timeline.times.length);
    const found = source.passages(pickCandidates(scores, source.timeline, 100));
    const seen = [...kept.values()].filter(({ time }) => time < (before ?? Infinity));
    const naive = naiveScores(
      seen,
      terms,
      terms.map(({ weight }) => weight),
    );
    expect(terms.map(({ frequency }) => frequency)).toEqual(naive.frequencies);
    expect(found).toHaveLength(naive.best.length);
    expect(Object.fromEntries(found.map(({ key, passage }) => [key, scores[passage[0]]]))).toEqual(
      Object.fromEntries(naive.best.map(([key, best]) => [key, expect.closeTo(best, 3)])),
    );
  };
  const changes = fc.array(change, { maxLength: 25, size: 'max' });
  fc.assert(fc.property(layout, changes, text(5), fc.option(fc.nat(45), { nil: undefined }), check), { numRuns: 60 });
});

const numbered = (count) =>
  Array.from({ length: count }, (_, key) => ({
    key,
    time: key,
    title: `${WORDS[key % 11]} ${WORDS[key % 7]}`,
    body: `item${key}`,
    files: [],
  }));

test('in a collection that is sampled, the newest of many equal matches come first, and an old exact one is found', () => {
  const index = openSearchIndex(open(sandbox().path('search.db')));
  const documents = numbered(12_000).map((document) => ({ ...document, files: ['app.js'] }));
  index.put('shop', documents);
  const keys = (text, before?) => index.search('shop', { text, before, limit: 3 }).map(({ key }) => key);
  const newest = (before) => documents.filter(({ key, title }) => key < before && title === 'avatar tax').at(-1).key;
  expect(keys('avatar tax')[0]).toBe(newest(12_000));
  expect(keys('avatar tax', 6000)[0]).toBe(newest(6000));
  expect(keys('item17')[0]).toBe(17);
});

test('a rebuild keeps what is written and removed while it runs, and leaves no old rows', async () => {
  const box = sandbox();
  const db = open(box.path('search.db'));
  const small = { tailTerms: 50, eraBits: 4 };
  const index = openSearchIndex(open(box.path('search.db')), small);
  const owned = new Map(numbered(60).map((document) => [document.key, document]));
  index.put('shop', [...owned.values()]);
  const rebuilt = rebuildCollection(
    db,
    'shop',
    (after) => [...owned.values()].filter(({ key }) => key > after).slice(0, 10),
    { layout: small },
  );
  // The first ten have been copied by now.
  owned.set(3, { ...owned.get(3), title: 'quokka' }).delete(5);
  index.put('shop', [owned.get(3)]);
  index.remove('shop', [5]);
  expect(index.search('shop', { text: 'item59', limit: 1 })[0].key).toBe(59);
  await rebuilt;

  const query = { text: 'quokka item5 tax cart', limit: 100 };
  expect(db.value('SELECT count(*) FROM search_passages')).toBe(59);
  expect(db.value('SELECT count(DISTINCT id >> 42) FROM search_postings')).toBe(1);
  index.put('fresh', [...owned.values()]);
  expect(index.search('shop', query)).toEqual(index.search('fresh', query));
});

test('a rebuild does not store a document that was changed after it was read', async () => {
  const path = sandbox().path('search.db');
  const db = open(path);
  const other = openSearchIndex(open(path));
  let [owned] = numbered(1);
  await rebuildCollection(db, 'shop', (after) => {
    const read = owned.key > after ? [owned] : [];
    if (owned.title !== 'quokka') {
      owned = { ...owned, title: 'quokka' };
      other.put('shop', [owned]);
    }
    return read;
  });
  expect(other.search('shop', { text: 'quokka', limit: 1 })).toMatchObject([{ key: owned.key }]);
});
