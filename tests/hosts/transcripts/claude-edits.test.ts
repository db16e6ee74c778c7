// Edits in Claude Code's transcripts that no finished call of the main loop leads to.
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { readClaudeTranscript } from '../../../src/hosts/transcripts/claude';
import { checkpointBranch, claudeSession } from '../../support/checkpoint-branch.mjs';
import { storedMemories } from '../../support/hooked-session.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

const ROOT = '/Users/ann/shop';
const [OLD, NEW] = ['export const tax = 0.1;', 'export const tax = 0.2;'];
const shop = (text = NEW) => sandbox().repo('shop', { 'src/cart.js': `${text}\n` });

function working(prompt, file, start = undefined) {
  const session = claudeSession(ROOT, start);
  session.prompt(prompt);
  if (file) session.edit(file, OLD, NEW);
  return session;
}

/** Each edit as "prompt: file", under the prompt of its turn. */
async function editsIn(parent, files) {
  const box = sandbox();
  for (const [name, text] of Object.entries(files)) box.write(`session/subagents/${name}`, text);
  const path = box.write('session.jsonl', parent);
  const events = await Readable.from(readClaudeTranscript(path, { offset: 0, torn: 0 })).toArray();
  const promptOf = (id) => events.find(({ type, turn }) => type === 'prompt' && turn === id).text;
  return events.flatMap(({ turn, tool }) =>
    (tool?.changes ?? []).map((change) => `${promptOf(turn)}: ${change.path.replace(`${ROOT}/`, '')}`),
  );
}

test('a checkpoint that was made while a subagent worked has its edits', () => {
  const repo = shop();
  const session = working('Have the tax raised');
  session.runningSubagent((agent) => agent.edit('src/cart.js', OLD, NEW));
  checkpointBranch(repo, [{ session }]);
  repo.grov('import', '--checkpoints');
  expect(storedMemories(repo)).toMatchObject([{ status: 'partial', freshness: 'current' }]);
});

test("an interrupted subagent's edits stay with the turn that started it", async () => {
  const parent = working('First');
  parent.call('Agent', {}, '[Request interrupted by user for tool use]');
  parent.prompt('Second');
  const text = parent.text().replace('"type":"tool_result"', '"is_error":true,"type":"tool_result"');
  const files = { 'agent-a1.jsonl': working('Go', 'a.js').text(), 'agent-a1.meta.json': '{"toolUseId":"toolu_1"}' };
  expect(await editsIn(text, files)).toEqual(['First: a.js']);
});

test('a subagent in the background that never reports back has still edited', async () => {
  const parent = working('First');
  parent.call('Agent', {}, 'Launched.', { status: 'async_launched', agentId: 'a1' });
  parent.prompt('Second');
  expect(await editsIn(parent.text(), { 'agent-a1.jsonl': working('Go', 'a.js').text() })).toEqual(['First: a.js']);
});

test("a resumed subagent's edits go once each to the turn that asked for them", async () => {
  const later = '2026-03-01T11:00Z';
  const turns = [working('First'), working('Second', undefined, later)];
  for (const turn of turns) turn.call('Task', {}, 'Done.', { status: 'completed', agentId: 'a1' });
  const files = { 'agent-a1.jsonl': working('Go', 'a.js').text() + working('Go on', 'b.js', later).text() };
  expect(await editsIn(turns.map((turn) => turn.text()).join(''), files)).toEqual(['First: a.js', 'Second: b.js']);
  expect(await editsIn(turns[0].text(), files)).toEqual(['First: a.js', 'First: b.js']);
});

test("a subagent's edit of text that it was not shown is pinned by its whole lines", () => {
  const block = (line) => `rates = {\n${line}\n  vat`;
  const repo = shop(`const ${block('  tax: rateFor(country),')}: 19,\n};`);
  const session = working('Have the tax looked up');
  const edit = { old_string: block('  tax: defaultRate * 2,'), new_string: block('  tax: rateFor(country),') };
  session.subagent((agent) => agent.call('Edit', { file_path: `${ROOT}/src/cart.js`, ...edit }));
  checkpointBranch(repo, [{ session }]);
  repo.grov('import', '--checkpoints');
  expect(storedMemories(repo)).toMatchObject([{ freshness: 'current' }]);
  repo.write('src/cart.js', `const ${edit.old_string}: 19,\n};\n`);
  expect(storedMemories(repo)).toMatchObject([{ freshness: 'changed' }]);
});

test("a plan whose row has the previous session's id is one memory with the work that followed", () => {
  const repo = shop();
  const session = working('Implement the plan: raise the tax. Never round twice.', 'src/cart.js');
  checkpointBranch(repo, [{ session, text: session.text().replace(session.id, 'planning') }]);
  repo.grov('import', '--checkpoints');
  expect(storedMemories(repo)).toMatchObject([{ session: session.id, freshness: 'current' }]);
});
