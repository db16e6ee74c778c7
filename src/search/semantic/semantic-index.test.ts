import { expect, onTestFinished, test } from 'vitest';
import { wordVector } from '../../../tests/fakes/embeddings.mjs';
import { startProvider } from '../../../tests/fakes/provider.mjs';
import { sandbox } from '../../../tests/support/test-sandbox.mjs';
import { Database } from '../../base/database';
import { embeddingModel, openEmbedder } from '../../models/embedder';
import { ledgerSchema, ledgerTotals, totalSpend } from '../../models/ledger';
import { openSearchIndex, searchSchema } from '../search-index';
import { openGraph } from './hnsw';
import { toBytes } from './quantise';
import { openSemanticIndex } from './semantic-index';

/** A model that knows one synonym. */
const knowsLevy = (text, dimensions) => wordVector(text.replaceAll('levy', 'tax'), dimensions);
const TEXTS = ['tax', 'socket heartbeat', 'avatar upload', 'sitemap crawler', 'coupon expiry'];

async function open(texts = TEXTS, embed = knowsLevy) {
  const box = sandbox();
  const provider = await startProvider(undefined, { embed, key: 'dummy' });
  onTestFinished(provider.close);
  const db = new Database(box.path('search.db'), [(db) => db.exec(searchSchema + ledgerSchema + ledgerTotals)]);
  const words = openSearchIndex(db);
  const stored = new Map();
  const put = (key, title) => {
    stored.set(key, title);
    words.put('shop', [{ key, time: key, title, body: '', files: [] }]);
  };
  for (const [key, text] of texts.entries()) put(key, text);
  const env = { ...box.env };
  for (const name of ['OPENAI', 'GOOGLE', 'LOCAL'])
    Object.assign(env, { [`${name}_BASE_URL`]: provider.url, [`${name}_API_KEY`]: 'dummy' });
  function using(model = 'nomic-embed-text', dailyCap = 1) {
    const index = openSemanticIndex(
      db,
      'shop',
      openEmbedder(embeddingModel(model, env), { db, env, account: {}, dailyCap }),
    );
    return {
      catchUp: () => index.catchUp((key) => stored.get(key)),
      similar: (text, ms = 30_000) => index.similar(text, performance.now() + ms),
    };
  }
  return { db, words, stored, put, provider, using };
}

test.each(['text-embedding-3-small', 'gemini-embedding-001', 'nomic-embed-text', 'local/bge-m3'])(
  '%s finds by meaning what words miss',
  async (model) => {
    const { db, words, using, provider } = await open();

    expect(await using(model).catchUp()).toBe(5);
    expect(await using(model).catchUp()).toBe(0);
    const similar = await using(model).similar('levy');
    const offered = (query) =>
      words.search('shop', { ...query, limit: 5 }).flatMap(({ key, relevant }) => (relevant ? [key] : []));
    expect(offered({ text: 'levy' })).toEqual([]);
    expect(offered({ text: 'levy', similar })).toEqual([0]);
    expect(provider.requests.map(({ rejection }) => rejection)).toEqual([undefined, undefined]);
    expect(totalSpend(db, { purpose: 'embedding' })).toMatchObject({ calls: 2, unpriced: 0 });
  },
);

test('a document that both rankings like beats the first of either', async () => {
  const { words } = await open(['tax rate', 'tax rate cart', 'other']);
  const similar = [2, 0].map((key) => ({ key, similarity: 0.5, relevant: false }));
  expect(words.search('shop', { text: 'tax rate cart', limit: 1 })[0].key).toBe(1);
  expect(words.search('shop', { text: 'tax rate cart', similar, limit: 1 })[0].key).toBe(0);
});

