// What a turn changes through the shell, which no host reports.

import { execSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { CART, hookedSession, raiseTax, storedMemories } from '../support/hooked-session.mjs';
import { useRealProcesses } from '../support/runners.mjs';
import { eventually } from '../support/sandbox.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

const RATES = 'export const shipping = { europe: 5, asia: 9 };\n';

function shop(files = {}) {
  // Edits are told apart by the times of files, whose clock is too coarse for hooks that take no time to start.
  useRealProcesses();
  return sandbox().repo('shop', { 'src/cart.js': CART, 'src/rates.js': RATES, ...files });
}

/** Runs a command as the agent's tool would. */
function shell(repo, agent, command, real = command) {
  execSync(real, { cwd: repo.dir, env: repo.env });
  agent.run(command);
}

const replace = (file, from, to) =>
  `node -e "fs.writeFileSync('${file}', fs.readFileSync('${file}', 'utf8').replace('${from}', '${to}'))"`;
const ROUND = replace('src/cart.js', 'Math.round', 'Math.floor');

test.each([true, false])('a script, a here-document and a commit are seen (transcript: %s)', (transcript) => {
  const odd = '-a "é"\n\x1b*.js';
  const repo = shop({ [odd]: RATES });
  repo.write('src/rates.js', RATES.replace('5', '6'));
  storedMemories(repo);
  hookedSession(repo, { transcript }).turn('Round the total down', 'It rounds down.', (agent) => {
    repo.write(odd, RATES.replace('9', '10'));
    shell(repo, agent, 'node scripts/codemod.js', ROUND);
    shell(repo, agent, 'git commit -qm Round src/cart.js');
    shell(repo, agent, "cat > src/fee.js <<'EOF'\nexport const handlingFee = 250;\nEOF\necho done > run.log");
  });
  const [memory] = storedMemories(repo);
  expect(memory).toMatchObject({ files_touched: [odd, 'src/cart.js', 'src/fee.js'], freshness: 'current' });
  expect(memory.files[1]).toEqual({ path: 'src/cart.js', action: 'changed', lines: [[5, 5]] });
  repo.write('src/cart.js', CART);
  expect(storedMemories(repo)).toMatchObject([{ freshness: 'changed' }]);
});

test('what an earlier task has left uncommitted in the file stays its own', () => {
  const repo = shop();
  raiseTax(repo);
  hookedSession(repo).turn('Round the total down', 'It rounds down.', (agent) => shell(repo, agent, ROUND));
  repo.write('src/cart.js', repo.read('src/cart.js').replace('0.2', '0.1'));
  expect(storedMemories(repo).map(({ freshness }) => freshness)).toEqual(['current', 'changed']);
});

test("a command that rewrites the task's own edit leaves the task current", async () => {
  const repo = shop();
  const session = hookedSession(repo);
  session.prompt('Raise the tax');
  session.edit('src/cart.js', '0.1', '0.2');
  await sleep(30);
  shell(repo, session, replace('src/cart.js', '0.2', '0.25'));
  session.stop('Raised it.');
  expect(storedMemories(repo)).toMatchObject([{ freshness: 'current' }]);
  repo.write('src/cart.js', CART.replace('0.1', '0.2'));
  expect(storedMemories(repo)).toMatchObject([{ freshness: 'changed' }]);
});

test("neither a merge nor another session's edit is taken for a command's work", () => {
  const repo = shop();
  repo.git('checkout', '-qb', 'theirs');
  repo.write('src/rates.js', RATES.replace('5', '7'));
  repo.commit('Raise the shipping');
  repo.git('checkout', '-q', 'main');
  const other = hookedSession(repo, { transcript: false });
  other.prompt('Raise the tax');
  hookedSession(repo).turn('Does the release script work?', 'It works, and prints no warning.', (agent) => {
    other.edit('src/cart.js', '0.1', '0.2');
    shell(repo, agent, './release.sh', 'git merge -q theirs');
  });
  expect(storedMemories(repo)).toMatchObject([{ status: 'question', files_touched: [] }]);
});

test('outside git, a file that a command names is seen', () => {
  const folder = sandbox().at('notes');
  hookedSession(folder).turn('Write down the fee', 'Wrote it down.', (agent) =>
    shell(folder, agent, "echo 'handlingFee = 250' > fee.ini"),
  );
  expect(storedMemories(folder)).toMatchObject([{ files_touched: ['fee.ini'], freshness: 'current' }]);
});

test('a script that writes into an excluded folder takes its task off the record', () => {
  const repo = shop({ 'payroll/rates.js': RATES });
  repo.grov('exclude', 'payroll');
  hookedSession(repo).turn('Raise the overtime', 'Overtime pays six now.', (agent) =>
    shell(repo, agent, 'node raise.js', replace('payroll/rates.js', '5', '6')),
  );
  expect(storedMemories(repo)).toEqual([]);
});

test('in a large repository the hook leaves the search to another process', async () => {
  const repo = shop();
  const blob = repo.git('rev-parse', 'HEAD:src/rates.js');
  const input = Array.from({ length: 8000 }, (_, n) => `100644 ${blob}\tlib/file${n}.js\n`).join('');
  execSync('git update-index --index-info', { cwd: repo.dir, env: repo.env, input });
  hookedSession(repo).turn('Round the total down', 'It rounds down.', (agent) => shell(repo, agent, ROUND));
  expect(await eventually(() => storedMemories(repo)[0])).toMatchObject({ files_touched: ['src/cart.js'] });
});

test.each([true, false])('a commit message that speaks of rm deletes nothing (transcript: %s)', (transcript) => {
  const repo = shop({ 'src/old.js': RATES });
  hookedSession(repo, { transcript }).turn('Raise the tax', 'Raised it.', (agent) => {
    agent.edit('src/cart.js', '0.1', '0.2');
    agent.read('src/old.js');
    shell(repo, agent, 'git commit -am "Raise tax; rm src/old.js later"');
    shell(
      repo,
      agent,
      `git commit --amend -m "$(cat <<'EOF'\nRaise tax\n\ngit rm src/old.js\nEOF\n)" && git -C src rm rates.js`,
    );
  });
  const [memory] = storedMemories(repo);
  expect(memory.files.map(({ action, path }) => `${action} ${path}`)).toEqual([
    'changed src/cart.js',
    'deleted src/rates.js',
    'read src/old.js',
  ]);
  expect(memory.freshness).toBe('current');
});

test('an edit far into a long command is seen', () => {
  const repo = shop();
  hookedSession(repo).turn('Round the total down', 'It rounds down.', (agent) =>
    shell(repo, agent, `git status --short\n${ROUND}`),
  );
  expect(storedMemories(repo)).toMatchObject([{ files_touched: ['src/cart.js'], freshness: 'current' }]);
});

test("a turn that commits, rebases and leaves its branch is pinned to its own line, not to a teammate's", () => {
  const repo = sandbox().repo('shop', { 'src/cart.js': CART });
  const theirs = replace('src/cart.js', '0.1', '0.3');
  execSync(`git checkout -qb theirs && ${theirs} && git commit -qam Tax && git checkout -q main`, {
    cwd: repo.dir,
    env: repo.env,
  });
  useRealProcesses();
  hookedSession(repo).turn('Round the total down', 'It rounds down.', (agent) => {
    shell(repo, agent, 'sed -i s/Math.round/Math.floor/ src/cart.js', ROUND);
    shell(repo, agent, 'git commit -qam Round && git pull -q --rebase . theirs && git checkout -q theirs');
  });
  repo.git('checkout', '-q', 'main');
  expect(storedMemories(repo)).toMatchObject([{ files: [{ lines: [[5, 5]] }], freshness: 'current' }]);
});

test('a follow-up that changes nothing but its own line again moves the pin', () => {
  const repo = sandbox().repo('shop', { 'src/cart.js': CART });
  const session = hookedSession(repo);
  session.turn('Raise the tax', 'Done.', () => session.edit('src/cart.js', '0.1', '0.2'));
  session.turn('yes', 'Done.', () => session.edit('src/cart.js', '0.2', '0.25'));
  expect(storedMemories(repo)).toMatchObject([{ revision: 2, freshness: 'current' }]);
});
