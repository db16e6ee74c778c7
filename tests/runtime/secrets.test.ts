import { expect, test } from 'vitest';
import { wordVector } from '../fakes/embeddings.mjs';
import { call, isSummary, providerEnv } from '../support/gro.mjs';
import { rig } from './rig';

const PASSWORD = 'qzkvhxwpjrtm';
const KEY_LINE = 'MIIEowIBAAKCAQEAthisLineOfTheKeyReadsAsWords\n';
const HIDDEN = new RegExp(`salary|${PASSWORD}|LineOfTheKey`);
/** The private block and the key each run across several passages. */
const PROMPT = `Deploy the shop. <private>${'The salary is high.\n'.repeat(150)}</private> Run mongosh -p ${PASSWORD} first.
-----BEGIN RSA PRIVATE KEY-----\n${KEY_LINE.repeat(50)}-----END RSA PRIVATE KEY-----\nThen restart the cart.`;

async function session(options) {
  const setup = await rig({ provider: { embed: wordVector } });
  const env = { ...setup.repo.env, ...providerEnv(setup.provider.url), GROV_EMBED_MODEL: 'text-embedding-3-small' };
  const gro = await setup.agent({ model: 'claude-haiku-5-5', env, ...options });
  const { requests } = setup.provider;
  return {
    ...setup,
    gro,
    embedded: () => requests.flatMap(({ texts }) => texts ?? []).join('\n'),
    summarised: () =>
      requests
        .filter(isSummary)
        .map(({ raw }) => raw.toString())
        .join('\n'),
  };
}

/** A search waits for the pages to be embedded. */
async function search({ gro, script }, query) {
  script(call('search_pages', { query }));
  await gro.prompt('Look it up.');
}

test("another vendor's embedder and summariser get no secret and no private text, but the session's model does", async () => {
  const setup = await session({ summarizerModel: 'gpt-6-luna' });
  await setup.gro.prompt(PROMPT);
  await setup.gro.compact();
  await search(setup, `mongosh -p ${PASSWORD} <private>salary</private> wanted`);
  for (const sent of [setup.embedded(), setup.summarised()]) {
    expect(sent).toContain('Deploy the shop');
    expect(sent).toContain('Then restart the cart');
    expect(sent).not.toMatch(HIDDEN);
  }
  expect(setup.embedded()).toContain('wanted');
  expect(setup.lastText()).toContain(`Run mongosh -p ${PASSWORD} first`);
});

test("a summariser at the session's own endpoint gets every word", async () => {
  const { gro, summarised } = await session();
  await gro.prompt(PROMPT);
  await gro.compact();
  expect(summarised()).toContain(PASSWORD);
});

test('private text stays private when its opening tag is cut from a long prompt', async () => {
  const setup = await session({ summarizerModel: 'gpt-6-luna', contextTokens: 8000 });
  const filler = 'Deploy the shop.\n'.repeat(1500);
  await setup.gro.prompt(`${filler}<private>${'The salary is high.\n'.repeat(1000)}</private> Then restart the cart.`);
  expect(setup.lastText()).toMatch(/Cut to fit.*salary/);
  await setup.gro.compact();
  await search(setup, 'cart');
  for (const sent of [setup.embedded(), setup.summarised()]) {
    expect(sent).toContain('Deploy the shop');
    expect(sent).not.toMatch(HIDDEN);
  }
});
