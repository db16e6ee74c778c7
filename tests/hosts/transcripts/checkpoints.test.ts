import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { importCheckpoints } from '../../../src/hosts/transcripts/checkpoints/import-checkpoints';
import { openGrove } from '../../../src/session/grove';
import { notePause } from '../../../src/session/pauses';
import { BRANCH, checkpointBranch, claudeSession } from '../../support/checkpoint-branch.mjs';
import { storedMemories } from '../../support/hooked-session.mjs';
import { eventually, fixture } from '../../support/sandbox.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

const [OLD_TAX, NEW_TAX] = ['0.1', '0.2'].map((rate) => `export const tax = ${rate};`);
const FILES = {
  'README.md': '# Shop\n',
  'src/cart.js': `${NEW_TAX}\n`,
  'src/invoice.js': 'export const footer = "Thanks";\n',
  'web/README.md': '# Web\n',
  'web/src/page.js': 'export const title = "Shop";\n',
};

const shop = (box = sandbox()) => box.repo('shop', FILES);

function raiseTax(cwd, { file = 'src/cart.js', prompt = 'Raise the tax to 0.2', start = undefined } = {}) {
  const session = claudeSession(cwd, start);
  session.prompt(prompt);
  session.edit(file, OLD_TAX, NEW_TAX);
  session.say('Raised the tax.');
  return session;
}

function importing(repo) {
  const grove = openGrove(repo.env);
  onTestFinished(grove.close);
  return importCheckpoints(grove, repo.dir);
}

const byTask = (repo, field) =>
  Object.fromEntries(storedMemories(repo, '--all').map((memory) => [memory.task, memory[field]]));

test('the longest copy of each session is learned once, pinned to this clone, as a private memory of its author', () => {
  const repo = shop();
  const session = raiseTax('/Users/ann/shop');
  const shorter = session.text();
  session.prompt('Add a footer to the invoices');
  session.edit('src/invoice.js', '', 'export const footer = "Thanks";');
  session.say('The footer is in /Users/ann/shop/src/invoice.js, and not in /Users/ann/shop-old/invoice.js.');
  checkpointBranch(repo, [
    { session, id: 'bb0000000000' },
    { session, text: shorter, id: 'cc0000000000' },
  ]);
  // Origin's branch has a session that the local one lacks.
  const other = raiseTax('/home/bo/shop', { prompt: 'Double the tax' });
  checkpointBranch(repo, [{ session: other, author: 'bo' }], `refs/remotes/origin/${BRANCH}`);

  expect(repo.grov('import', '--checkpoints')).toMatch(
    /^Imported 3 new memories from 2 checkpointed sessions\.\n.*private/,
  );
  const memories = storedMemories(repo);
  expect(byTask(repo, 'author')).toEqual({
    'Raise the tax to 0.2': 'ann',
    'Add a footer to the invoices': 'ann',
    'Double the tax': 'bo',
  });
  for (const memory of memories) expect(memory).toMatchObject({ visibility: 'private', freshness: 'current' });
  expect(memories.flatMap((memory) => memory.reasoning_trace)).toContain(
    'The footer is in src/invoice.js, and not in /Users/ann/shop-old/invoice.js.',
  );
  expect(JSON.parse(repo.grov('import', '--checkpoints', '--json'))).toMatchObject({
    added: 0,
    checkpoints: { sessions: 2 },
  });
  expect(storedMemories(repo)).toEqual(memories);
});

test("another machine's session leaves no memory in the other projects of this one", async () => {
  const box = sandbox();
  const [repo, other] = [shop(box), box.repo('other', { 'lib/tax.js': OLD_TAX })];
  const session = raiseTax('/Users/ann/shop');
  session.edit(other.path('lib/tax.js'), OLD_TAX, NEW_TAX);
  checkpointBranch(repo, [{ session }]);
  await importing(repo);
  expect(storedMemories(repo, '--all')).toMatchObject([{ project_name: 'shop', files_touched: ['src/cart.js'] }]);
});