test('among more vectors than are compared in full, the nearest is found, also deep in a long document', async () => {
  const many = Array.from({ length: 700 }, (_, at) => `alpha${at} beta${at % 31} gamma${at % 17}`);
  const { db, using } = await open([`${'filler '.repeat(900)}${'tax '.repeat(500)}`, ...many]);
  await using().catchUp();
  expect((await using().similar('levy'))[0].key).toBe(0);
  expect((await using().similar(many[40]))[0]).toEqual({ key: 41, similarity: 1, relevant: true });
  expect(db.value('SELECT max(length(vector)) FROM search_vectors')).toBe(256);
});

test('another model sees none of the vectors until it has made its own', async () => {
  const { using, provider } = await open();
  await using('one').catchUp();
  expect(await using('other').similar('levy')).toEqual([]);
  expect(provider.requests).toHaveLength(1);
  expect(await using('other').catchUp()).toBe(5);
  expect((await using('other').similar('levy'))[0].key).toBe(0);
});

test('a model whose vectors change length starts anew', async () => {
  let dimensions = 64;
  const { using } = await open(TEXTS, (text) => knowsLevy(text, dimensions));
  await using().catchUp();
  dimensions = 96;
  expect(await using().similar('levy')).toEqual([]);
  expect(await using().catchUp()).toBe(5);
  expect((await using().similar('levy'))[0].key).toBe(0);
});

test('what is forgotten or changed during a call does not get the vector of its old text', async () => {
  let meanwhile = () => {
    stored.delete(0);
    words.remove('shop', [0]);
    put(1, 'invoice');
    meanwhile = () => {};
  };
  const { db, words, stored, put, using } = await open(TEXTS, (text) => meanwhile() ?? wordVector(text));
  await using().catchUp();
  expect(db.all('SELECT key FROM search_vectors ORDER BY key').map(({ key }) => key)).toEqual([1, 2, 3, 4]);
  const keysNear = async (text) => (await using().similar(text)).map(({ key }) => key);
  expect(await keysNear('socket heartbeat')).not.toContain(1);
  expect(await keysNear('invoice')).toContain(1);
  words.remove('shop', [2]);
  expect(await keysNear('avatar upload')).not.toContain(2);
});

test('a routine prompt is not sent, and a call that never ends is given up', async () => {
  const { using, provider } = await open(TEXTS, (text) => (text === 'levy' ? new Promise(() => {}) : wordVector(text)));
  await using().catchUp();
  expect(await using().similar('run the tests')).toEqual([]);
  expect(provider.requests).toHaveLength(1);
  await expect(using().similar('levy', 50)).rejects.toThrow('did not answer in time');
});

test('the daily cap stops a paid model, and not one on this machine', async () => {
  const { using, provider } = await open();
  await expect(using('text-embedding-3-small', 0).catchUp()).rejects.toThrow('daily cap');
  expect(provider.requests).toEqual([]);
  expect(await using('nomic-embed-text', 0).catchUp()).toBe(5);
});

test('the HNSW graph finds the nearest vectors, also those stored after it was built', async () => {
  const many = Array.from({ length: 700 }, (_, at) => `alpha${at} beta${at % 31} gamma${at % 17}`);
  const { db, put, using } = await open(many);
  await using().catchUp();
  const space = db.get('SELECT id, dimensions FROM search_spaces');
  const graph = await openGraph(db);
  while (graph.grow(space));
  put(700, 'tax');
  await using().catchUp();
  // A scan would now find nothing right.
  db.run('UPDATE search_vectors SET signs = zeroblob(length(signs))');
  const first = (text) => graph.shortlist(space, toBytes(wordVector(text)), 20)[0];
  expect([many[40], many[650], 'tax'].map(first)).toEqual([40, 650, 700]);
});

test('a reply that is not one vector a text is refused', async () => {
  const { db, using } = await open(TEXTS, (text) => (text === 'tax' ? [1, null] : [1, 2]));
  await expect(using().catchUp()).rejects.toThrow('one vector for each text');
  expect(db.value('SELECT count(*) FROM search_vectors')).toBe(0);
});
