// A turn that edits through the shell, and then moves about in git.
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sh } from '../../support/history.mjs';
import { CART, hookedSession, storedMemories } from '../../support/hooked-session.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

const FILLER = Array.from({ length: 8 }, (_, n) => `export const filler${n} = ${n};\n`).join('');
const FILES = {
  'src/cart.js': `${CART}${FILLER}export const currency = 'usd';\n`,
  'src/rates.js': 'export const shipping = 5;\n',
  'src/draft.js': 'export const draft = 1;\n',
};
const SED = 'sed -i s/Math.round/Math.floor/ src/cart.js';
const COMMIT = 'git commit -qm Round src/cart.js';
/** File times lag behind the clock. */
const settle = () => sleep(25);

/** A clone whose origin has gone on: a teammate has changed another line of the cart, and the rates. */
async function behindOrigin(theirs = 'sed -i s/usd/eur/ src/cart.js') {
  const box = sandbox();
  const origin = box.repo('origin', FILES);
  sh(box, 'git clone -q origin shop && git -C shop branch old');
  sh(origin, `${theirs} && sed -i s/5/7/ src/rates.js && git commit -qam Theirs`);
  const repo = box.at('shop');
  repo.git('fetch', '-q');
  await settle();
  return repo;
}

async function runTurn(repo, session, prompt, commands) {
  session.prompt(prompt);
  for (const command of commands) {
    await settle();
    if (typeof command === 'function') command(session);
    else
      session.run(command, /^!/.test(sh(repo, `(${command}\n) >/dev/null 2>&1 || echo !`)) ? 'Exit code 1' : undefined);
  }
  session.stop('It is done.');
}

const roundDown = (repo, commands, options) =>
  runTurn(repo, hookedSession(repo, options), 'Round the total down', commands);

const pinnedLines = ({ files }) => files.map(({ path, lines }) => `${path}:${lines.flat()}`);

function expectOnlyRounding(repo) {
  const [memory] = storedMemories(repo);
  expect([pinnedLines(memory), memory.freshness]).toEqual([['src/cart.js:5,5'], 'current']);
  sh(repo, 'sed -i s/Math.floor/Math.ceil/ src/cart.js');
  expect(storedMemories(repo)).toMatchObject([{ freshness: 'changed' }]);
}

test.each([
  [[SED, COMMIT, 'git pull --rebase']],
  [[`${SED} && ${COMMIT} && git pull --rebase`]],
  [[SED, COMMIT, 'git pull --no-rebase --no-edit']],
  [['git pull --rebase', SED, COMMIT]],
  [[SED, 'git stash', 'git pull', 'git stash pop']],
  [[`${SED} && git pull --rebase --autostash`]],
  [[SED, COMMIT, 'git commit --amend -m Floor', 'git rebase origin/main']],
  [[SED, COMMIT, 'git cherry-pick origin/main']],
  [[SED, COMMIT, 'git cherry-pick -n origin/main']],
  [[SED, COMMIT, 'git merge --squash origin/main', 'git commit -m Squash']],
  [[SED, COMMIT, 'git merge --no-commit origin/main']],
  [[`${SED} && git checkout origin/main -- src/rates.js`]],
  [[SED, COMMIT, 'git reset --soft HEAD~1']],
  [['git pull', SED, COMMIT, 'git reset --soft HEAD~2', 'git commit -m Both']],
  [['sed -i s/5/6/ src/rates.js', 'git commit -am Try', 'git reset --hard origin/main', SED]],
  [['git checkout -b fix', SED, COMMIT, 'git checkout main', 'git pull', 'git merge --no-edit fix']],
  [['git checkout -b fix', SED, COMMIT, 'git checkout main', 'git merge --squash fix', 'git commit -m Squash']],
  [['git checkout -b fix', SED, COMMIT, 'git checkout main', 'git pull', 'git cherry-pick fix']],
  [['sed -i s/Math.round/Math.trunc/ src/cart.js', COMMIT, 'git pull --rebase', 'sed -i s/trunc/floor/ src/cart.js']],
  [['sed -i s/Math.round/Math.floor/ src/*.js', 'git commit -am Round', 'git pull --rebase']],
])('only its own line is pinned: %j', async (commands) => {
  const repo = await behindOrigin();
  await roundDown(repo, commands);
  expectOnlyRounding(repo);
});

test.each([
  [[SED, 'git commit -am Round', 'git pull --rebase']],
  [[SED, COMMIT, 'git pull --rebase --autostash']],
  [[`${SED} && git stash && git pull && git stash pop`]],
])("the user's uncommitted file is not pinned: %j", async (commands) => {
  const repo = await behindOrigin();
  repo.write('src/draft.js', 'export const draft = 2;\n');
  await settle();
  await roundDown(repo, commands, { transcript: false });
  expectOnlyRounding(repo);
});

test.each([
  [[SED, COMMIT, 'git checkout old'], 'git checkout -q main'],
  [[SED, COMMIT, 'git switch --detach origin/main'], 'git checkout -q main'],
  [[SED, COMMIT, 'git branch fix', 'git reset --hard HEAD~1'], 'git checkout -q fix'],
  [[SED, 'git stash', 'git checkout old'], 'git stash pop -q'],
])('work that the checkout has left is current once it is back: %j', async (commands, comeBack) => {
  const repo = await behindOrigin();
  await roundDown(repo, commands);
  expect(storedMemories(repo)).toMatchObject([{ freshness: 'changed' }]);
  sh(repo, comeBack);
  expectOnlyRounding(repo);
});

