// Words that were taken out of history are not briefed, and a commit that was rewritten is known once.
import { expect, test } from 'vitest';
import { correct } from '../../../src/memory/remember';
import { commitLearner, setRate, sh } from '../../support/history.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

const [AIR, BUS, VAN] = ['air', 'bus', 'van'].map((name) => `Set the ${name} rate to 1`);
const AMEND = 'git commit -q --amend -m "Charge for buses"';
const PRUNE = 'git reflog expire --expire=now --all && git gc -q --prune=now';
const current = (...titles) => titles.map((title) => `${title}: current`).sort();

/** On the branch `work`, which adds the air and bus rates to `main`. Both are learned. */
async function atWork(box = sandbox()) {
  const repo = box.repo();
  sh(repo, `git checkout -qb work && ${setRate('air', 1)} && ${setRate('bus', 1)}`);
  const learner = commitLearner(repo);
  expect(await learner.catchUp()).toEqual(current(AIR, BUS));
  return { box, repo, ...learner };
}

const rebaseWith = (action) => `GIT_EDITOR=true GIT_SEQUENCE_EDITOR="sed -i 2s/pick/${action}/" git rebase -qi main`;

test.each([
  [AMEND, current(AIR, 'Charge for buses')],
  [`${AMEND} && ${PRUNE}`, current(AIR, 'Charge for buses')],
  [`echo x >> src/air.js && git stash -q && ${AMEND}`, current(AIR, 'Charge for buses')],
  [
    `git init -q --bare ../hub && git remote add hub ../hub && git push -q hub work && git remote set-head hub work && ${AMEND}`,
    current(AIR, 'Charge for buses'),
  ],
  ['git commit -q --amend -m wip', current(AIR)],
  [rebaseWith('fixup'), current(AIR)],
  [rebaseWith('squash'), current(AIR)],
  [rebaseWith('drop'), current(AIR)],
  ['git reset -q --hard HEAD~1', current(AIR)],
  ['git reset -q --soft main && git commit -qm "Add both rates"', current('Add both rates')],
  [`git reset -q --soft main && git commit -qm "Add both rates" && ${PRUNE}`, current('Add both rates')],
  ['git checkout -q main && git branch -qD work', []],
  [`git checkout -q main && ${setRate('van', 1)} && git cherry-pick work~1 work`, current(AIR, BUS, VAN)],
])('after `%s`', async (script, expected) => {
  const { repo, catchUp } = await atWork();
  sh(repo, script);
  expect(await catchUp()).toEqual(expected);
});

test('a commit that comes back is learned again', async () => {
  const { repo, catchUp } = await atWork();
  repo.git('reset', '-q', '--hard', 'main');
  expect(await catchUp()).toEqual([]);
  repo.git('reset', '-q', '--hard', 'ORIG_HEAD');
  expect(await catchUp()).toEqual(current(AIR, BUS));
});

test('a picked commit stays known when either of its branches is deleted', async () => {
  const { repo, catchUp } = await atWork();
  sh(repo, `git checkout -qb release main && ${setRate('van', 1)} && git cherry-pick work`);
  await catchUp();
  sh(repo, 'git checkout -q work && git branch -qD release');
  expect(await catchUp()).toEqual(current(AIR, BUS));
});

test.each([
  'git checkout -q main',
  'git checkout -q --detach HEAD~1',
  'git tag kept && git checkout -q main && git branch -qD work',
  'git worktree add -q --detach ../second && git checkout -q main && git branch -qD work',
  'git update-ref refs/remotes/hub/work HEAD && git checkout -q main && git branch -qD work',
  'git update-ref refs/remotes/hub/main HEAD && git checkout -q main && git branch -qD work',
])('nothing is lost by `%s`', async (script) => {
  const { repo, catchUp, memories } = await atWork();
  const before = memories();
  sh(repo, script);
  await catchUp();
  expect(memories()).toEqual(before);
});

test("one clone does not delete what another's branch holds", async () => {
  const { box, repo, catchUp, memories } = await atWork();
  repo.git('remote', 'add', 'origin', 'https://example.com/acme/shop');
  await catchUp();
  sh(box, 'git clone -q shop second && git -C second remote set-url origin https://example.com/acme/shop');
  const second = commitLearner(box.at('second'));
  await second.catchUp();
  sh(repo, 'git checkout -q main && git branch -qD work');
  await catchUp();
  expect(memories()).toHaveLength(2);
  sh(box.at('second'), 'git checkout -q main && git branch -qD work && git branch -qrD origin/work');
  expect(await second.catchUp()).toEqual([]);
});

test('a shallow fetch that cuts off old commits does not delete them', async () => {
  const box = sandbox();
  const origin = box.repo('origin');
  sh(origin, setRate('air', 1));
  box.git('clone', '-q', `file://${origin.dir}`, 'shop');
  const { catchUp } = commitLearner(box.at('shop'));
  await catchUp();
  sh(origin, setRate('bus', 1));
  sh(box.at('shop'), `git fetch -q --depth=1 && git reset -q --hard origin/main`);
  expect(await catchUp()).toEqual(current(AIR));
  sh(box.at('shop'), PRUNE);
  expect(await catchUp()).toEqual(current(AIR));
});

test('where a branch still holds the old words, each branch is given its own', async () => {
  const { repo, catchUp } = await atWork();
  const found = async () => {
    await catchUp();
    return JSON.parse(repo.grov('recall', 'bus rate, charge for buses', '--json', '--limit=9')).map(({ task }) => task);
  };
  sh(repo, `git branch before && ${AMEND}`);
  expect((await found()).filter((task) => task !== AIR)).toEqual(['Charge for buses']);
  repo.git('checkout', '-q', 'before');
  expect((await found()).filter((task) => task !== AIR)).toEqual([BUS]);
});

test('a rebase neither brings back a forgotten commit nor undoes a correction', async () => {
  const { repo, grove, place, catchUp, memories } = await atWork();
  const idOf = (title) => memories().find(({ task }) => task === title).id;
  repo.grov('forget', idOf(AIR));
  await correct(grove.db, place(), idOf(BUS), { text: 'The city sets it', author: 'dev', cwd: repo.dir }, Date.now());
  sh(repo, `git checkout -q main && ${setRate('van', 1)} && git rebase -q main work`);
  await catchUp();
  const results = JSON.parse(repo.grov('recall', 'air rate, bus rate', '--json', '--limit=9'));
  expect(results.map(({ task, corrected_by }) => [task, corrected_by]).sort()).toEqual([
    [BUS, 'dev'],
    [VAN, undefined],
  ]);
});

test("an earlier release's commits are dropped too, though git has cleared them away", async () => {
  const { repo, grove, place, catchUp } = await atWork();
  grove.db.run('DELETE FROM import_marks');
  grove.db.run('INSERT INTO import_marks VALUES (?, ?)', `git ${place().project}`, repo.git('rev-parse', 'HEAD'));
  sh(repo, `git reset -q --hard HEAD~1 && ${PRUNE}`);
  expect(await catchUp()).toEqual(current(AIR));
});

test("a commit from another machine's export is kept", async () => {
  const { repo, catchUp } = await atWork();
  repo.grov(
    'import',
    '--here',
    repo.write('../far.json', { task: 'Far away', kind: 'commit', commit: 'a'.repeat(40) }),
  );
  sh(repo, AMEND);
  expect(await catchUp()).toContain('Far away: unpinned');
});
