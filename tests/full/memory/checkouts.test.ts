// Work belongs to the checkout that holds the file, wherever its session runs.
import { rmSync, symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import {
  addSubmodule,
  addWorktree,
  mergeAndRemove,
  RATES,
  raiseTaxIn,
  shell,
  summaries,
  twoRepositories,
} from '../../support/checkouts.mjs';
import { CART, hookedSession, storedMemories } from '../../support/hooked-session.mjs';
import { useRealProcesses } from '../../support/runners.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';
import { bytesUnder } from '../../support/test-team.mjs';

const WORKTREES = ['.worktrees/fix', '.worktrees/dev/fix', '.claude/worktrees/x', 'trees/fix', '../shop-fix'];
const CURRENT = ['current src/cart.js'];
const UNMERGED = ['changed src/cart.js'];
const setUp = () => twoRepositories(sandbox());
const replace = (file, from, to) => `sed -i.bak s/${from}/${to}/ ${file} && rm ${file}.bak`;

describe.each(WORKTREES)('a worktree at %s', (path) => {
  test.each([true, false])('holds the work until it is merged (transcript: %s)', (transcript) => {
    const { box, shop } = setUp();
    const worktree = addWorktree(box, shop, path);
    const session = raiseTaxIn(shop, worktree, { transcript });
    expect([shop, worktree].map(summaries)).toEqual([UNMERGED, CURRENT]);
    mergeAndRemove(shop, worktree);
    if (transcript) shop.grov('import', session.path);
    expect(summaries(shop)).toEqual(CURRENT);
  });

  test('holds what a command changed in it', () => {
    useRealProcesses();
    const { box, shop } = setUp();
    const worktree = addWorktree(box, shop, path);
    hookedSession(shop).turn('Raise the tax', 'Raised it.', (agent) =>
      shell(shop, agent, `cd ${path} && ${replace('src/cart.js', '0.1', '0.2')}`),
    );
    expect([shop, worktree].map(summaries)).toEqual([UNMERGED, CURRENT]);
    mergeAndRemove(shop, worktree);
    expect(summaries(shop)).toEqual(CURRENT);
  });

  test('may be made, merged and removed within one turn', () => {
    const { shop } = setUp();
    hookedSession(shop).turn('Raise the tax', 'Raised it.', (agent) => {
      shell(shop, agent, `git worktree add -b fix ${path}`);
      agent.edit(`${path}/src/cart.js`, '0.1', '0.2');
      shell(shop, agent, `git -C ${path} commit -am Tax && git merge fix && git worktree remove ${path}`);
    });
    expect(summaries(shop)).toEqual(CURRENT);
  });

  test.each(['main', 'worktree'])('may be gone when a session that began in %s is imported', (start) => {
    const { box, shop } = setUp();
    const worktree = addWorktree(box, shop, path);
    const session = raiseTaxIn(start === 'main' ? shop : worktree, worktree, { hooks: false });
    mergeAndRemove(shop, worktree);
    shop.git('branch', '-D', 'fix');
    box.grov('import', session.path);
    expect(summaries(shop)).toEqual(CURRENT);
    expect(storedMemories(shop, '--all')).toHaveLength(1);
  });

  test('may be gone and not yet merged at the import', () => {
    const { box, shop } = setUp();
    const worktree = addWorktree(box, shop, path);
    const session = raiseTaxIn(shop, worktree, { hooks: false });
    worktree.commit('Raise the tax');
    shop.git('worktree', 'remove', path);
    shop.grov('import', session.path);
    expect(summaries(shop)).toEqual(UNMERGED);
    shop.git('merge', '-q', 'fix');
    expect(summaries(shop)).toEqual(CURRENT);
  });

  test('shares the exclusions of its clone, also once it is gone', () => {
    const { box, shop } = setUp();
    const worktree = addWorktree(box, shop, path);
    shop.grov('exclude', 'src');
    const session = raiseTaxIn(shop, worktree);
    hookedSession(shop, { transcript: false }).turn('What is the tax now?', 'The tax is at 0.2 now.', (agent) =>
      agent.run(`cat ${path}/src/cart.js`),
    );
    mergeAndRemove(shop, worktree);
    shop.grov('import', session.path);
    expect(storedMemories(shop, '--all')).toEqual([]);
  });
});

test.each([
  ['kept', 'true', UNMERGED],
  ['merged and built on', 'git merge fix && git commit --allow-empty -m Next', CURRENT],
  ['merged and deleted', 'git merge fix && git branch -d fix', CURRENT],
  ['merged with a commit and deleted', 'git merge --no-ff -m Merge fix && git branch -d fix', CURRENT],
])("a command's edit in a worktree that the turn removes is found on a branch that is %s", (_, ending, expected) => {
  const { shop } = setUp();
  shop.write('src/rates.js', RATES);
  shop.commit('Add the rates');
  hookedSession(shop).turn('Raise the tax', 'Raised it.', (agent) => {
    shell(shop, agent, 'git worktree add -b fix ../shop-fix');
    shell(shop, agent, `cd ../shop-fix && ${replace('src/cart.js', '0.1', '0.2')} && git commit -am Tax`);
    shell(shop, agent, `git worktree remove ../shop-fix && ${ending}`);
  });
  expect(summaries(shop)).toEqual(expected);
});

test('a follow-up that edits a merged line again on main leaves the task current', () => {
  const { box, shop } = setUp();
  const worktree = addWorktree(box, shop, '.worktrees/fix');
  const session = raiseTaxIn(shop, worktree);
  mergeAndRemove(shop, worktree);
  session.turn('yes, do it', 'It is 0.3 now.', () => session.edit('src/cart.js', '0.2', '0.3'));
  expect(summaries(shop)).toEqual(CURRENT);
});

test('a session in a worktree that edits the main checkout is verified there', () => {
  const { box, shop } = setUp();
  const worktree = addWorktree(box, shop, '.worktrees/fix');
  raiseTaxIn(worktree, shop);
  expect([shop, worktree].map(summaries)).toEqual([CURRENT, UNMERGED]);
});

test('one file edited in two worktrees is current once both are merged', () => {
  const { box, shop } = setUp();
  const [tax, rounding] = ['tax', 'rounding'].map((name) => addWorktree(box, shop, `.worktrees/${name}`, name));
  hookedSession(shop).turn('Raise the tax, and round down', 'Did both.', (agent) => {
    agent.edit(tax.path('src/cart.js'), '0.1', '0.2');
    agent.edit(rounding.path('src/cart.js'), 'Math.round', 'Math.floor');
  });
  mergeAndRemove(shop, tax, 'tax');
  expect(summaries(shop)).toEqual(UNMERGED);
  mergeAndRemove(shop, rounding, 'rounding');
  expect(summaries(shop)).toEqual(CURRENT);
});

/** Where a session starts, and the path from there to a checkout of `lib`. */
const LAYOUTS = {
  'a submodule': ({ box, shop, lib }) => [shop, 'vendor/lib', addSubmodule(box, shop, lib, 'vendor/lib')],
  'a nested repository': ({ box, shop }) => [shop, 'nested', box.repo('work/shop/nested', { 'src/rates.js': RATES })],
  'a repository beside its own': ({ shop, lib }) => [shop, '../lib', lib],
  'a repository below its plain folder': ({ work, lib }) => [work, 'lib', lib],
  'a repository below the home folder': ({ box, lib }) => [box, 'work/lib', lib],
  'a repository behind a symbolic link': ({ shop, lib }) => {
    symlinkSync(lib.dir, shop.path('linked'));
    return [shop, 'linked', lib];
  },
};

describe.each(Object.keys(LAYOUTS))('work on %s', (layout) => {
  function arrange() {
    const all = setUp();
    const [from, path, lib] = LAYOUTS[layout](all);
    return { ...all, from, lib, file: `${path}/src/rates.js` };
  }
  const raiseShipping = (from, file, options) => {
    const session = hookedSession(from, options);
    session.turn('Raise the wombat shipping', 'Raised the wombat rate.', () => session.edit(file, '5', '6'));
    return session;
  };

  test.each([{}, { transcript: false }, { hooks: false }])("is that repository's (%j)", (options) => {
    const { from, lib, file } = arrange();
    const session = raiseShipping(from, file, options);
    if (options.transcript !== false) lib.grov('import', session.path);
    expect(summaries(lib)).toEqual(['current src/rates.js']);
    expect(storedMemories(lib, '--all')).toHaveLength(1);
  });

  test('is found when a command did it', () => {
    useRealProcesses();
    const { from, lib, file } = arrange();
    hookedSession(from).turn('Raise the shipping', 'Raised it.', (agent) => shell(from, agent, replace(file, 5, 6)));
    expect(summaries(lib)).toEqual(['current src/rates.js']);
    expect(storedMemories(lib, '--all')).toHaveLength(1);
  });

  test('is not kept if that repository is excluded', () => {
    const { from, lib, shop, file } = arrange();
    lib.grov('exclude');
    shop.grov('import', raiseShipping(from, file).path);
    expect(storedMemories(shop, '--all')).toEqual([]);
  });
});

test('a script that names no file is seen to write in a submodule', () => {
  useRealProcesses();
  const { box, shop, lib } = setUp();
  const submodule = addSubmodule(box, shop, lib, 'vendor/lib');
  hookedSession(shop).turn('Raise the shipping', 'Raised it.', (agent) => {
    submodule.write('src/rates.js', RATES.replace('5', '6'));
    agent.run('npm run codemod');
  });
  expect([shop, submodule].map(summaries)).toEqual([[], ['current src/rates.js']]);
});

test("a folder that is excluded in one clone is excluded in another, whoever's session reads it", () => {
  const { box, shop, lib } = setUp();
  lib.git('remote', 'add', 'origin', 'https://example.com/acme/lib');
  const second = box.repo('work/lib-2', { 'src/rates.js': RATES });
  second.git('remote', 'add', 'origin', 'https://example.com/acme/lib');
  lib.grov('exclude', 'src');
  hookedSession(shop).turn('What does shipping cost?', 'It costs five in Europe.', (agent) =>
    agent.read(second.path('src/rates.js')),
  );
  expect(storedMemories(shop, '--all')).toEqual([]);
});

test.each([true, false])('a follow-up joins its task after a change of folder (transcript: %s)', (transcript) => {
  const { shop, work } = setUp();
  const session = hookedSession(work, { transcript });
  session.turn('Raise the tax', 'Raised it to 0.2.', () => {
    session.cd('shop');
    session.edit('shop/src/cart.js', '0.1', '0.2');
  });
  session.turn('yes, do it', 'It is 0.3 now.', () => session.edit('shop/src/cart.js', '0.2', '0.3'));
  if (transcript) shop.grov('import', session.path);
  expect(summaries(shop)).toEqual(CURRENT);
  expect(storedMemories(shop, '--all')).toMatchObject([{ task: 'Raise the tax', revision: 2 }]);
});

test.each([true, false])(
  'a turn that steps into an excluded folder and out is not kept (transcript: %s)',
  (transcript) => {
    const { box, lib, work } = setUp();
    lib.grov('exclude');
    hookedSession(work, { transcript }).turn('What does shipping cost?', 'The wombat rate is five euros.', (agent) => {
      agent.cd('lib');
      agent.run('cat src/rates.js');
      agent.cd('.');
    });
    expect(storedMemories(work, '--all')).toEqual([]);
    // Drift correction learns of the folder from a tool hook, which this session fires only without a transcript.
    if (!transcript) expect(bytesUnder(box.path('.grov'))).not.toContain('wombat');
  },
);

test('a session in the home folder that works on no project leaves no memory and no project', () => {
  const box = sandbox();
  hookedSession(box).turn('Add an alias for git status', 'Added the alias to your profile.', (agent) =>
    agent.write('.profile', 'alias gs="git status"\n'),
  );
  expect(storedMemories(box, '--all')).toEqual([]);
  expect(JSON.parse(box.grov('project', 'list', '--json'))).toEqual([]);
});

test.each([true, false])('no words are kept of work outside any project (transcript: %s)', (transcript) => {
  const { box, shop } = setUp();
  const session = hookedSession(box, { transcript });
  session.turn('Rewrite my letter about the wombat', 'The wombat letter is shorter now.', (agent) => {
    agent.write('letter.txt', 'Dear all\n');
    agent.run('wc wombat.txt', 'no such file');
  });
  session.turn('go on', 'The wombat is in the last line too.');
  expect(bytesUnder(box.path('.grov'))).not.toContain('wombat');
  expect(JSON.parse(box.grov('proxy-status', '--json')).sessions).toEqual([]);
  expect(JSON.parse(box.grov('drift', '--json'))).toEqual([]);

  session.turn('yes, do it', 'Raised the tax to 0.2.', (agent) => agent.edit(shop.path('src/cart.js'), '0.1', '0.2'));
  expect(storedMemories(shop)).toMatchObject([{ task: 'Raised the tax to 0.2.', freshness: 'current' }]);
});

test('a throwaway repository and an installed tool are not projects', () => {
  const { box, shop } = setUp();
  const trial = box.repo(`${box.env.TMPDIR}/trial`);
  box.repo('.nvm', { 'nvm.sh': 'true\n' });
  hookedSession(shop).turn('Raise the tax', 'Raised it.', (agent) => {
    agent.write(trial.path('try.js'), 'console.log(0.1 + 0.2);\n');
    agent.run('source ~/.nvm/nvm.sh && npm test');
    agent.edit('src/cart.js', '0.1', '0.2');
  });
  const all = storedMemories(shop, '--all');
  expect(all).toMatchObject([{ files_touched: ['src/cart.js'] }]);
  expect(all[0].other_projects).toBeUndefined();
});

test('commands in a submodule are no use of its superproject', () => {
  const { box, shop, lib } = setUp();
  const submodule = addSubmodule(box, shop, lib, 'lib');
  hookedSession(submodule).turn('Raise the shipping', 'Raised it.', (agent) => {
    agent.edit('src/rates.js', '5', '6');
    agent.run(`grep -r "from '../prices'" . && git add .`);
  });
  expect(storedMemories(submodule).map((memory) => memory.other_projects)).toEqual([undefined]);
});

test("a worktree that was filed under its clone's name is known by that, but its work stays here", () => {
  const { box, shop } = setUp();
  const worktree = addWorktree(box, shop, '../../.codex/worktrees/1a2b/shop');
  const session = raiseTaxIn(worktree, worktree, { hooks: false });
  shop.git('worktree', 'remove', '--force', worktree.dir);
  shop.git('branch', '-D', 'fix');
  shop.grov('status');
  shop.grov('import', session.path);
  expect(storedMemories(shop)).toMatchObject([{ freshness: 'changed', other_projects: [`path:${worktree.dir}`] }]);
});

test('a deleted folder, and a deleted project from the same template, are not taken for worktrees', () => {
  const { box, shop } = setUp();
  shop.write('old/src/cart.js', CART);
  shop.commit('Keep a copy');
  const inCopy = raiseTaxIn(shop, box.at('work/shop/old'), { hooks: false });
  shop.git('rm', '-rqf', 'old');
  const twin = box.repo('work/twin', { 'src/cart.js': CART });
  const inTwin = raiseTaxIn(twin, twin, { hooks: false });
  rmSync(twin.dir, { recursive: true });
  shop.grov('import', inCopy.path, inTwin.path);
  expect(summaries(shop)).toEqual(['gone old/src/cart.js']);
});
