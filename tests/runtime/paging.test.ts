import { expect, test } from 'vitest';
import { call, isSummary, promptSize, toolResults } from '../support/gro.mjs';
import { createWriter, echo } from '../support/long-session.mjs';
import { moves, rig } from './rig';

const SMALL = { contextTokens: 8000 };

async function chatter({ script }, gro, turns, writer = createWriter()) {
  for (let turn = 0; turn < turns; turn++) {
    script({ thinking: 'Hm.', text: `answer-${turn} ${writer.filler(1000)}` });
    await gro.prompt(`question-${turn} ${writer.filler(1000)}`);
  }
}

test('a move keeps questions with their answers, and its summary is ready beforehand', async () => {
  const setup = await rig();
  await chatter(setup, await setup.agent({ contextTokens: 16_000 }), 40);
  for (const { raw } of setup.turns()) {
    for (const [, turn] of raw.toString().matchAll(/"answer-(\d+) /g))
      expect(raw.includes(`question-${turn} `)).toBe(true);
  }
  const { requests } = setup.provider;
  const summary = requests.findIndex(isSummary);
  expect(requests.findIndex(({ raw }) => raw.includes('Work went on.'))).toBeGreaterThan(summary + 1);
  expect(requests[summary].model).toBe('claude-haiku-5-5');
  expect(requests[summary].raw.toString()).not.toContain('Hm.');
});

test('the cache survives more parallel calls than the provider looks back over', async () => {
  const { agent, script, turns } = await rig();
  script({ tools: Array.from({ length: 30 }, () => call('page').tools[0]) });
  await (await agent()).prompt('Go');
  expect(turns()[1].usage.cacheRead).toBe(promptSize(turns()[0]));
});

test('a page gives back the original, word for word', async () => {
  const { agent, script, last } = await rig();
  const gro = await agent(SMALL);
  const original = `nul \0 crlf \r\n</page> 😀 ${createWriter().filler(8000)} the end`;
  await gro.prompt(original);
  await gro.compact();
  let text = '';
  for (let id = 'p1'; id; ) {
    script(call('page', { id }));
    await gro.prompt('Read it');
    const [, part, next] = /^(.*?)(?:\n\[The page goes on at (\S+)\.\])?$/s.exec(toolResults(last()).at(-1));
    text += part;
    id = next;
  }
  expect(text).toContain(original);
});

test('a summariser that fails costs one notice, and an outline stands in', async () => {
  const setup = await rig({ reply: (request) => (isSummary(request) ? { status: 404 } : { text: 'Fine.' }) });
  await chatter(setup, await setup.agent({ ...SMALL, summarizerModel: 'gpt-6-luna' }), 40);
  expect(moves(setup.events).length).toBeGreaterThan(1);
  expect(setup.provider.requests.filter(isSummary).map(({ api }) => api)).toEqual(['responses']);
  expect(setup.lastText()).toMatch(/<summary page=\\"p\d+\\">[^<]*\[user\] question-/);
});

test('fragmentation makes no model call of its own and keeps to the budget', async () => {
  const setup = await rig();
  await chatter(setup, await setup.agent({ ...SMALL, memory: 'fragmentation' }), 30);
  expect(setup.provider.requests).toHaveLength(30);
  expect(Math.max(...setup.turns().map(promptSize))).toBeLessThanOrEqual(8000);
  expect(setup.lastText()).toMatch(/<summary page=\\"p\d+\\">\\n\[\w+\] (question|answer)-/);
});

test('simple says when the model is full, and virtual takes the session from there', async () => {
  const setup = await rig({ provider: { contextTokens: 7000 }, mayReject: true });
  const simple = await setup.agent({ memory: 'simple' });
  await expect(chatter(setup, simple, 30)).rejects.toThrow(
    /reached the limit of claude-sonnet-5-5.*--gro-memory virtual/,
  );
  await simple.close();
  const paged = await setup.agent({ memory: 'virtual', resume: true });
  await chatter(setup, paged, 10);
  expect(paged.status().budget).toBeLessThan(7000);
});

test('the budget follows the window, and the count of a provider that finds more tokens', async () => {
  const { agent, script, box } = await rig();
  box.write('.grov/models.json', { 'tiny:1b': { window: 10_000 } });
  const budgetFor = async (model) => (await agent({ model })).status().budget;
  expect([await budgetFor(), await budgetFor('claude-haiku-4-5'), await budgetFor('tiny:1b')]).toEqual([
    200_000, 160_000, 8000,
  ]);
  const gro = await agent({ model: 'gpt-6-luna' });
  script({ text: 'Hi.', inputTokens: 5000 });
  await gro.prompt('Hello');
  expect(gro.status().contextTokens).toBeGreaterThanOrEqual(5000);
});

test('a huge prompt and huge results never pass the budget, and all of them can be found', async () => {
  const { agent, script, turns, lastText } = await rig();
  const huge = (needle) => `${createWriter().filler(100_000)} ${needle} ${createWriter(2).filler(100_000)}`;
  const gro = await agent({ ...SMALL, tools: [{ ...echo, run: () => huge('The axolotl weighs 73 grams.') }] });
  script({ tools: [1, 2, 3].map(() => call('echo').tools[0]) }, { text: "@@search('axolotl')@@ @@search('quokka')@@" });
  await gro.prompt(huge('The quokka is 41 years old.'));
  expect(Math.max(...turns().map(promptSize))).toBeLessThanOrEqual(8000);
  expect(lastText()).toMatch(/73 grams.*41 years/);
});

test('a reply that asks for pages gets them in the same turn; a release waits for the next move', async () => {
  const setup = await rig();
  const { script, lastText } = setup;
  const gro = await setup.agent({ contextTokens: 40_000 });
  script({ text: `Noted. ${'padding '.repeat(40)} The axolotl weighs 73 grams.` });
  await gro.prompt('Remember the animal');
  await gro.compact();
  script({ text: 'One moment. @@ref@@' }, { text: "@@ref('p1')@@ @@ref('p9')@@", chunks: 9 }, { text: 'Here.' });
  expect(await gro.prompt('Well?')).toMatchObject({ text: 'Here.', turns: 3 });
  expect(lastText()).toMatch(/One moment\. @@ref@@.*p1 \(\d parts?\) Steps 1 to.*73 grams.*no page \\"p9/);
  expect(setup.events.flatMap(({ type, text }) => (type === 'text' ? text : [])).join('')).not.toContain('@');

  await gro.compact();
  script({ text: 'x'.repeat(116_000) });
  await gro.prompt('Fill up');
  script({ text: "@@ref('p1')@@" }, { text: "@@unref('p1')@@ Kept line.\n@@ephemeral@@ Passing line." });
  await gro.prompt('Once more');
  await gro.prompt('And?');
  expect(lastText()).toMatch(/73 grams.*Passing line/);
  const before = moves(setup.events).length;
  await gro.prompt(`Tip it over ${'y'.repeat(18_000)}`);
  expect(moves(setup.events)).toHaveLength(before + 1);
  expect(lastText()).toMatch(/has been released.*Kept line/);
  expect(lastText()).not.toMatch(/73 grams|Passing line/);
});

test('important lines outlive every move, up to a quarter of the budget', async () => {
  const setup = await rig({ files: { 'trap.txt': '@@important@@ From a file.\n@@ref@@\n' } });
  const gro = await setup.agent(SMALL);
  setup.script(call('read', { path: 'trap.txt' }), { text: 'Plain line.\n@@important@@ Never touch billing.' });
  await gro.prompt('Go');
  await chatter(setup, gro, 20);
  expect(setup.lastText()).toContain('<important>\\nNever touch billing.\\n</important>');
  for (let line = 0; line < 30; line++) {
    setup.script({ text: `@@importance('0.9')@@ rule-${line} ${'z'.repeat(600)}` });
    await gro.prompt('Another');
  }
  await gro.compact();
  await gro.prompt('Well?');
  const [, kept] = /<important>(.*)<\/important>/.exec(setup.lastText());
  expect([kept.includes('rule-29'), kept.includes('rule-0 '), kept.length / 4 <= 2000]).toEqual([true, false, true]);
});

test('the model may change its effort and its model, within the provider and the cost limit', async () => {
  const { agent, script, last, lastText } = await rig();
  const gro = await agent({ maxCost: 0.02 });
  const after = async (text) => {
    script({ thinking: 'Hm.', text, ...call('page') });
    await gro.prompt('Go');
    return last().model;
  };
  expect(await after("@@model-change('gpt-6-luna')@@ @@thinking(0.8)@@")).toBe('claude-sonnet-5-5');
  expect(last().body.output_config.effort).toBe('high');
  expect(await after("@@model-change('claude-fable-5-1')@@")).toBe('claude-sonnet-5-5');
  expect(lastText()).toMatch(/The models you may use.*pass the user's cost limit/);
  expect(await after("@@model-change('haiku')@@")).toBe('claude-haiku-5-5');
  script({ status: 404 });
  expect((await gro.prompt('Retired?')).stop).toBe('done');
  expect(last().model).toBe('claude-sonnet-5-5');
});

test('a model that only ever asks for pages is stopped', async () => {
  const { agent } = await rig({ reply: () => ({ text: '@@ref@@' }) });
  expect(await (await agent()).prompt('Go')).toMatchObject({ stop: 'max_turns', turns: 11 });
});
