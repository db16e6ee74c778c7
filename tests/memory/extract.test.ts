import '../drift/rig';
import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { correct } from '../../src/memory/remember';
import { agentSession, fakeProvider, held, shop } from '../drift/rig';
import { inOrder } from '../fakes/provider.mjs';
import { CART, raiseTax, storedMemories } from '../support/hooked-session.mjs';
import { DEFAULT_MODELS, query, written } from '../support/own-models.mjs';
import { eventually } from '../support/sandbox.mjs';

const SAID = 'Raised `taxRate` to 0.2 because the rate changed in January. A lookup table was too slow.';
const REWRITE = {
  goal: 'Charge the new sales tax.',
  reasoning_trace: ['`taxRate` in `src/tax.js` is 0.2 since January.'],
  decisions: [{ choice: 'A constant', reason: 'it is read on every request', rejected: ['a lookup table'] }],
  constraints: ['Old invoices keep their rate.'],
  dead_ends: ['A lookup table was too slow.'],
  keywords: ['VAT', 'levy'],
};

async function extracting(answers, settings) {
  const repo = shop(settings);
  const provider = await fakeProvider(inOrder(...answers));
  const open = (options) => agentSession(repo, { provider, uses: ['EXTRACT'], ...options });
  return { repo, provider, open, session: await open() };
}

async function work(session, prompt = 'Raise the tax to 0.2', answer = SAID, file = 'src/tax.js') {
  await session.prompt(prompt);
  await session.edit(file, '', `export const taxRate = ${JSON.stringify(prompt)};\n`);
  await session.stop(answer);
}

test('a memory is stored at once, then rewritten, found by its new words, and exported whole', async () => {
  const answer = held(written(REWRITE));
  const { repo, provider, session, open } = await extracting([answer.promise]);
  await work(session);
  const [basic] = session.memories();
  expect(basic.reasoning_trace).toEqual([SAID]);
  answer.release();
  await session.idle();
  const [memory] = session.memories();
  expect(memory).toMatchObject({ ...REWRITE, task: basic.task, request: basic.goal, pins: basic.pins, revision: 2 });
  expect(provider.requests).toMatchObject([{ model: 'claude-haiku-5-5', key: 'dummy-key' }]);
  expect(repo.grov('show', memory.id)).toMatch(
    /written by claude-haiku-5-5[\s\S]*rejected: a lookup table[\s\S]*Dead ends/,
  );
  expect(repo.grov('recall', 'VAT levy', '--json')).toContain(memory.id);
  expect((await (await open()).prompt('Raise the tax to 0.3')).context).toContain(
    'Dead end: "A lookup table was too slow."',
  );
  expect(repo.grov('status')).toMatch(/model calls today: \$0\.000\d of \$0\.50/);

  const other = shop();
  other.grov('import', '--here', other.write('export.jsonl', repo.grov('export')));
  expect(storedMemories(other)).toMatchObject([{ ...REWRITE, request: basic.goal, written_by: 'claude-haiku-5-5' }]);
});

test('what the turn never saw is dropped, and so is a secret', async () => {
  const invented = {
    goal: 'Fix `computeLevy`.',
    reasoning_trace: ['See src/levy.js.', 'TaxService caches it.', '`taxRate` is 0.2; password=hunter22'],
    decisions: [{ choice: 'Call round_half()', reason: '' }],
    keywords: ['tax.js', 'levy.yml'],
  };
  const { session } = await extracting([written(invented)]);
  await work(session);
  await session.idle();
  expect(session.memories()).toMatchObject([
    {
      goal: 'Raise the tax to 0.2',
      reasoning_trace: ['`taxRate` is 0.2; password=[redacted]'],
      decisions: [],
      keywords: ['tax.js'],
    },
  ]);
});

test('with nothing worth keeping, a memory stays listed and is not offered', async () => {
  const { repo, session, open } = await extracting([{ text: '```json\n{"worth_keeping": false}\n```' }]);
  await work(session);
  await session.idle();
  expect(repo.grov('status')).toContain('trivial');
  const next = await open();
  expect([await next.prompt('Raise the tax to 0.2'), await next.read('src/tax.js')]).toEqual([{}, {}]);
});

