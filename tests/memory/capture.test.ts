import { appendFileSync, readdirSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { CART, hookedSession, raiseTax, storedMemories } from '../support/hooked-session.mjs';
import { useRealProcesses } from '../support/runners.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

const shop = (box = sandbox()) => box.repo('shop', { 'src/cart.js': CART });
const storedBytes = (repo) =>
  readdirSync(repo.path('../.grov'), { withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ name }) => readFileSync(repo.path(`../.grov/${name}`), 'latin1'))
    .join('');

describe.each([
  ['the transcript', true],
  ['the hooks alone', false],
])('from %s', (_, transcript) => {
  test('a finished turn becomes a memory', () => {
    useRealProcesses();
    const repo = shop();
    repo.write('README.md', 'Shop\n\nA shop.\n');
    hookedSession(repo, { transcript }).turn(
      'Raise the tax to 0.2. Never round before adding tax.',
      'Raised the tax in the cart.\n\nI kept the constant because the invoice imports it.',
      (agent) => {
        agent.read('README.md');
        agent.edit('src/cart.js', '0.1', '0.2');
        agent.run('npm test', 'Exit code 1\nnpm error Missing script: "test"\nnpm notice');
        agent.run('ls');
        agent.run('node --test');
      },
    );
    expect(storedMemories(repo)).toMatchObject([
      {
        task: 'Raise the tax to 0.2. Never round before adding tax.',
        status: 'complete',
        reasoning_trace: ['Raised the tax in the cart.', 'I kept the constant because the invoice imports it.'],
        decisions: [{ choice: 'I kept the constant', reason: 'because the invoice imports it.' }],
        constraints: ['Never round before adding tax.'],
        commands: [{ failed: 'npm test', error: 'npm error Missing script: "test"', worked: 'node --test' }],
        files_touched: ['src/cart.js', 'README.md'],
        files: [
          { path: 'src/cart.js', action: 'changed', lines: [[1, 1]] },
          { path: 'README.md', action: 'read', lines: [[1, 3]] },
        ],
        author: 'dev',
        host: 'claude',
        branch: 'main',
        revision: 1,
        visibility: 'project',
        freshness: 'current',
      },
    ]);
  });

  test('a follow-up joins its task, whose pins follow the later edit', () => {
    const repo = shop();
    const session = hookedSession(repo, { transcript });
    session.turn('Should the cart charge more tax?', 'The rate went up in January. Shall I raise it?', (agent) =>
      agent.read('src/cart.js'),
    );
    expect(storedMemories(repo)).toMatchObject([{ status: 'question' }]);
    session.turn('yes, do it', 'Set to 0.2.', (agent) => agent.edit('src/cart.js', '0.1', '0.2'));
    session.turn('thanks!', 'You are most welcome, and have a very pleasant afternoon.');
    session.turn('no, make it 0.25', 'Set to 0.25.', (agent) => agent.edit('src/cart.js', '0.2', '0.25'));
    expect(storedMemories(repo)).toMatchObject([
      {
        task: 'Should the cart charge more tax?',
        status: 'complete',
        revision: 3,
        freshness: 'current',
        reasoning_trace: ['Set to 0.25.', 'Set to 0.2.', 'The rate went up in January. Shall I raise it?'],
      },
    ]);
  });

  test('an interrupted turn is partial, as is one whose host was killed, until it is continued', () => {
    const repo = shop();
    const session = hookedSession(repo, { transcript });
    session.prompt('Raise the tax to 0.2');
    session.edit('src/cart.js', '0.1', '0.2');
    session.hook('Interrupt');
    expect(storedMemories(repo)).toMatchObject([{ status: 'partial', freshness: 'current' }]);
    session.prompt('Write a discount module');
    session.write('src/discount.js', 'export const discountRate = 0.05;\n');
    session.prompt('continue');
    expect(storedMemories(repo).map(({ status }) => status)).toEqual(['partial', 'partial']);
    session.stop('The discount module is in place.');
    expect(storedMemories(repo).map(({ status }) => status)).toEqual(['complete', 'partial']);
  });

  test('no secret, private text, file content or tool output reaches the store', () => {
    useRealProcesses();
    const repo = shop();
    const key = `ghp_${'a1B2'.repeat(9)}`;
    hookedSession(repo, { transcript }).turn(
      `Deploy the shop with ${key} <private>zebracorn</private>`,
      'Deployed with DB_PASSWORD=swordfish.\n```js\nconst quagga = 1;\n```',
      (agent) => {
        agent.read('src/cart.js');
        agent.write('src/deploy.js', 'export const okapiRegion = "north";\n');
        agent.run('cat > notes.txt <<EOF\nnarwhal\nEOF', 'Exit code 1\nerror: disk is full\ntapir');
      },
    );
    expect(storedMemories(repo)).toMatchObject([{ task: 'Deploy the shop with [redacted]' }]);
    expect(storedBytes(repo)).toContain('Deploy the shop');
    expect(storedBytes(repo)).not.toMatch(/a1B2a1|zebracorn|swordfish|quagga|okapi|narwhal|tapir|reduce/i);
  });
});

test('small talk, host markup, wake-ups and injected text are never a task', () => {
  const repo = shop();
  const session = hookedSession(repo);
  const chatter = 'Certainly, that is a long and friendly answer about nothing at all.';
  for (const prompt of [
    'hi there!',
    'Thanks, that worked great',
    '<task-notification>\n<summary>The nightly export finished</summary>\n</task-notification>',
    '<grove-wake>A message about the exporter is waiting</grove-wake>',
    '<grove-memory>\n[Task: Raise the tax]\n</grove-memory>',
    '<command-name>/model</command-name>',
    '<private>Is my salary too low?</private>',
    'run the tests',
  ]) {
    session.turn(prompt, chatter);
  }
  expect(storedMemories(repo)).toEqual([]);
});