test("every checkout of the repository is mapped onto this clone, and other folders' files are left out", async () => {
  const repo = shop();
  const sessions = {
    subfolder: raiseTax('/Users/ann/shop/web', { prompt: 'Begun in a subfolder', file: '../src/cart.js' }),
    inner: raiseTax('/Users/ann/shop', { prompt: 'Work in an inner worktree', file: '.worktrees/tax/src/cart.js' }),
    beside: raiseTax('/Users/ann/shop', {
      prompt: 'Raise the tax in a sibling worktree',
      file: '../shop-tax/src/cart.js',
    }),
    above: raiseTax('/Users/ann/work', { prompt: 'Begun above the repository', file: 'shop/src/cart.js' }),
    windows: raiseTax('c:\\Users\\ann\\shop', { prompt: 'Work on a Windows machine' }),
    elsewhere: raiseTax('/Users/ann/shop', { prompt: 'Read files of other folders' }),
    subagent: claudeSession('/Users/ann/shop'),
  };
  sessions.subfolder.read('README.md', '# Web');
  sessions.windows.read('D:\\notes\\README.md', '');
  sessions.windows.say('See C:\\Users\\ann\\shop\\src\\cart.js now.');
  for (const file of ['../blog/README.md', '../blog/src/invoice.js', 'src/REDACTED.js'])
    sessions.elsewhere.read(file, '');
  sessions.elsewhere.cd('/tmp');
  sessions.elsewhere.prompt('Now explain the page title');
  sessions.elsewhere.read('/Users/ann/shop/web/src/page.js', '');
  sessions.subagent.prompt('Let a subagent raise the tax');
  sessions.subagent.subagent((agent) => agent.edit('src/cart.js', OLD_TAX, NEW_TAX));
  checkpointBranch(
    repo,
    Object.values(sessions).map((session) => ({ session, committed: ['src/cart.js'] })),
  );

  expect(await importing(repo)).toMatchObject({ sessions: 7, failed: [] });
  expect(byTask(repo, 'files_touched')).toEqual({
    'Begun in a subfolder': ['src/cart.js', 'web/README.md'],
    'Work in an inner worktree': ['src/cart.js'],
    'Raise the tax in a sibling worktree': ['src/cart.js'],
    'Begun above the repository': ['src/cart.js'],
    'Work on a Windows machine': ['src/cart.js'],
    'Read files of other folders': ['src/cart.js'],
    'Now explain the page title': ['web/src/page.js'],
    'Let a subagent raise the tax': ['src/cart.js'],
  });
  const memories = storedMemories(repo, '--all');
  expect(new Set(memories.map(({ project }) => project)).size).toBe(1);
  expect(memories.flatMap((memory) => memory.reasoning_trace)).toContain('See src/cart.js now.');
});

test("chunks, subagents' own files and Codex are read; other agents and torn lines are counted", async () => {
  const repo = shop();
  const chunked = raiseTax('/Users/ann/shop', { prompt: 'Raise the tax in two chunks' });
  const [opening, ...rest] = chunked.text().split('\n');
  const delegating = claudeSession('/Users/ann/shop');
  delegating.prompt('Let a subagent raise the tax');
  delegating.subagent(() => {}, 'a7');
  const rollout = fixture('codex/transcript/rollout-2027-01-02T06-06-51-01a2d502-0f9c-7310-a356-916d9f22de6b.jsonl');
  checkpointBranch(repo, [
    { session: chunked, files: { 'full.jsonl': opening, 'full.jsonl.001': `${rest.join('\n')}{"type":"us` } },
    {
      session: delegating,
      files: { 'full.log': delegating.text(), 'tasks/toolu_1/agent-a7.jsonl': raiseTax('/Users/ann/shop').text() },
    },
    { session: { id: 'codex' }, text: readFileSync(rollout, 'utf8') },
    { session: { id: 'gemini' }, text: JSON.stringify({ sessionId: 'gemini', messages: [] }, null, 2) },
    { session: { id: 'records' }, text: '{"task": "An export is no session"}\n' },
  ]);
  expect(await importing(repo)).toMatchObject({ added: 3, sessions: 3, unsupported: 2, torn: 1, failed: [] });
  expect(
    storedMemories(repo)
      .map(({ host, files_touched }) => `${host} ${files_touched}`)
      .sort(),
  ).toEqual(['claude src/cart.js', 'claude src/cart.js', 'codex src/cart.js']);
});

test("a Codex subagent's thread, which repeats its parent's prompts, is skipped however it is marked", async () => {
  const repo = shop();
  const rollout = fixture('codex/transcript/rollout-2027-01-02T06-06-51-01a2d502-0f9c-7310-a356-916d9f22de6b.jsonl');
  const [opening, ...rows] = readFileSync(rollout, 'utf8').split('\n');
  const meta = JSON.parse(opening);
  const marks = [
    { parent_thread_id: 'parent' },
    { source: { subagent: { thread_spawn: { parent_thread_id: 'parent' } } } },
    { source: { subagent: 'review' } },
  ];
  checkpointBranch(
    repo,
    marks.map((mark, index) => ({
      session: { id: `thread-${index}` },
      text: [JSON.stringify({ ...meta, payload: { ...meta.payload, ...mark } }), ...rows].join('\n'),
    })),
  );
  expect(await importing(repo)).toMatchObject({ added: 0, sessions: 0, unsupported: 3 });
});

test.skipIf(process.platform === 'win32')('an interrupted import leaves no transcript behind', async () => {
  const repo = shop();
  checkpointBranch(
    repo,
    Array.from({ length: 200 }, () => ({ session: raiseTax('/Users/ann/shop') })),
  );
  const unpacked = () => readdirSync(repo.env.TMPDIR).filter((name) => name.startsWith('grove-checkpoint-'));
  const child = repo.start('grov', ['import', '--checkpoints']);
  await eventually(() => unpacked().length > 0);
  child.kill('SIGINT');
  expect(await once(child, 'exit')).toEqual([null, 'SIGINT']);
  expect(unpacked()).toEqual([]);
});

