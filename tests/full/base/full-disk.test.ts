import { existsSync } from 'node:fs';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect, onTestFinished, test } from 'vitest';
import { enqueue } from '../../../src/base/job-queue';
import { openChat } from '../../../src/chat/store';
import { openStore } from '../../../src/session/store';
import { agent } from '../../support/chat.mjs';
import { chatSession } from '../../support/chat-session.mjs';
import { CART, hookedSession, raiseTax, storedMemories } from '../../support/hooked-session.mjs';
import { jumpingClock } from '../../support/jumping-clock.mjs';
import { damagedStores } from '../../support/kills.mjs';
import { connectMcp } from '../../support/mcp-client.mjs';
import { canMount, smallDisk } from '../../support/small-disk.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

const check = test.runIf(canMount);
const FULL = /the disk is full|no space left/;
const refused = { status: 1, stderr: expect.stringMatching(FULL) };

function shop() {
  const box = sandbox();
  return { box, disk: smallDisk(box), repo: box.repo('shop', { 'src/cart.js': CART }) };
}

const storedTasks = (repo) => storedMemories(repo).map(({ task }) => task);

check('on an empty home, hooks let the turn go on and say why, and an import learns it later', () => {
  const { box, disk, repo } = shop();
  disk.fill();
  const session = hookedSession(repo);
  const told = session.turn('Raise the tax to 0.2', 'Raised.', () => session.edit('src/cart.js', '0.1', '0.2'));
  expect(told.notice).toMatch(FULL);
  expect([repo.run('grov', ['status']), repo.run('grpvn', ['s', '#dev', 'hi'])]).toMatchObject([refused, refused]);
  disk.free();
  repo.grov('import', session.path);
  expect([storedTasks(repo), damagedStores(box)]).toEqual([['Raise the tax to 0.2'], []]);
});

check('a session is still briefed, and a turn that could not be saved at its end is saved at the next', () => {
  const { box, disk, repo } = shop();
  raiseTax(repo);
  const session = hookedSession(repo);
  session.prompt('Round the total down');
  session.edit('src/cart.js', 'round', 'floor');
  disk.fill();
  expect(session.stop('It rounds down now.').notice).toMatch(FULL);
  disk.fill();
  expect(hookedSession(repo).prompt('Why is the cart tax 0.2?').context).toContain('Raise the tax to 0.2');
  disk.fill();
  expect(repo.run('grov', ['doctor']).stdout).toMatch(/\.grov is full/);
  disk.free();
  expect(session.prompt('Thanks').notice ?? '').not.toMatch(FULL);
  expect([storedTasks(repo), damagedStores(box)]).toEqual([['Round the total down', 'Raise the tax to 0.2'], []]);
});

check('commands read stores that no process had open when the disk filled', () => {
  const { box, disk, repo } = shop();
  raiseTax(repo);
  const [author, reader] = [agent(box, 'author', '#dev'), agent(box, 'reader', '#dev')];
  author.ok('s', '#dev', 'before it filled');
  disk.fill();
  for (const args of [['status'], ['recall', 'Why is the cart tax 0.2?'], ['export']])
    expect(repo.grov(...args)).toContain('Raise the tax to 0.2');
  expect(reader.ok('p')).toContain('before it filled');
  expect(reader('who').status).toBe(0);
  expect(damagedStores(box)).toEqual([]);
});

check('an MCP server that starts on a full disk reads, and writes once it can', async () => {
  const { disk, repo } = shop();
  raiseTax(repo);
  disk.fill();
  const server = await connectMcp(repo);
  onTestFinished(server.close);
  expect(await server.call('memory_search', { query: 'raise the tax' })).toContain('Raise the tax to 0.2');
  expect(hookedSession(repo).prompt('Why is the cart tax 0.2?').context).toContain('Raise the tax to 0.2');
  disk.free();
  expect(await server.call('chat_send', { target: '#dev', body: 'There is room again.' })).toMatch(/^sent /);
  repo.grov('remember', 'Invoices are numbered by year.');
  expect(await server.call('memory_search', { query: 'invoices numbered' })).toContain('numbered by year');
});

check('a hook briefs from a store that another program closed, deleting its -shm file', () => {
  const { box, disk, repo } = shop();
  raiseTax(repo);
  const other = new DatabaseSync(box.path('.grov/memory.db'));
  other.exec('SELECT 1 FROM memories');
  other.close();
  expect(existsSync(box.path('.grov/memory.db-shm'))).toBe(false);
  disk.fill();
  expect(hookedSession(repo).prompt('Why is the cart tax 0.2?').context).toContain('Raise the tax to 0.2');
});

