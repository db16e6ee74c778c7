// Each folder of the fixtures holds what one real version of Codex wrote for the same work. It raised the tax, with a
// patch that failed, one that moved and deleted files, one through the shell, and commands that failed. It added a
// discount, which the user took back, and a coupon. A subagent added a fee. A fork added gift wrap, was compacted, and
// added rounding. The versions before 0.98 stop after the discount, and 0.25 after the tax.
import { readdirSync, readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { readCodexTranscript } from '../../../src/hosts/transcripts/codex';
import { checkpointBranch } from '../../support/checkpoint-branch.mjs';
import { storedMemories } from '../../support/hooked-session.mjs';
import { fixture } from '../../support/sandbox.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

const folderOf = (version) => fixture(`codex/rollouts/${version}`);
const filesOf = (version) => readdirSync(folderOf(version)).map((name) => `${folderOf(version)}/${name}`);
const textOf = (file) => readFileSync(file, 'utf8');
const read = (file, offset = 0, known = undefined) =>
  Readable.from(readCodexTranscript(file, { offset, torn: 0 }, known)).toArray();
const prompts = (events) => events.filter(({ type, agent }) => type === 'prompt' && !agent).map(({ text }) => text);
const tools = (events) => events.flatMap(({ tool }) => tool ?? []);

const constant = (name, value) => `export const ${name} = ${value};\n`;
const SHOP = {
  'src/cart.js': `// The cart.\n${constant('tax', 0.2)}${constant('currency', '"EUR"')}`,
  'src/shipping.js': constant('shipping', 7),
  'src/vat.js': constant('vat', 19),
  ...Object.fromEntries(['discount', 'coupon', 'fee', 'wrap', 'rounding'].map((n) => [`src/${n}.js`, constant(n, 3)])),
};

/** A shop as the sessions left it, and their rollouts where Codex keeps them. */
function shopWith(version, edit = (text) => text) {
  const repo = sandbox().repo('shop', SHOP);
  for (const name of readdirSync(folderOf(version))) {
    const text = edit(textOf(`${folderOf(version)}/${name}`)).replaceAll('/home/dev/shop', repo.dir);
    repo.write(`../.codex/sessions/2027/01/04/${name}`, text);
  }
  return repo;
}

const changedFiles = ({ files }) =>
  files
    .flatMap(({ path, action }) => (action === 'read' ? [] : `${action} ${path}`))
    .sort()
    .join(', ');
const taxTask = (repo) => storedMemories(repo).find(({ task }) => task === 'Raise the tax to 0.2');

const ALL_LATER_TASKS = [
  'Add a coupon: changed src/coupon.js',
  'Add gift wrap: changed src/wrap.js',
  'Add rounding: changed src/rounding.js',
  'Delegate the fee: changed src/fee.js',
];
const DISCOUNT = ['Add a discount: changed src/discount.js'];
const LATER_TASKS = { '0.25': [], '0.46': DISCOUNT, '0.80': DISCOUNT };

test.each(['0.25', '0.46', '0.80', '0.98', '0.125', '0.150', '0.177'])(
  'Codex %s gives each task that stands once, with its failed commands and pins for the patches that applied',
  (version) => {
    const repo = shopWith(version);
    repo.grov('import', '../.codex');
    const memories = storedMemories(repo);
    const [memory, ...copies] = memories.filter(({ task }) => /tax/.test(task));
    expect(copies).toEqual([]);
    const later = memories.filter((other) => other !== memory).map((other) => `${other.task}: ${changedFiles(other)}`);
    expect(later.sort()).toEqual(LATER_TASKS[version] ?? ALL_LATER_TASKS);
    // That version could not apply a patch after `cd`.
    const vat = version === '0.25' ? '' : 'changed src/vat.js, ';
    expect(changedFiles(memory)).toBe(
      `changed src/cart.js, changed src/shipping.js, ${vat}deleted src/dead.js, deleted src/old.js`,
    );
    expect(memory).toMatchObject({ status: 'complete', freshness: 'current' });
    expect(memory.commands[0]).toMatchObject({ failed: 'node src/chek.js', worked: 'node --check src/cart.js' });
    repo.write('src/cart.js', SHOP['src/cart.js'].replace('0.2', '0.1'));
    expect(taxTask(repo).freshness).toBe('changed');
  },
);

test.each(['0.25', '0.46', '0.80', '0.98', '0.125', '0.150', '0.177'])(
  'Codex %s gives each call once, in the folder where it ran',
  async (version) => {
    const used = tools(await read(filesOf(version)[0]));
    expect(used.flatMap(({ reads = [] }) => reads)).toEqual([
      { path: '/home/dev/shop/src/cart.js', start: 1, text: SHOP['src/cart.js'].replace('0.2', '0.1') },
    ]);
    const applied = used.flatMap(({ failed, changes = [] }) => (failed ? [] : changes));
    expect(applied.filter(({ path }) => path.endsWith('cart.js'))).toHaveLength(1);
    expect(used.filter(({ command }) => command === 'node src/chek.js')).toMatchObject([{ failed: true }]);
  },
);

test.each(['0.98', '0.125'])(
  'in Codex %s, a command that outlasts its call ends when it is polled',
  async (version) => {
    const ended = tools(await read(filesOf(version)[0])).filter(
      ({ command, failed }) => failed && /sleep/.test(command),
    );
    expect(ended).toMatchObject([{ error: 'lint failed\n' }]);
  },
);

test('patches that a read-only sandbox declined change no files', () => {
  const repo = shopWith('0.125-read-only');
  repo.grov('import', '../.codex');
  expect(taxTask(repo).files).toMatchObject([{ path: 'src/cart.js', action: 'read' }]);
  expect(storedMemories(repo).map(changedFiles).join('')).toBe('');
});

test.each(['0.98', '0.125', '0.177'])('Codex %s says which turn the user took back', async (version) => {
  const events = (await Promise.all(filesOf(version).map((file) => read(file)))).flat();
  const { turn, session } = events.find(({ text }) => text === 'Add a discount');
  expect(events.filter((event) => event.type === 'rewind' && event.session === session)).toMatchObject([
    { turns: [turn] },
  ]);
});

test('a follow-up that was reverted into a new file leaves the rest of its task', () => {
  const repo = shopWith('0.177', (text) => text.replaceAll('"Add a discount"', '"yes, do that"'));
  repo.grov('import', '../.codex');
  expect(storedMemories(repo).filter(({ task }) => /tax/.test(task))).toHaveLength(1);
  expect(JSON.stringify(storedMemories(repo))).not.toContain('discount');
});

test("importing again removes what was learned from a fork's copy", () => {
  const repo = shopWith('0.125');
  const [, , fork] = filesOf('0.125');
  const [own, , ...rest] = textOf(fork).replaceAll('/home/dev/shop', repo.dir).split('\n');
  const asLearnedBefore = [own.replace('forked_from_id', 'unread'), ...rest].join('\n');
  repo.grov('import', repo.write('../fork.jsonl', asLearnedBefore));
  const copy = taxTask(repo);
  repo.grov('import', '../.codex');
  const sessions = storedMemories(repo).flatMap(({ task, session }) => (task === copy.task ? session : []));
  expect(sessions).toEqual([filesOf('0.125')[0].slice(-42, -6)]);
});

test.each([
  ['0.125', 'Add a discount'],
  ['0.177', 'Add a discount'],
  ['0.177', 'yes, do it'],
])('in Codex %s the rewound "%s" leaves nothing, whichever file is imported first', (version, prompt) => {
  for (const order of ['toSorted', 'toReversed']) {
    const repo = shopWith(version, (text) => text.replaceAll('Add a discount', prompt));
    const files = readdirSync(folderOf(version))[order]();
    repo.grov('import', ...files.map((name) => `../.codex/sessions/2027/01/04/${name}`));
    expect(storedMemories(repo).map(changedFiles).join()).not.toContain('discount');
    expect(changedFiles(taxTask(repo))).toContain('src/cart.js');
  }
});

let clock = 0;
const row = (type, payload, step = 1000) => {
  clock += step;
  return `${JSON.stringify({ timestamp: new Date(Date.UTC(2026, 3, 1) + clock).toISOString(), type, payload })}\n`;
};
const header = (id, fields = {}) => row('session_meta', { id, cwd: '/home/dev/shop', ...fields });
const event = (type, fields = {}, step = undefined) => row('event_msg', { type, ...fields }, step);
const call = (name, input, output, id = `call_${clock}`) =>
  row('response_item', { type: 'function_call', name, arguments: JSON.stringify(input), call_id: id }) +
  row('response_item', { type: 'function_call_output', call_id: id, output });
const addFile = (name) =>
  call(
    'apply_patch',
    { input: `*** Add File: ${name}\n+${constant('fee', 3)}` },
    'Success. Updated the following files',
  );
const turn = (id, message, work = () => '') =>
  event('task_started', { turn_id: id }) +
  (message ? event('user_message', { message }) : '') +
  work() +
  event('task_complete', { turn_id: id, last_agent_message: 'Done.' });
const readText = (text, ...rest) => read(sandbox().write('rollout.jsonl', text), ...rest);

test('a fork with no turn ids tells the copy by its parent, or without it by answers that took no time', async () => {
  const ask = (message, answer, step) =>
    event('user_message', { message }, 1) + event('agent_message', { message: answer }, step);
  const box = sandbox();
  // The oldest forks do not name their parent.
  const fork = (step) => header('b') + header('a') + ask('One', 'First', 1) + ask('Two', 'Again', step);
  expect(prompts(await read(box.write('rollout-b.jsonl', fork(3000))))).toEqual(['Two']);
  box.write('rollout-a.jsonl', header('a') + ask('One', 'First', 3000) + ask('Two', 'Second', 3000));
  expect(prompts(await read(box.write('rollout-b.jsonl', fork(1))))).toEqual(['Two']);
});

test('a resumed session that repeats its header is no fork', async () => {
  const events = await readText(header('a') + turn('t1', 'One') + header('a') + turn('t2', 'Two'));
  expect(prompts(events)).toEqual(['One', 'Two']);
});

test('a rollback counts prompts, also when only the end of the file is read', async () => {
  const steered = turn('t2', 'Two', () => event('user_message', { message: 'And this' }));
  const before = header('a') + turn('t1', 'One') + steered + turn('t3', 'Three') + turn('goal', '');
  const rollbacks = [2, 1, 9].map((num_turns) => event('thread_rolled_back', { num_turns })).join('');
  const events = await readText(before + rollbacks, before.length, { session: 'a', cwd: '/home/dev/shop' });
  expect(events.map(({ turns }) => turns)).toEqual([['t3', 'goal'], ['t2'], ['t1']]);
});

test('a command that ends after its turn neither reopens that turn nor takes over the next', async () => {
  const late = () =>
    event('exec_command_end', { turn_id: 't1', call_id: `c${clock}`, command: ['serve'], exit_code: 1 });
  const second = turn('t2', 'Two', () => late() + event('agent_message', { message: 'Hello' }));
  const events = await readText(header('a') + turn('t1', 'One') + late() + second);
  expect(events.map(({ turn, type }) => `${turn} ${type}`).join(', ')).toBe(
    't1 prompt, t1 stop, t2 prompt, t2 afterTool, t2 say, t2 stop',
  );
});

test('a refused command has failed, an interrupted one has not, and output cannot pass for an exit code', async () => {
  const results = [
    'exec_command failed for `make`: Rejected("by user")',
    'aborted by user after 2.1s',
    'Exit code: 0\nWall time: 1 seconds\nOutput:\nExit code: 1\n',
    'Wall time: 1 seconds\nProcess exited with code -1\nOutput:\n',
  ];
  const work = () => results.map((result) => call('exec_command', { cmd: 'make' }, result)).join('');
  const used = tools(await readText(header('a') + turn('t1', 'Build', work)));
  expect(used.map(({ failed }) => failed)).toEqual([true, undefined, false, true]);
  expect(used[0].error).toBe('Rejected("by user")');
});

test('a script that patches and then fails its tests has still patched', async () => {
  const cmd = "apply_patch <<'EOF'\n*** Begin Patch\n*** Delete File: a.js\n*** End Patch\nEOF\nnpm test";
  const result = 'Exit code: 1\nOutput:\nSuccess. Updated the following files:\nD a.js\n1 test failed';
  const work = () => call('shell_command', { command: cmd, workdir: 'web' }, result);
  expect(tools(await readText(header('a') + turn('t1', 'Tidy', work)))).toMatchObject([
    { failed: false, changes: [{ path: 'web/a.js', deleted: true }] },
    { failed: true, command: cmd },
  ]);
});

test("the reviewer's prompt is not the user's, and a turn that Codex starts has no words", async () => {
  const review = event('entered_review_mode', { target: { type: 'baseBranch', branch: 'main' } });
  const twice = () => event('user_message', { message: 'Never praise.' }) + event('exited_review_mode');
  const goal = turn('t2', '', () => addFile('fee.js'));
  const events = await readText(header('a') + review + turn('t1', 'Never praise.', twice) + goal);
  expect(events.filter(({ type }) => type === 'prompt')).toMatchObject([
    { turn: 't1', text: '/review', origin: 'human' },
    { turn: 't2', text: '', origin: 'wake' },
  ]);
});

test("a subagent's turns go to the turns that asked for them, once, even if nobody waits for it", async () => {
  let child = header('child', { source: { subagent: { thread_spawn: { parent_thread_id: 'a' } } } });
  const childWrites = (name) => {
    child += turn(name, 'Write it', () => addFile(name));
    return '';
  };
  const wait = () => call('wait_agent', {}, '{"status":{"child":{"completed":"Done."}}}');
  const parent =
    header('a') +
    turn('t1', 'One', () => call('spawn_agent', {}, '{"agent_id":"child"}') + childWrites('a.js') + wait() + wait()) +
    turn('t2', 'Two', () => call('send_input', { target: 'child' }, '{}') + childWrites('b.js'));
  const box = sandbox();
  box.write('archived_sessions/rollout-child.jsonl', child);
  const events = await read(box.write('sessions/2026/04/01/rollout-a.jsonl', parent));
  expect(events.flatMap(({ turn, tool }) => tool?.changes?.map(({ path }) => `${turn} ${path}`) ?? [])).toEqual([
    't1 a.js',
    't2 b.js',
  ]);
});

test("a subagent's edits come before those that its parent made later, while it had not reported back", async () => {
  let child = header('child', { source: { subagent: { thread_spawn: { parent_thread_id: 'a' } } } });
  const work = () => {
    const before = call('spawn_agent', {}, '{"agent_id":"child"}') + addFile('first.js');
    child += turn('c1', 'Write it', () => addFile('second.js'));
    return before + addFile('third.js') + call('wait_agent', {}, '{"status":{"child":{"completed":"Done."}}}');
  };
  const box = sandbox();
  const parent = box.write('sessions/2026/04/01/rollout-a.jsonl', header('a') + turn('t1', 'One', work));
  box.write('archived_sessions/rollout-child.jsonl', child);
  const paths = tools(await read(parent)).flatMap(({ changes = [] }) => changes.map(({ path }) => path));
  expect(paths).toEqual(['first.js', 'second.js', 'third.js']);
});

test("a subagent's thread on the checkpoint branch is read with its parent", () => {
  const repo = sandbox().repo('shop', SHOP);
  const checkpoints = filesOf('0.125').map((file) => ({ session: { id: file.slice(-42, -6) }, text: textOf(file) }));
  checkpointBranch(repo, checkpoints);
  const report = JSON.parse(repo.grov('import', '--checkpoints', '--json'));
  expect(report.checkpoints).toMatchObject({ sessions: 2, unsupported: 0 });
  expect(storedMemories(repo).find(({ task }) => task === 'Delegate the fee')).toMatchObject({
    files_touched: ['src/fee.js'],
    freshness: 'current',
  });
});

test('importing again gives files and pins to a memory that was learned without them', () => {
  const repo = shopWith('0.125', (text) =>
    text.replace(/^.*"call_id".*\n/gm, '').replaceAll('Tax raised', 'The tax of the cart module was raised, as asked,'),
  );
  repo.grov('import', '../.codex');
  const { id, freshness } = taxTask(repo);
  expect(freshness).toBe('unpinned');
  const [file] = filesOf('0.125');
  repo.grov('import', repo.write('../whole.jsonl', textOf(file).replaceAll('/home/dev/shop', repo.dir)));
  expect(taxTask(repo)).toMatchObject({ id, revision: 2, freshness: 'current' });
});
