import { renameSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { CART, raiseTax, storedMemories } from '../support/hooked-session.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

const storedTasks = (repo) => storedMemories(repo).map(({ task }) => task);

function clone(box, name, remote) {
  const repo = box.repo(name);
  if (remote) repo.git('remote', 'add', 'origin', remote);
  return repo;
}

test('memories stay through git init, a new remote, a respelled one, and a move', () => {
  const box = sandbox();
  const repo = box.at('shop');
  repo.grov('remember', 'one');
  repo.git('init', '-q');
  repo.grov('remember', 'two');
  repo.git('remote', 'add', 'origin', 'https://example.com/acme/shop.git');
  repo.grov('remember', 'three');
  repo.git('remote', 'set-url', 'origin', 'work-alias:acme/store');
  expect(storedTasks(repo)).toEqual(['three', 'two', 'one']);
  renameSync(repo.dir, box.path('moved'));
  expect(storedTasks(box.at('moved'))).toEqual(['three', 'two', 'one']);
  expect(storedTasks(clone(box, 'second', 'ssh://work-alias/Acme/store.git'))).toEqual(['three', 'two', 'one']);
  const atOldAddress = clone(box, 'third', 'git@example.com:Acme/shop');
  expect(storedTasks(atOldAddress)).toEqual([]);
  atOldAddress.grov('project', 'link', '../moved');
  expect(storedTasks(atOldAddress)).toEqual(['three', 'two', 'one']);
});

test('a clone that gains a known remote brings its memories along', () => {
  const box = sandbox();
  const [known, local] = [clone(box, 'known', 'https://example.com/acme/shop'), clone(box, 'local')];
  known.grov('remember', 'Invoices are numbered by year');
  local.grov('remember', 'Refunds skip the ledger');
  local.git('remote', 'add', 'origin', 'git@example.com:acme/shop.git');
  expect(storedTasks(local)).toHaveLength(2);
  expect(known.grov('recall', 'do refunds skip the ledger')).toContain('Refunds skip the ledger');
});

test('another repository cloned into the same folder inherits nothing', () => {
  const box = sandbox();
  clone(box, 'work', 'https://example.com/acme/shop').grov('remember', 'one');
  rmSync(box.path('work'), { recursive: true });
  expect(storedTasks(clone(box, 'work', 'https://example.com/other/blog'))).toEqual([]);
  expect(storedTasks(clone(box, 'again', 'https://example.com/acme/shop'))).toEqual(['one']);
});

test.each([[[]], [['../upstream']], [['https://example.com/acme/shop.git']], [['shop']]])(
  'project link %j joins a fork',
  (args) => {
    const box = sandbox();
    const [upstream, fork] = [
      clone(box, 'upstream', 'git@example.com:acme/shop'),
      clone(box, 'fork', 'git@example.com:dev/shop'),
    ];
    fork.git('remote', 'add', 'upstream', 'https://example.com/acme/shop');
    upstream.grov('remember', 'one');
    fork.grov('remember', 'two');
    expect(storedTasks(fork)).toEqual(['two']);
    fork.grov('project', 'link', ...args);
    expect([storedTasks(upstream), storedTasks(fork)]).toEqual([
      ['two', 'one'],
      ['two', 'one'],
    ]);
  },
);

test('a session in the home folder leaves no memory, and commands there say why', () => {
  const box = sandbox();
  box.write('src/cart.js', CART);
  raiseTax(box);
  expect(storedMemories(box, '--all')).toEqual([]);
  expect(box.run('grov', ['remember', 'x'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('is not a project'),
  });
});