test('a repeat with nothing worth keeping does not hide the first answer', async () => {
  const { session, open } = await extracting([written(REWRITE), { text: '{"worth_keeping": false}' }]);
  for (const asker of [session, await open()]) {
    await asker.prompt('Where is the tax rate of the cart set?');
    await asker.read('src/cart.js', CART);
    await asker.stop('It is `tax` at src/cart.js:1, which `total` applies to the net sum.');
    await asker.idle();
  }
  const [repeat, first] = session.memories();
  expect([repeat.trivial, first.superseded_by]).toEqual([true, repeat.id]);
  expect((await (await open()).prompt('Where is the tax rate of the cart set?')).context).toContain(
    first.id.slice(0, 10),
  );
});

test('a follow-up keeps the rewrite, and only one with news is sent again, a bounded number of times', async () => {
  const second = held(written({ ...REWRITE, reasoning_trace: ['Tested as well.'] }));
  const { provider, session } = await extracting([written(REWRITE), second.promise]);
  await work(session);
  await session.idle();
  await session.prompt('commit it');
  await session.stop('Committed.');
  await session.stop('Committed.');
  await session.idle();
  expect(provider.requests).toHaveLength(1);
  expect(session.memories()).toMatchObject([
    { ...REWRITE, reasoning_trace: [...REWRITE.reasoning_trace, 'Committed.'], revision: 3 },
  ]);

  await work(session, 'also add a test for it', 'Added a test.', 'tests/tax.test.js');
  expect(session.memories()[0]).toMatchObject({
    keywords: REWRITE.keywords,
    files_touched: ['src/tax.js', 'tests/tax.test.js'],
  });
  second.release();
  await session.idle();
  expect(session.memories()[0].reasoning_trace).toEqual(['Tested as well.']);
  for (const round of [1, 2, 3, 4, 5]) {
    await work(session, 'continue', `Added test ${round}.`, `tests/${round}.js`);
    await session.idle();
  }
  expect(provider.requests).toHaveLength(6);
  expect(session.memories()[0].reasoning_trace).toEqual(['Added test 5.', 'Tested as well.']);
});

test.each([
  ['a refusal', { text: 'I cannot help with that.', stop: 'refusal' }, 2],
  ['bad JSON', { text: '{"worth_keeping": true, "goal": ' }, 2],
  ['the wrong shape', written({ reasoning_trace: 'one' }), 2],
  ['a bad key', { status: 401 }, 1],
])('%s leaves the memory whole, and is not paid for again', async (_, answer, calls) => {
  const { repo, provider, session } = await extracting([answer]);
  await work(session);
  const basic = session.memories();
  await session.idle();
  await session.stop(SAID);
  await session.idle();
  expect(session.memories()).toEqual(basic);
  expect(provider.requests).toHaveLength(calls);
  expect(readFileSync(`${repo.env.HOME}/.grov/faults.log`, 'utf8')).toContain('job extract');
});

test('after a rate limit or an outage it is tried again, and only with the same key', async () => {
  const busy = (status) => ({ status, headers: { 'retry-after-ms': '1' } });
  const { repo, provider, session, open } = await extracting([busy(429), busy(529), busy(500), written(REWRITE)]);
  await work(session);
  const basic = session.memories();
  await session.idle();
  expect(session.memories()).toEqual(basic);
  expect(query(repo, "SELECT attempts FROM jobs WHERE kind = 'extract'")).toEqual([{ attempts: 1 }]);

  query(repo, 'UPDATE jobs SET run_at = ?', Date.now());
  const stranger = await open({ env: { ANTHROPIC_API_KEY: 'another-key' } });
  await work(stranger, 'Speed up the exporter', 'It streams now.', 'src/export.js');
  await eventually(() => stranger.memories().some(({ written_by }) => written_by));
  await (await open()).stop('Hello.');
  await eventually(() => session.memories().every(({ written_by }) => written_by));
  const keysFor = (words) => provider.requests.filter(({ raw }) => raw.includes(words)).map(({ key }) => key);
  expect(keysFor('Raise the tax')).toEqual(Array(4).fill('dummy-key'));
  expect(keysFor('exporter')).toEqual(['another-key']);
  const folder = `${repo.env.HOME}/.grov`;
  for (const file of readdirSync(folder))
    expect(readFileSync(`${folder}/${file}`, 'latin1')).not.toMatch(/dummy-key|another-key/);
});

