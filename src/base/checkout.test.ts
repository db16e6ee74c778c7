import { expect, test } from 'vitest';
import { sandbox } from '../../tests/support/test-sandbox.mjs';
import { findCheckout, normaliseRemote } from './checkout';

test.each([
  'https://github.com/Acme/Shop.git',
  'https://user:secret@github.com/acme/shop/',
  'git@github.com:acme/shop.git',
  'github.com:/acme/shop',
  'ssh://git@ssh.github.com:443/acme/shop.git',
  'git+ssh://git@github.com/acme/shop',
])('%s is one remote with the other spellings', (url) => {
  expect(normaliseRemote(url)).toBe('github.com/acme/shop');
});

test('a worktree has its own root and branch, and the common directory of its clone', () => {
  const box = sandbox();
  const repo = box.repo();
  repo.git('remote', 'add', 'fork', 'https://example.com/dev/shop');
  repo.git('remote', 'add', 'origin', 'https://example.com/acme/shop');
  repo.git('worktree', 'add', '-q', '-b', 'fix/tax', '../second');
  expect(findCheckout(box.at('second/src').dir, box.env)).toEqual({
    root: box.path('second'),
    git: {
      commonDir: repo.path('.git'),
      gitDir: repo.path('.git/worktrees/second'),
      branch: 'fix/tax',
      remote: 'example.com/acme/shop',
    },
  });
});

test('the home folder is never a project, even under git', () => {
  const box = sandbox();
  box.git('init', '-q');
  expect([box.dir, box.root, '/'].map((folder) => findCheckout(folder, box.env))).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
  expect(findCheckout(box.at('notes').dir, box.env)).toEqual({ root: box.path('notes') });
});
