// History is learned from whatever a clone has, and nothing is fetched.
import { chmodSync, rmSync } from 'node:fs';
import { delimiter } from 'node:path';
import { expect, test } from 'vitest';
import { git } from '../../../src/base/git';
import {
  AIR_1,
  AIR_2,
  BUS_1,
  clone,
  commitLearner,
  origin,
  packs,
  setRate,
  sh,
  WHOLE,
} from '../../support/history.mjs';
import { hookedSession } from '../../support/hooked-session.mjs';
import { eventually } from '../../support/sandbox.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

/** An environment whose git runs `script` first. */
function withGitWrapper(box, script) {
  chmodSync(box.write('bin/git', `#!/bin/sh\n${script}\nexec ${sh(box, 'command -v git').trim()} "$@"\n`), 0o755);
  return { ...box.env, PATH: [box.path('bin'), box.env.PATH].join(delimiter) };
}

const objectFile = (repo, name) => repo.path(`.git/objects/${repo.git('rev-parse', name).replace(/^../, '$&/')}`);

test('a clone without trees is learned from its messages, unless a folder is excluded', async () => {
  const repo = clone(['--filter=tree:0']);
  const before = packs(repo);
  repo.grov('exclude', 'src');
  expect(repo.grov('import', '--git')).toContain('Imported 0 new commits.');
  repo.grov('exclude', '--remove', 'src');
  const { catchUp } = commitLearner(repo);
  expect(await catchUp()).toEqual([AIR_1, AIR_2, BUS_1].map((task) => `${task}: unpinned`));
  expect(packs(repo)).toEqual(before);
  repo.git('log', '-p');
  expect(await catchUp()).toEqual(WHOLE);
});

test('a git that does not know GIT_NO_LAZY_FETCH fetches nothing either', () => {
  const box = sandbox();
  const repo = clone(['--filter=blob:none', '-c', 'protocol.file.allow=always'], box);
  const before = packs(repo);
  const env = { ...withGitWrapper(box, 'unset GIT_NO_LAZY_FETCH'), GIT_ALLOW_PROTOCOL: 'file' };
  expect(git(repo.dir, env, ['cat-file', 'blob', 'HEAD:src/air.js'])).toContain('airRate = 2');
  expect(git(repo.dir, env, ['cat-file', 'blob', 'HEAD~2:src/air.js'])).toBe('');
  expect(packs(repo)).toEqual(before);
});

test('git is not started once for each commit that lacks its blobs', async () => {
  const box = sandbox();
  const history = Array.from({ length: 60 }, (_, n) => {
    const head = `commit refs/heads/main\ncommitter dev <dev@example.com> ${n + 1} +0000\n`;
    return `${head}data <<END\nSet the rate to ${n}\nEND\nM 100644 inline rate.js\ndata <<END\nrate = ${n};\nEND\n`;
  });
  box.write('history', history.join(''));
  sh(box, 'git init -q --bare -b main origin && git -C origin fast-import --quiet < history');
  sh(
    box,
    'git -C origin config uploadpack.allowFilter true && git clone -qn --filter=blob:none "file://$PWD/origin" shop',
  );
  const repo = box.at('shop');
  expect(await commitLearner(repo, withGitWrapper(box, 'echo >> ~/calls')).catchUp()).toHaveLength(60);
  expect(box.read('calls').length).toBeLessThan(10);
});

test.each([
  ['a missing blob', 'HEAD~2:src/air.js', undefined],
  ['a damaged blob', 'HEAD~2:src/air.js', 'junk'],
  ['a missing tree', 'HEAD~2:src', undefined],
])('%s costs only the pins of the commits that need it', async (_, name, content) => {
  const repo = origin(sandbox());
  const file = objectFile(repo, name);
  rmSync(file);
  if (content) repo.write(file, content);
  expect(await commitLearner(repo).catchUp()).toEqual([
    `${AIR_1}: unpinned`,
    `${AIR_2}: unpinned`,
    `${BUS_1}: current`,
  ]);
});

test('a missing commit hides only what lies behind it', async () => {
  const repo = origin(sandbox());
  sh(repo, `git checkout -qb side && ${setRate('van', 1)} && ${setRate('van', 2)} && git checkout -q -`);
  repo.git('merge', '-q', '--no-ff', '--no-edit', 'side');
  rmSync(objectFile(repo, 'side~1'));
  expect(await commitLearner(repo).catchUp()).toEqual([...WHOLE, 'Set the van rate to 2: unpinned']);
});

test('a session catches up after a shallow clone is deepened', async () => {
  const repo = clone(['--depth=2']);
  const learned = (count) => {
    hookedSession(repo).hook('SessionStart', { source: 'startup' });
    return eventually(() => memories().length === count);
  };
  const { catchUp, memories } = commitLearner(repo);
  await learned(1);
  repo.git('fetch', '-q', '--deepen=1');
  await learned(2);
  repo.git('fetch', '-q', '--unshallow');
  expect(await catchUp()).toEqual(WHOLE);
});