test("a person's correction outlives a rewrite that is under way", async () => {
  const answer = held(written(REWRITE));
  const { repo, provider, session } = await extracting([answer.promise]);
  await work(session);
  await eventually(() => provider.requests.length === 1);
  const [{ id, project }] = session.memories();
  const note = { text: 'The rate is 0.19.', cwd: repo.dir, author: 'dev' };
  const corrected = await correct(session.grove.db, { project, root: repo.dir, excluded: [] }, id, note, Date.now());
  answer.release();
  await session.idle();
  expect(session.memories()).toEqual([corrected]);
});

test('a memory that is forgotten while the model thinks stays so', async () => {
  const answer = held(written(REWRITE));
  const { repo, provider, session } = await extracting([answer.promise]);
  await work(session);
  await eventually(() => provider.requests.length === 1);
  repo.grov('forget', session.memories()[0].id);
  answer.release();
  await session.idle();
  expect([session.memories(), query(repo, 'SELECT * FROM rewrites')]).toEqual([[], []]);
});

test("a contradiction supersedes the author's own captured memory, and no person's or teammate's", async () => {
  const { repo, provider, session, open } = await extracting([
    written(REWRITE),
    written(REWRITE),
    written({ contradicts: [1, 2, 3, 9] }),
  ]);
  await work(session);
  await work(
    await open({ env: { GROV_AUTHOR: 'teammate' } }),
    'Raise the tax on books',
    'Books pay it, by Ouagadougou law.',
    'src/books.js',
  );
  repo.grov('remember', 'The tax must be raised every January');
  await session.idle();
  const elsewhere = await fakeProvider(() => written(REWRITE));
  const later = await open();
  await later.prompt('Why do we raise the tax to 0.2?');
  await work(await open({ provider: elsewhere }), 'Raise the tax for Timbuktu', 'Timbuktu pays more.', 'src/mali.js');
  await later.stop('We no longer do: the law that raised the tax was repealed, so it must go back to 0.1.');
  await later.idle();

  const byTask = (words) => session.memories().find(({ task }) => task.includes(words));
  const [older, newer] = [byTask('Raise the tax to'), byTask('Why do we')];
  expect(session.memories().flatMap(({ id, superseded_by }) => (superseded_by ? [[id, superseded_by]] : []))).toEqual([
    [older.id, newer.id],
  ]);
  expect(repo.grov('show', older.id)).toMatch(new RegExp(`superseded by ${newer.id}[\\s\\S]*since January`));
  const { context } = await (await open()).prompt('Raise the tax to 0.2');
  expect(context).toContain('Why do we');
  expect(context).not.toContain('[Task: Raise the tax to 0.2]');
  expect(provider.requests.at(-1).raw.toString()).not.toMatch(/Timbuktu|books|every January/);
});

test('nothing is sent past the daily cap', async () => {
  const { repo, provider, session } = await extracting([{ ...written(REWRITE), outputTokens: 3000 }], {
    dailyCap: 0.003,
  });
  await work(session);
  await session.idle();
  await work(session, 'Speed up the exporter', 'It streams now.', 'src/export.js');
  await session.idle();
  expect(provider.requests).toHaveLength(1);
  expect(query(repo, 'SELECT purpose, detail FROM spend')).toEqual([{ purpose: 'extract', detail: null }]);
});

test('imported history is sent only on request, after an estimate', async () => {
  const { repo, provider, session } = await extracting([written({ keywords: ['VAT'] })]);
  const env = { ...DEFAULT_MODELS, ANTHROPIC_API_KEY: 'dummy-key', ANTHROPIC_BASE_URL: provider.url };
  const grov = async (...args) => (await repo.runAsync('grov', args, { env })).stdout;
  await grov('import', raiseTax(repo, { hooks: false }).path);
  await session.stop('Hello.');
  await session.idle();
  expect(await grov('extract')).toMatch(
    /^1 memory would go to claude-haiku-5-5 at 127.*input tokens, \$0\.000\d[\s\S]*Nothing was sent/,
  );
  expect(provider.requests).toEqual([]);
  expect(await grov('extract', '--yes')).toContain('Rewrote 1 memory');
  await grov('import', `${repo.env.HOME}/.claude/projects`);
  expect(storedMemories(repo)).toMatchObject([{ keywords: ['VAT'] }]);
  expect(await grov('extract', '--yes')).toBe('Nothing to rewrite.\n');
});