test('a partial clone is not made to fetch: a shorter copy serves, and a session with none is counted', async () => {
  const box = sandbox();
  const origin = shop(box);
  const [grown, large] = ['Raise the tax to 0.2', 'Double the tax'].map((prompt) =>
    raiseTax('/Users/ann/shop', { prompt }),
  );
  const shorter = grown.text();
  for (const session of [grown, large]) session.say('word '.repeat(5000));
  checkpointBranch(origin, [{ session: grown, text: shorter }, { session: grown }, { session: large }]);
  origin.git('config', 'uploadpack.allowFilter', 'true');
  box.git('clone', '--quiet', '--filter=blob:limit=10k', `file://${origin.dir}`, 'partial');
  const partial = box.at('partial');
  const missing = () => partial.git('rev-list', '--objects', '--all', '--missing=print').match(/^\?/gm);

  expect(await importing(partial)).toMatchObject({ added: 1, sessions: 1, incomplete: 1, missing: 1, failed: [] });
  expect(missing()).toHaveLength(2);

  const [, advice] = /`git (fetch .*)`/.exec(partial.grov('import', '--checkpoints'));
  partial.git(...advice.split(' '));
  expect(await importing(partial)).toMatchObject({ sessions: 2, incomplete: 0, missing: 0 });
});

test("a session that was learned from the user's own transcript stays as it is, whatever its checkpoint says", async () => {
  const repo = shop();
  const session = raiseTax(repo.dir);
  repo.grov('import', repo.write('../own.jsonl', session.text()));
  const before = storedMemories(repo);
  session.prompt('yes, do it');
  session.say('Words that only the branch has.');
  checkpointBranch(repo, [{ session }]);
  expect(await importing(repo)).toMatchObject({ added: 0, sessions: 1 });
  expect(before).toMatchObject([{ visibility: 'project', author: 'dev' }]);
  expect(storedMemories(repo)).toEqual(before);
});

test("an excluded folder is left out of everyone's sessions, and a pause out of the user's own", async () => {
  const repo = shop();
  repo.grov('exclude', 'web');
  notePause(repo.env, 'pause', Date.parse('2026-04-01'));
  notePause(repo.env, 'resume', Date.parse('2026-04-02'));
  const start = '2026-04-01T10:00Z';
  checkpointBranch(repo, [
    { session: raiseTax('/Users/ann/shop', { prompt: 'Change the excluded page', file: 'web/src/page.js' }) },
    { session: raiseTax('/Users/ann/shop', { prompt: "Do a teammate's work", start }) },
    { session: raiseTax('/home/dev/shop', { prompt: 'Raise the tax during the pause', start }), author: 'dev' },
    { session: raiseTax('/home/dev/shop', { prompt: 'Raise the tax before the pause' }), author: 'dev' },
  ]);
  await importing(repo);
  expect(byTask(repo, 'author')).toEqual({ "Do a teammate's work": 'ann', 'Raise the tax before the pause': 'dev' });
  repo.grov('exclude');
  expect(repo.run('grov', ['import', '--checkpoints'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('excluded'),
  });
});

test("a checkpoint that the Entire CLI committed again goes to the author of the code's commit", async () => {
  const repo = shop();
  repo.git('commit', '--allow-empty', '--author=bo <bo@example.com>', '-m', 'Tax\n\nEntire-Checkpoint: ab0123456789');
  checkpointBranch(repo, [
    { session: raiseTax('/home/bo/shop'), author: 'Entire Migration', id: 'ab0123456789' },
    { session: raiseTax('/home/cy/shop', { prompt: 'Double the tax' }), author: 'Entire Migration' },
  ]);
  expect(repo.grov('import', '--checkpoints')).toContain('Found no author for 1 session.');
  expect(byTask(repo, 'author')).toEqual({ 'Raise the tax to 0.2': 'bo', 'Double the tax': '' });
});

test('without a terminal, `grov init` only names the command, until the branch has been imported', async () => {
  const repo = shop();
  await expect(importing(repo)).rejects.toThrow(`no branch ${BRANCH}`);
  checkpointBranch(repo, [{ session: raiseTax('/Users/ann/shop') }]);
  const offer = () => repo.run('grov', ['init', 'claude']).stderr;
  expect(offer()).toContain('`grov import --checkpoints`');
  expect(storedMemories(repo)).toEqual([]);
  await importing(repo);
  expect(offer()).not.toContain('--checkpoints');
  repo.git('worktree', 'add', '-q', '../second');
  expect(repo.run('grov', ['init', 'claude'], { cwd: '../second' }).stderr).not.toContain('--checkpoints');
});
