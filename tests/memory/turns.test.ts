// Which turns belong to a task, which files, and what stays off the record.

import { readFileSync, rmSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { openStore } from '../../src/session/store';
import { CART, hookedSession, raiseTax, storedMemories } from '../support/hooked-session.mjs';
import { useRealProcesses } from '../support/runners.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

const shop = (files = {}) => sandbox().repo('shop', { 'src/cart.js': CART, ...files });

function storedRows(repo) {
  const db = openStore(repo.env);
  const rows = ['memories', 'turn_steps', 'captures', 'live_sessions'].map((table) => db.all(`SELECT * FROM ${table}`));
  db.close();
  return JSON.stringify(rows);
}

test("a reply that picks from the agent's question joins its task, and another request does not", () => {
  const repo = shop();
  const session = hookedSession(repo);
  session.turn('Store the carts somewhere', 'The carts need a database. Would SQLite or Postgres suit you?');
  session.turn('use Postgres', 'The carts are in Postgres. Anything else?', () =>
    session.write('src/db.js', 'export const database = connectPostgres();\n'),
  );
  session.turn('Raise the tax', 'Raised.', () => session.edit('src/cart.js', '0.1', '0.2'));
  expect(storedMemories(repo).map(({ goal }) => goal)).toEqual([
    'Raise the tax',
    'Store the carts somewhere\nuse Postgres',
  ]);
});

test('a scratch file leaves no pin, and a file that the shell deleted pins its absence', () => {
  const repo = shop({ 'src/old.js': 'export const legacyRate = 1;\n', 'src/older.js': '', 'debug.log': '' });
  hookedSession(repo).turn('Drop the legacy rates', 'Dropped them.', (agent) => {
    agent.write('tmp/probe.js', 'console.log(legacyRate);\n');
    agent.read('src/old.js');
    for (const file of ['tmp', 'src/old.js', 'src/older.js', 'debug.log']) rmSync(repo.path(file), { recursive: true });
    agent.run('rm -rf tmp debug.log 2>/dev/null; cd src && rm "old.js" && git rm -q older.js');
  });
  expect(storedMemories(repo)).toMatchObject([{ files_touched: ['src/old.js', 'src/older.js'], freshness: 'current' }]);
  repo.git('checkout', 'src/old.js');
  expect(storedMemories(repo)).toMatchObject([{ freshness: 'changed' }]);
});

test('a line that was added to two files must be in both', () => {
  const repo = shop({ 'src/basket.js': CART });
  hookedSession(repo).turn('Check the items of carts and baskets', 'Both check them.', (agent) => {
    for (const file of ['src/cart.js', 'src/basket.js'])
      agent.edit(file, '  const net', "  assertItems(items, { allowEmpty: false }, 'total');\n  const net");
  });
  repo.git('checkout', 'src/cart.js');
  expect(storedMemories(repo)).toMatchObject([{ freshness: 'changed' }]);
});

test('a private turn stays off the record with its answer and its follow-ups', () => {
  useRealProcesses();
  const repo = shop();
  const session = raiseTax(repo);
  session.turn('<private>Is my salary too low?</private>', 'Your salary is low. Shall I draft a letter?');
  session.turn('yes, do it', 'I drafted the letter about your salary.', () => session.write('letter.md', 'Dear boss'));
  repo.grov('import', session.path);
  expect(storedMemories(repo)).toMatchObject([{ files_touched: ['src/cart.js'], revision: 1 }]);
  expect(storedRows(repo)).not.toMatch(/salary|letter/);
  expect(readFileSync(repo.path('../.grov/memory.db'), 'latin1')).not.toContain('salary');
});

test.each([
  ['a read', (agent) => agent.read('payroll/rates.txt')],
  ['a symbolic link', (agent) => agent.read('link/rates.txt')],
  ['a command', (agent) => agent.run('grep -i overtime payroll/rates.txt | head')],
  ['a change of folder', (agent) => agent.run('cd src && cd ../payroll && cat rates.txt')],
  ['a search', (agent) => agent.tool('Grep', { pattern: 'Overtime', path: 'payroll' }, {})],
  ['a search of everything', (agent) => agent.tool('Grep', { pattern: 'x' }, { content: 'payroll/rates.txt:1:40' })],
])('nothing is kept of a task that reaches an excluded folder by %s', (_, work) => {
  const repo = shop({ 'payroll/rates.txt': 'Overtime is 40\n' });
  symlinkSync('payroll', repo.path('link'));
  repo.grov('exclude', 'payroll');
  hookedSession(repo).turn('What does overtime pay?', 'Overtime pays forty.', work);
  expect(storedRows(repo)).not.toMatch(/overtime/i);
});

test('the follow-up of a task from a pause does not join the task before the pause', () => {
  const repo = shop();
  const session = raiseTax(repo);
  repo.grov('pause');
  session.turn('Plan a letter about my salary', 'It would ask for more. Shall I write it?');
  repo.grov('resume');
  session.turn('yes, do it', 'I wrote the letter.', () => session.write('letter.md', 'Dear boss, pay me more.'));
  expect(storedMemories(repo)).toMatchObject([{ files_touched: ['src/cart.js'], revision: 1 }]);
  expect(storedRows(repo)).not.toMatch(/salary|letter/);
});

test('no import reads a turn from a pause, nor its follow-ups, nor a session that had Grove switched off', () => {
  const repo = shop();
  const explain = (session, topic) =>
    session.turn(`Explain the ${topic} module`, `The ${topic} module is small, and has a single export.`);
  const unhooked = hookedSession(repo, { hooks: false });
  explain(unhooked, 'cart');
  repo.grov('pause');
  explain(unhooked, 'salary');
  repo.grov('pause');
  repo.grov('import', unhooked.path);
  repo.grov('resume');
  unhooked.turn('yes, go on', 'The salary module also holds every bonus of the last year.');
  explain(unhooked, 'invoice');
  explain(hookedSession(repo, { env: { GROV_DISABLE: '1' } }), 'medical');
  repo.grov('import', '../.claude/projects');
  expect(storedMemories(repo).map(({ task }) => task)).toEqual([
    'Explain the invoice module',
    'Explain the cart module',
  ]);
  expect(storedRows(repo)).not.toMatch(/salary|medical/);
});

test('what a turn goes on to do during a pause is not captured after it', () => {
  const repo = shop();
  const session = hookedSession(repo);
  session.prompt('Raise the tax');
  session.edit('src/cart.js', '0.1', '0.2');
  repo.grov('pause');
  session.stop('Raised it, which lowers your salary.');
  repo.grov('resume');
  session.prompt('Explain the invoice module');
  expect(storedMemories(repo)).toMatchObject([{ task: 'Raise the tax', status: 'partial' }]);
  expect(storedRows(repo)).not.toMatch(/salary/);
});