check('as the room runs out, a command either stores all or fails with the cause and stores nothing', () => {
  const { box, disk, repo } = shop();
  const [author, reader] = [agent(box, 'author', '#dev'), agent(box, 'reader', '#dev')];
  repo.grov('config', 'wake', 'off');
  const acknowledged = { notes: [], messages: [] };
  const spares = [2000, 150, 60, 0];
  for (const spare of spares) {
    const text = `With ${spare} KB left, ${'the build passed and '.repeat(700)}that is all.`;
    const commands = { notes: () => repo.run('grov', ['remember', text]), messages: () => author('s', '#dev', text) };
    for (const [kind, command] of Object.entries(commands)) {
      disk.free();
      disk.fill(spare * 1024);
      const result = command();
      if (result.status === 0) acknowledged[kind].push(`With ${spare} KB`);
      else expect(result).toMatchObject(refused);
    }
  }
  expect(repo.run('grov', ['config', 'drift', 'off'])).toMatchObject(refused);
  expect(box.run('grpvn', ['init', '--as', 'user'])).toMatchObject(refused);
  disk.free();
  const opening = (text) => /With \d+ KB/.exec(text)[0];
  expect(acknowledged).toEqual({
    notes: storedTasks(repo).map(opening).reverse(),
    messages: reader.json('r', '--budget', '0').map(({ body }) => opening(body)),
  });
  for (const kept of Object.values(acknowledged))
    expect([kept[0], kept.length < spares.length]).toEqual(['With 2000 KB', true]);
  expect([JSON.parse(repo.grov('config', '--json')).wake, damagedStores(box)]).toEqual([false, []]);
});

check('a send whose log cannot be folded into the file has still succeeded', () => {
  const { box, disk } = shop();
  const [author, reader] = [agent(box, 'author'), agent(box, 'reader')];
  const body = 'word '.repeat(13_000);
  const sent = Array.from({ length: 6 }, () => {
    disk.free();
    disk.fill(140 * 1024);
    return author('s', '@reader', body);
  });
  disk.free();
  expect(sent.map(({ stderr }) => stderr).join('')).toBe('');
  expect(reader.ok('c')).toBe('6 @me');
});

check('a running MCP server names the cause, goes on reading, and writes what its hooks saw once it can', async () => {
  const { box, disk, repo } = shop();
  raiseTax(repo);
  const author = agent(box, 'author');
  const server = await connectMcp(repo);
  onTestFinished(server.close);
  const session = hookedSession(repo, { transcript: false });
  const hook = (name, fields) => server.call('hook', { host: 'claude', ...session.payload(name, fields) });
  session.prompt('Write the exporter');
  await hook('PreToolUse', { tool_name: 'Glob' });
  const [name] = (await server.call('chat_id', {})).split('@');
  author.ok('s', `@${name}`, 'before it filled');
  await server.call('memory_search', { query: 'tax' });

  disk.fill();
  const body = 'word '.repeat(13_000);
  const sendMany = async () => {
    for (let count = 0; count < 9; count++) await server.call('chat_send', { target: '@author', body });
  };
  await expect(sendMany()).rejects.toThrow(FULL);
  expect(await server.call('chat_peek', {})).toContain('before it filled');
  expect(await server.call('memory_search', { query: 'raise the tax' })).toContain('Raise the tax to 0.2');
  const content = 'export const exporter = true;\n';
  await hook('PostToolUse', {
    tool_name: 'Write',
    tool_input: { file_path: repo.write('export.js', content), content },
  });

  disk.free();
  await hook('PreToolUse', { tool_name: 'Glob' });
  await hook('PostToolUse', { tool_name: 'Glob' });
  expect(await server.call('chat_send', { target: '@author', body })).toMatch(/^sent /);
  session.stop('Written.');
  expect(storedMemories(repo)[0]).toMatchObject({ task: 'Write the exporter', files_touched: ['export.js'] });
  expect(damagedStores(box)).toEqual([]);
});

check('a worker that runs out of room ends, and the next finishes its job', () => {
  const { box, disk, repo } = shop();
  for (let count = 0; count < 20; count++) {
    repo.write(`rate${count}.js`, `export const rate${count} = 2;\n`);
    repo.commit(`Add the rate of zone ${count}`);
  }
  const clock = jumpingClock(box);
  const db = openStore(box.env);
  onTestFinished(() => db.close());
  enqueue(db, 'catch-up', 'shop', { root: repo.dir }, Date.now());
  for (const spare of [0, 60]) {
    disk.fill(spare * 1024);
    expect(box.run('worker')).toMatchObject({ status: 0, stderr: '' });
    disk.free();
  }
  expect(db.all('SELECT attempts FROM jobs')).toEqual([{ attempts: 1 }]);
  clock.jump(60_000);
  box.run('worker');
  expect(db.value(`SELECT count(*) FROM memories WHERE record LIKE '%rate of zone%'`)).toBe(20);
  expect([db.all('SELECT * FROM jobs'), damagedStores(box)]).toEqual([[], []]);
});

check('chat never denies an edit or holds a turn that it could not record', () => {
  const { disk, repo } = shop();
  const [first, second] = [chatSession(repo), chatSession(repo)];
  first.edit('src/cart.js', 'export const tax = 0.1;', 'export const tax = 0.2;');
  first.grpvn.ok('s', `@${second.name}`, 'look');
  // With a log to empty, a hook would make room for the next.
  for (const db of [openChat(repo.env), openStore(repo.env)]) {
    onTestFinished(() => db.close());
    db.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  }
  disk.fill();
  expect([second.edit('src/cart.js', 'export const tax = 0.2;', 'const tax = 1;'), second.stop()]).toEqual([
    {},
    undefined,
  ]);
  disk.free();
  expect(second.stop()).toContain('1 @me');
});
