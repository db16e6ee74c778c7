// Work belongs to the checkout that holds the file. The full suite has the other layouts.
import { expect, test } from 'vitest';
import { addWorktree, mergeAndRemove, raiseTaxIn, summaries, twoRepositories } from '../support/checkouts.mjs';
import { hookedSession, storedMemories, verifiedPart } from '../support/hooked-session.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

test('an edit in a nested worktree is verified on main only once it is merged', () => {
  const { box, shop } = twoRepositories(sandbox());
  const worktree = addWorktree(box, shop, '.worktrees/fix');
  raiseTaxIn(shop, worktree);
  const told = () => verifiedPart(hookedSession(shop).prompt('Why was the tax raised to 0.2?').context);
  expect(told()).toBe('');
  expect(storedMemories(worktree)).toMatchObject([{ freshness: 'current', branch: 'fix' }]);
  mergeAndRemove(shop, worktree);
  expect(told()).toContain('Files: src/cart.js:1\nDone: "Raised the tax to 0.2 in src/cart.js,');
});

test('a task above two repositories leaves each its own files, and is forgotten in both at once', () => {
  const { shop, lib, work } = twoRepositories(sandbox());
  const session = hookedSession(work);
  session.turn('Raise the tax and the shipping', 'Raised both of them.', () => {
    session.edit('shop/src/cart.js', '0.1', '0.2');
    session.edit('lib/src/rates.js', '5', '6');
  });
  expect([shop, lib, work].map(summaries)).toEqual([['current src/cart.js'], ['current src/rates.js'], []]);
  lib.grov('forget', storedMemories(lib)[0].id);
  work.grov('import', session.path);
  expect(storedMemories(work, '--all')).toEqual([]);
});
