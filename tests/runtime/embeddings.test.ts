import { expect, test } from 'vitest';
import { wordVector } from '../fakes/embeddings.mjs';
import { call, isSummary, providerEnv } from '../support/gro.mjs';
import { eventually } from '../support/sandbox.mjs';
import { rig } from './rig';

const embed = (text, dimensions) => wordVector(/levy|tax/.test(text) ? 'tax' : text, dimensions);
const notices = (events) => events.flatMap(({ type, text }) => (type === 'notice' ? text : []));

/** A session whose first fact lies on a page. */
async function paged(options, provider = { embed }, variables = {}) {
  const setup = await rig({ provider });
  const gro = await setup.agent({
    ...options,
    env: { ...setup.repo.env, ...providerEnv(setup.provider.url), ...variables },
  });
  await gro.prompt('The tax is 19 percent.');
  await gro.compact();
  await gro.prompt('Name a colour.');
  await gro.compact();
  const embeddings = () => setup.provider.requests.filter(({ api }) => api === 'embeddings');
  const lastTurn = () =>
    setup
      .turns()
      .findLast(({ api }) => api !== 'embeddings')
      .raw.toString();
  return { ...setup, gro, embeddings, lastTurn };
}

test.each([
  ['hnsw', 'gpt-6-luna', {}, 'text-embedding-3-small'],
  ['virtual', 'gemini-3.8-flash', {}, 'gemini-embedding-001'],
  ['hnsw', 'claude-haiku-5-5', { GROV_EMBED_MODEL: 'nomic-embed-text' }, 'nomic-embed-text'],
])('%s with %s finds a page by meaning', async (memory, model, variables, embedder) => {
  const { gro, script, embeddings, lastTurn, provider, events } = await paged({ memory, model }, { embed }, variables);
  script(call('search_pages', { query: 'levy' }));
  await gro.prompt('Look it up.');
  expect(lastTurn()).toContain('19 percent');
  await gro.compact();
  // On a busy machine even a quick embedder may miss a prompt's deadline.
  await eventually(async () => (await gro.prompt('How high is the levy?')) && lastTurn().includes('19 percent'));
  expect(new Set(embeddings().map(({ model }) => model))).toEqual(new Set([embedder]));
  expect(provider.requests.some(isSummary)).toBe(memory === 'virtual');
  expect(notices(events)).toEqual([]);
});

test('hnsw with no embedder says so, keeps no summary, and recalls by words', async () => {
  const { gro, embeddings, lastTurn, events } = await paged({ memory: 'hnsw' });
  await gro.prompt('How high is the tax?');
  expect(lastTurn()).toContain('19 percent');
  expect(lastTurn()).not.toContain('<summary page');
  expect(embeddings()).toEqual([]);
  expect(notices(events)).toEqual([expect.stringContaining('lexical index')]);
});

test('an embedder that fails is reported once, and the session goes on', async () => {
  const { gro, lastTurn, events } = await paged({ memory: 'hnsw', model: 'gpt-6-luna' }, { embed: () => [] });
  await eventually(() => notices(events).length > 0);
  await gro.prompt('How high is the tax?');
  expect(lastTurn()).toContain('19 percent');
  expect(notices(events)).toEqual([expect.stringContaining('by words alone')]);
});
