import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { sandbox } from '../../tests/support/test-sandbox.mjs';
import { Database } from '../base/database';
import { asBytes } from './passages';
import { openSearchIndex, searchSchema } from './search-index';
import { contentTerms, hashTerm } from './terms';

const DAY = 86_400_000;

function open(documents = [], layout?) {
  const db = new Database(sandbox().path('search.db'), [(db) => db.exec(searchSchema)]);
  const index = openSearchIndex(db, layout);
  index.put(
    'shop',
    documents.map((document, key) => ({ key, time: key * DAY, body: '', files: [], ...document })),
  );
  const search = (text, more = {}) => index.search('shop', { text, limit: 10, ...more });
  const keys = (text, more?) => search(text, more).map(({ key }) => key);
  const offered = (text, more?) => search(text, more).flatMap(({ key, relevant }) => (relevant ? [key] : []));
  return { db, index, search, keys, offered };
}

const TAX = { title: 'Raise the tax to 0.2', body: 'Tax raised to 0.2.', files: ['src/cart.js'] };
const PARTS = 'login invoice sitemap avatar webhook coupon newsletter'.split(' ');
const WORK = [
  'Fix the timeout in',
  'Add tests for',
  'Cache',
  'Rename',
  'Document',
  'Commit the lockfile of',
  'Run lint on',
];
const others = (count) =>
  Array.from({ length: count }, (_, at) => ({
    title: `${WORK[at % 7]} the ${PARTS[Math.floor(at / 7 + at) % 7]} page`,
    body: 'Changed the code, and the tests pass.',
    files: [`src/${PARTS[Math.floor(at / 7 + at) % 7]}.js`],
  }));

describe.each([1, 5, 50])('in a store of %i', (size) => {
  test('a prompt about a memory is offered it, and no other', () => {
    const { offered } = open([TAX, ...others(size - 1)]);
    for (const prompt of [
      'What is the tax rate in the cart?',
      'why did we change the tax?',
      'tax',
      'Lower the tax in src/cart.js to 0.15',
    ]) {
      expect(offered(prompt), prompt).toEqual([0]);
    }
  });

  test('routine and unrelated prompts are offered nothing, even beside the files', () => {
    const { offered } = open([TAX, ...others(size - 1)]);
    for (const prompt of [
      'Write a haiku about autumn',
      'run the tests',
      'continue',
      'commit this',
      'ok, fix it',
      '',
      '?',
    ]) {
      expect(offered(prompt), prompt).toEqual([]);
      expect(offered(prompt, { files: ['src/cart.js'], folder: 'src' }), prompt).toEqual([]);
    }
    expect(offered('Raise an exception when the YAML parser meets a duplicate anchor')).toEqual([]);
  });
});

test('a question made of everyday words is offered the memory that answers it', () => {
  const { offered } = open([{ title: 'Run the tests with make check' }, TAX]);
  expect(offered('How do I run the tests?')).toEqual([0]);
  expect(offered('run the tests')).toEqual([]);
});

test('operators and quotes are text', () => {
  const { keys } = open([TAX, ...others(4)]);
  for (const text of ['"tax', 'tax NOT cart', 'tax* OR (', "tax'; DROP TABLE x; --", 'title:tax\0\ud800'])
    expect(keys(text)[0]).toBe(0);
});

test.each([
  ['start', (log) => `Why is the tax wrong?\n${log}${log}`],
  ['end', (log) => `${log}${log}Why is the tax wrong?`],
  ['middle, as an error', (log) => `${log}RangeError: tax is negative (src/cart.js:3)\n${log}`],
])('what matters in a prompt of 1 MB is found at its %s', (_, prompt) => {
  const log = Array.from({ length: 16_000 }, (_, at) => `GET /item/${at + 100} served in ${at + 100}ms\n`).join('');
  expect(open([TAX, ...others(49)]).keys(prompt(log))[0]).toBe(0);
});

