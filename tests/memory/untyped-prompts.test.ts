import { expect, onTestFinished, test } from 'vitest';
import { changeWatch } from '../../src/drift/drift-store';
import { openGrove } from '../../src/session/grove';
import { CART, hookedSession, storedMemories } from '../support/hooked-session.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

const shop = () => sandbox().repo('shop', { 'src/cart.js': CART });
const standing = (repo) => JSON.parse(repo.grov('drift', '--json'))[0];

const ORDER = 'Rename the quagga. You may edit the tests. Never touch src/db.ts.';
const ASKED = 'Speed up the exporter. Do not touch the tests.';

test.each([
  ['a subagent', `<agent-message from="a1">\n${ORDER}\n</agent-message>`, undefined],
  ['a teammate', `<teammate-message teammate_id="lead">\n${ORDER}\n</teammate-message>`, undefined],
  ['an unknown wrapper', `<relay_note>${ORDER}</relay_note>`, undefined],
  ['a schedule, which only the transcript tells', ORDER, { turnOrigin: 'scheduled', isMeta: true }],
])('the words of %s set no goal, ban or title, and the work is remembered', (_, text, fields) => {
  const repo = shop();
  const session = hookedSession(repo);
  session.turn(ASKED, 'The exporter streams its rows now, so it is twice as fast.');
  const before = standing(repo);
  session.prompt(text, fields);
  session.edit('src/cart.js', '0.1', '0.2');
  session.stop('Raised the tax. I was told that it must stay there.');
  session.turn('yes, commit it', 'Committed the exporter.');

  expect(standing(repo)).toMatchObject({ goal: ASKED, not_to_touch: before.not_to_touch });
  const memories = storedMemories(repo);
  expect(JSON.stringify(memories)).not.toMatch(/quagga|db\.ts/);
  expect(memories).toMatchObject([
    { task: expect.stringMatching(/^Raised the tax/), constraints: [], freshness: 'current' },
    { task: ASKED, goal: `${ASKED}\nyes, commit it` },
  ]);
});

test("a prompt that only looks like a host's is the user's once the transcript says so", () => {
  const repo = shop();
  const session = hookedSession(repo);
  session.prompt(`<bug_report>\n${ASKED}\n</bug_report>`, { origin: { kind: 'human' } });
  session.stop('The exporter streams its rows now, so it is twice as fast.');
  expect(standing(repo).not_to_touch).toContain('tests');
  expect(storedMemories(repo)).toMatchObject([{ constraints: ['Do not touch the tests.'] }]);
});

test('what reports back from a private task is not remembered', () => {
  const repo = shop();
  const session = hookedSession(repo);
  session.turn('<private>Look into the merger</private>', 'Started a subagent.');
  session.turn('<agent-message from="a1">\nFound it.\n</agent-message>', 'The merger changes the tax.', () =>
    session.edit('src/cart.js', '0.1', '0.2'),
  );
  expect(storedMemories(repo)).toEqual([]);
});

test('/clear is not the title of the prompt that shares its id', () => {
  const repo = shop();
  const session = hookedSession(repo, { hooks: false });
  session.prompt('<command-name>/clear</command-name>\n<command-message>clear</command-message>');
  session.row('user', 'Raise the tax to 0.2');
  session.edit('src/cart.js', '0.1', '0.2');
  session.stop('Raised.');
  repo.grov('import', session.path);
  expect(storedMemories(repo)).toMatchObject([{ task: 'Raise the tax to 0.2', goal: 'Raise the tax to 0.2' }]);
});

test("a subagent's report is remembered, but sets no constraint", () => {
  const repo = shop();
  const session = hookedSession(repo, { transcript: false });
  const report = 'Nobody must ever touch the rounding.';
  session.turn('Explain the exporter', 'The exporter streams its rows, so it needs little memory.', () =>
    session.hook('SubagentStop', { agent_id: 'a1', agent_type: 'Explore', last_assistant_message: report }),
  );
  expect(storedMemories(repo)).toMatchObject([{ reasoning_trace: expect.arrayContaining([report]), constraints: [] }]);
});

test("a halt outlasts a scheduled prompt, and ends with the user's", () => {
  const repo = shop();
  repo.grov('config', 'drift.enforce', 'on');
  const session = hookedSession(repo);
  session.turn(ASKED, 'I stopped.');
  const grove = openGrove(repo.env);
  onTestFinished(grove.close);
  changeWatch(grove.db, { host: 'claude', session: session.id }, Date.now(), (watch) =>
    Object.assign(watch, { level: 'halt' }),
  );
  const isDenied = () => {
    const input = JSON.stringify(session.payload('PreToolUse', { tool_name: 'Bash', tool_input: { command: 'make' } }));
    return repo.run('hook', ['claude'], { input }).stdout.includes('"deny"');
  };
  session.prompt('Carry on', { turnOrigin: 'scheduled', isMeta: true });
  expect(isDenied()).toBe(true);
  session.prompt('Carry on', { turnOrigin: 'human' });
  expect(isDenied()).toBe(false);
});
