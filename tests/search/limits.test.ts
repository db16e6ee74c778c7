import { expect, test } from 'vitest';
import { Database, IN_MEMORY } from '../../src/base/database';
import { parseQuery } from '../../src/search/query';
import { openSearchIndex, searchSchema } from '../../src/search/search-index';
import { stated } from '../support/limits.mjs';

const queryTerms = (query, kind) => parseQuery(query).terms.flatMap((term) => (term.kind === kind ? term.text : []));

test('a query', () => {
  const [characters, words, files] = stated('A query');
  const padded = (length) => 'quokka'.padStart(length / 2 + 3, '. ').padEnd(length, ' .');
  expect(queryTerms({ text: padded(characters) }, 'word')).toEqual(['quokka']);
  expect(queryTerms({ text: padded(characters + 6) }, 'word')).toEqual([]);
  const many = Array.from({ length: words + 1 }, (_, at) => String(1000 + at));
  expect(queryTerms({ text: many.join(' ') }, 'word')).toHaveLength(words);
  expect(queryTerms({ text: '', files: many }, 'file')).toHaveLength(files);
});

test("a project's search index", () => {
  const [passages] = stated("A project's search index");
  const db = new Database(IN_MEMORY, [(db) => db.exec(searchSchema)]);
  const put = (key) => openSearchIndex(db).put('shop', [{ key, time: 0, title: 'tax', body: '', files: [] }]);
  put(0);
  db.run(`UPDATE search_collections SET state = json_set(state, '$.end.ordinal', ?)`, passages - 1);
  put(1);
  expect(() => put(2)).toThrow('Run `grov reindex`');
});