test('without a reflog, the commits since the prompt stand in for it', async () => {
  const repo = await behindOrigin();
  sh(repo, 'git config core.logAllRefUpdates false && rm -r .git/logs');
  await roundDown(repo, [SED, COMMIT, 'git pull --rebase']);
  expectOnlyRounding(repo);
});

test("a repository's first commit is pinned", async () => {
  const repo = sandbox().at('shop');
  repo.git('init', '-q');
  await roundDown(repo, ["echo 'export const handlingFee = 250;' > fee.js", 'git add -A && git commit -m Fee']);
  expect(storedMemories(repo)).toMatchObject([{ files_touched: ['fee.js'], freshness: 'current' }]);
});

test("a script's edit is pinned beside a named one, though the command also makes a branch", async () => {
  const repo = await behindOrigin();
  await roundDown(repo, [`${SED} && sed -i s/5/6/ src/rat*.js && git checkout -b fix`]);
  expect(storedMemories(repo).map(pinnedLines)).toEqual([['src/cart.js:5,5', 'src/rates.js:1,1']]);
});

test('a follow-up that puts its line back leaves no stale pin', async () => {
  const repo = await behindOrigin();
  const session = hookedSession(repo);
  await runTurn(repo, session, 'Round the total down', [SED, 'sed -i s/5/6/ src/rates.js']);
  await runTurn(repo, session, 'yes, do it', ['sed -i s/6/5/ src/rates.js']);
  expect(storedMemories(repo)).toMatchObject([{ freshness: 'current' }]);
});

test('a new file on a branch that the turn has left is pinned', async () => {
  const repo = await behindOrigin();
  const write = "cat > src/fee.js <<'EOF'\nexport const handlingFee = 250;\nEOF";
  await roundDown(repo, [write, 'git add -A && git commit -m Fee', 'git checkout old']);
  repo.git('checkout', '-q', 'main');
  expect(storedMemories(repo)).toMatchObject([{ files_touched: ['src/fee.js'], freshness: 'current' }]);
});

test.each([
  ['git pull --rebase', 'GIT_EDITOR=true git rebase --continue'],
  ['git pull --no-rebase', 'git commit --no-edit'],
])('after a conflict in `%s`, its resolution is pinned', async (pull, finish) => {
  const repo = await behindOrigin("sed -i 's/usd/eur/; s/Math.round/Math.abs/' src/cart.js");
  const resolve = "sed -i '/^[<=>]\\{7\\}/d; /Math.abs/d; s/Math.trunc/Math.floor/' src/cart.js";
  await roundDown(repo, [SED.replace('floor', 'trunc'), COMMIT, pull, resolve, 'git add -A', finish]);
  expectOnlyRounding(repo);
});

test("a follow-up on another branch keeps the first turn's pin", async () => {
  const repo = await behindOrigin();
  const session = hookedSession(repo);
  await runTurn(repo, session, 'Round the total down', [SED, COMMIT]);
  await runTurn(repo, session, 'yes, do it', ['git checkout old', 'sed -i s/usd/gbp/ src/cart.js']);
  expect(storedMemories(repo).map(pinnedLines)).toEqual([['src/cart.js:5,5,15,15']]);
});

test("another project's edit of the same path does not hide a script's edit", async () => {
  const box = sandbox();
  const [repo, blog] = ['shop', 'blog'].map((name) => box.repo(name, FILES));
  const other = hookedSession(blog, { transcript: false });
  other.prompt('Raise the tax');
  await roundDown(repo, [() => other.edit('src/cart.js', '0.1', '0.2'), SED.replace('cart.js', '*.js')]);
  expectOnlyRounding(repo);
});

test('however follow-ups rewrite a line, the memory is pinned to the last version', async () => {
  const edit = fc.record({
    by: fc.constantFrom('tool', 'sed', 'script'),
    line: fc.constantFrom('tax', 'filler3', 'filler4'),
    value: fc.constantFrom('0.1', '3', '4', '7', '8'),
    next: fc.constantFrom('', '', 'git commit -am Work', 'git commit -am Work; git pull --rebase'),
  });
  const turns = fc.array(fc.array(edit, { minLength: 1, maxLength: 2 }), { minLength: 2, maxLength: 3 });
  const property = fc.asyncProperty(turns, fc.boolean(), async (all, transcript) => {
    const repo = await behindOrigin();
    const session = hookedSession(repo, { transcript });
    const commandsOf = ({ by, line, value, next }) => {
      const sed = `sed -i 's/ ${line} = .*/ ${line} = ${value};/' src/${by === 'sed' ? 'cart' : '*'}.js`;
      const tool = () => session.edit('src/cart.js', new RegExp(` ${line} = .*`), ` ${line} = ${value};`);
      return [by === 'tool' ? tool : sed, ...(next ? [next] : [])];
    };
    for (const [n, edits] of all.entries())
      await runTurn(repo, session, n ? 'yes' : 'Change the constants', edits.flatMap(commandsOf));
    const isChanged = repo.read('src/cart.js').replace('eur', 'usd') !== FILES['src/cart.js'];
    const [{ freshness }] = storedMemories(repo);
    expect(isChanged ? ['current'] : ['current', 'unpinned']).toContain(freshness);
  });
  await fc.assert(property, { numRuns: 30, endOnFailure: true });
});
