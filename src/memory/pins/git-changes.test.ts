import { expect, test } from 'vitest';
import { sandbox } from '../../../tests/support/test-sandbox.mjs';
import { git } from '../../base/git';
import { commitsByTime, history, uncommittedFiles } from './git-changes';

function askIn(repo) {
  const ask = (args) => ask.calls.push(args) && git(repo.dir, repo.env, args);
  return Object.assign(ask, { calls: [] });
}
const named = (files) => files.filter(Boolean).sort();

test('the history of a file is the same asked alone as taken from all, which git is asked for once', () => {
  const repo = sandbox().repo('shop', { '*.js': 'a', 'other.js': 'a' });
  repo.write('other.js', 'b');
  repo.commit('Change another file');
  repo.git('mv', '--', '*.js', '-é b.js');
  repo.commit('Rename');
  const ask = askIn(repo);
  const commitsWith = history(ask);
  for (let round = 0; round < 20; round++) {
    expect(commitsWith('*.js', Date.now() + 60_000)).toEqual([]);
    expect(commitsWith('*.js', 0).map(named)).toEqual([
      ['*.js', '-é b.js'],
      ['*.js', 'other.js'],
    ]);
    expect(commitsWith(`never-${round}.js`, 0)).toEqual([]);
  }
  expect(ask.calls).toHaveLength(9);
});

test("a large checkout is searched beyond a file's folder only if the file has changed", () => {
  const repo = sandbox().repo('shop', { 'cart/a.js': 'a', 'cart/b.js': 'b', 'top.js': 'c' });
  for (const file of ['cart/b.js', 'cart/new.js', 'lib/far.js']) repo.write(file, 'changed');
  const seen = (path, isLarge) => named(uncommittedFiles(askIn(repo), isLarge)([path]));
  const all = ['cart/b.js', 'cart/new.js', 'lib/far.js'];
  expect(seen('cart/a.js', true)).toEqual(['cart/b.js', 'cart/new.js']);
  expect([seen('cart/b.js', true), seen('top.js', true), seen('cart/a.js', false)]).toEqual([all, all, all]);
});

test('the commit at a time is the same asked alone as taken from all, which git is asked for once', () => {
  const repo = sandbox().at('shop');
  repo.git('init', '-q');
  const hashes = [1, 2, 3].map((day) => {
    repo.env.GIT_COMMITTER_DATE = `2020-01-0${day}T00:00:00Z`;
    return repo.commit(`Day ${day}`);
  });
  const ask = askIn(repo);
  const lastCommitBy = commitsByTime(ask);
  const times = ['2019-12-31T00:00:00Z', '2020-01-01T23:59:59.900Z', '2020-01-02T00:00:00Z', '2021-01-01T00:00:00Z'];
  for (let round = 0; round < 5; round++) expect(times.map(Date.parse).map(lastCommitBy)).toEqual(['', ...hashes]);
  expect(ask.calls).toHaveLength(9);
});