test('a fact buried in a long record beats records that only touch on it', () => {
  const filler = (from) => Array.from({ length: 4000 }, (_, at) => `topic${from + at}`).join(' ');
  const { keys } = open([
    { title: 'Monday', body: `${filler(0)} The staging database listens on port 6543. ${filler(4000)}` },
    { title: 'Tuesday', body: `staging ${filler(0)} database ${filler(4000)} port` },
    { title: 'Wednesday', body: 'Backed up the database.' },
  ]);
  expect(keys('Which port does the staging database use?')).toEqual([0, expect.anything(), expect.anything()]);
});

test('between equals, the newer wins, unless the files or the folder say otherwise', () => {
  const twin = (folder) => ({ title: 'Retry the upload on timeout', files: [`${folder}/upload.js`] });
  const { keys } = open(
    [...others(20), twin('mobile'), twin('web')].map((document, at) => ({
      ...document,
      time: (at < 20 ? 50 + at : at) * DAY,
    })),
  );
  expect(keys('upload retry')[0]).toBe(21);
  expect(keys('upload retry', { files: ['mobile/upload.js'] })[0]).toBe(20);
  expect(keys('upload retry', { folder: 'mobile' })[0]).toBe(20);
});

test('the many files of a long session do not drown a prompt about something else', () => {
  const touched = Array.from({ length: 24 }, (_, at) => `checkout/step${at}.js`);
  const busy = Array.from({ length: 200 }, (_, at) => ({
    title: `Polish screen ${at}`,
    files: touched.slice(at % 12, (at % 12) + 12),
  }));
  const { offered } = open([TAX, ...others(800), ...busy]);
  expect(offered('why did we change the tax?', { files: touched, folder: 'checkout' })).toEqual([0]);
});

test('near-duplicates share a group', () => {
  const body =
    'The gateway drops idle sockets after a minute, so the pool sends a heartbeat and reconnects with backoff.';
  const { search } = open([
    { title: 'Keep sockets alive', body },
    { title: 'Keep the sockets alive longer', body },
    { title: 'Close sockets on exit' },
  ]);
  const groups = Object.fromEntries(search('keep sockets alive').map(({ key, group }) => [key, group]));
  expect(groups[0]).toBe(groups[1]);
  expect(groups[2]).toBe(2);
});

test('later documents have no effect on a search before them', () => {
  const all = [TAX, ...others(30), TAX];
  const query = 'fix the tax on the invoice page';
  expect(open(all).search(query, { before: 20 * DAY })).toEqual(open(all.slice(0, 20)).search(query));
});

test('the parts of an explanation add up to the score', () => {
  const [{ score, why }] = open([TAX, ...others(9)]).search('raising taxes on boats', { explain: true });
  expect(Object.values(why.parts).reduce((sum, part) => sum + part)).toBeCloseTo(score);
  expect(why.terms.toSorted()).toEqual(['rais', 'tax']);
});

test('a removed document leaves no word, nor the hash of one', () => {
  const { db, index, keys } = open([{ title: 'zanzibar quokka' }], { tailTerms: 50, eraBits: 14 });
  index.put(
    'shop',
    others(50).map((document, at) => ({ ...document, key: at + 1, time: 0 })),
  );
  const hash = hashTerm(contentTerms('quokka')[0]);
  const traces = () => {
    db.exec('PRAGMA wal_checkpoint(TRUNCATE)');
    const bytes = readFileSync(db.path);
    const lists = db.value('SELECT count(*) FROM search_postings WHERE id & 0xffffffff = ?', hash >>> 0);
    return [bytes.includes('quokka'), bytes.includes(asBytes(Int32Array.of(hash))), lists];
  };
  expect(traces()).toEqual([false, true, 1]);
  index.remove('shop', [0]);
  expect(traces()).toEqual([false, false, 0]);
  expect(keys('quokka')).toEqual([]);
});

test('a search among some keys finds those that better matches would crowd out', () => {
  const weak = { title: 'Tidy the footer', body: `${'Moved a link. '.repeat(400)}The tax note is smaller.` };
  const { keys } = open([weak, ...Array(300).fill(TAX)]);
  expect(keys('tax', { limit: 100 })).not.toContain(0);
  expect(keys('tax', { among: [0, 7] })).toEqual([7, 0]);
  expect(keys('tax', { among: [] })).toEqual([]);
});