test('an answer is pinned to the lines that it cites', () => {
  const repo = shop();
  hookedSession(repo).turn('How is the cart total computed?', '`total` adds the prices, and rounds last.', (agent) =>
    agent.read('src/cart.js'),
  );
  expect(repo.grov('recall', 'how is the cart total computed')).toContain('Files: src/cart.js:3-5');
  repo.write('src/cart.js', CART.replace('0.1', '0.3'));
  expect(storedMemories(repo)).toMatchObject([{ status: 'question', freshness: 'current' }]);
  repo.write('src/cart.js', CART.replace('round', 'floor'));
  expect(storedMemories(repo)).toMatchObject([{ freshness: 'changed' }]);
});

test("a background subagent's edit and findings join the task that started it", () => {
  const repo = shop();
  const session = hookedSession(repo);
  session.turn('Raise the tax to 0.2', 'A subagent is on it.', () =>
    session.tool('Agent', {}, { status: 'async_launched', agentId: 'a1' }),
  );
  session.turn('Explain the licence of this shop', 'It has no licence file, so all rights are reserved.');
  const file_path = repo.write('src/cart.js', CART.replace('0.1', '0.2'));
  const rows = [
    ['assistant', { type: 'tool_use', id: 'r', name: 'Read', input: { file_path } }],
    ['user', { type: 'tool_result', tool_use_id: 'r', content: '1\texport const tax = 0.1;\n2\t' }],
    [
      'assistant',
      { type: 'tool_use', id: 'e', name: 'Edit', input: { file_path, old_string: '0.1', new_string: '0.2' } },
    ],
    ['user', { type: 'tool_result', tool_use_id: 'e', content: 'ok' }],
    ['assistant', { type: 'text', text: 'Only the cart holds the rate.' }],
  ].map(([type, block]) => JSON.stringify({ type, isSidechain: true, message: { content: [block] } }));
  repo.write(session.path.replace('.jsonl', '/subagents/agent-a1.jsonl'), `${rows.join('\n')}\n`);
  session.turn('<task-notification>\n<task-id>a1</task-id>\n</task-notification>', 'The tax is now 0.2.');
  const [licence, tax] = storedMemories(repo);
  expect(licence.files_touched).toEqual([]);
  expect(tax).toMatchObject({ freshness: 'current', files_touched: ['src/cart.js'] });
  expect(tax.reasoning_trace).toEqual(['The tax is now 0.2.', 'A subagent is on it.', 'Only the cart holds the rate.']);
});

test('a turn that a stop hook keeps going stays one memory', () => {
  const repo = shop();
  const session = raiseTax(repo);
  session.row('user', 'Stop hook feedback:\nAdd a test', { isMeta: true });
  session.write('cart.test.js', 'assert.equal(total([{ price: 10 }]), 12);\n');
  appendFileSync(session.path, '{"type":"something-new"}\n');
  session.stop('Added a test.');
  expect(storedMemories(repo)).toMatchObject([
    { files_touched: ['src/cart.js', 'cart.test.js'], freshness: 'current' },
  ]);
});

test('nothing is captured while paused, disabled or switched off, nor afterwards from that time', () => {
  const repo = shop();
  raiseTax(repo, { env: { GROV_DISABLE: '1' } });
  const session = hookedSession(repo);
  const explain = (topic) =>
    session.turn(`Explain the ${topic} module`, `The ${topic} module is small, and has a single export.`);
  explain('cart');
  repo.grov('pause');
  explain('salary');
  repo.grov('resume');
  repo.grov('config', 'memory', 'off');
  explain('medical');
  repo.grov('config', 'memory', 'on');
  explain('invoice');
  expect(storedMemories(repo).map(({ task }) => task)).toEqual([
    'Explain the invoice module',
    'Explain the cart module',
  ]);
});

test('an exclusion covers a folder in every worktree, or the whole project', () => {
  const box = sandbox();
  const repo = box.repo('shop', { 'src/cart.js': CART, 'payroll/rates.txt': 'Overtime is 40\n' });
  repo.git('worktree', 'add', '-q', '../other');
  const worktree = box.at('other');
  repo.grov('exclude', 'payroll');
  hookedSession(worktree).turn('What does overtime pay?', 'Overtime pays forty.', (agent) =>
    agent.read('payroll/rates.txt'),
  );
  repo.grov('exclude');
  raiseTax(worktree);
  expect(storedMemories(repo)).toEqual([]);
  repo.grov('exclude', '--remove');
  raiseTax(repo);
  expect(storedMemories(repo)).toHaveLength(1);
});

test('forgetting erases the text from every file, and neither an import nor a follow-up brings it back', () => {
  useRealProcesses();
  const repo = shop();
  for (let index = 0; index < 3; index++) repo.grov('remember', `Filler about invoices, number ${index}`);
  const session = hookedSession(repo);
  session.turn('Rename the wombat constant', 'Renamed the wombat because marsupials confuse.', (agent) =>
    agent.edit('src/cart.js', '0.1', '0.2'),
  );
  expect(hookedSession(repo).prompt('Who did the rename of the cart constant?').context).toContain('wombat');
  repo.write('../backup.jsonl', repo.grov('export'));
  repo.grov('forget', storedMemories(repo)[0].id.slice(0, 10));
  expect(storedBytes(repo)).not.toMatch(/wombat|marsupial/i);

  session.turn('yes, commit it', 'Committed the rename of that constant as you asked.', (agent) =>
    agent.run('git commit -a'),
  );
  repo.grov('import', session.path, '../backup.jsonl');
  expect(storedMemories(repo)).toHaveLength(3);
  expect(storedBytes(repo)).not.toMatch(/wombat|marsupial/i);
});
