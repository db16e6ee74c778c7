// Repositories with worktrees, submodules and neighbours, and work that crosses from one to another.
import { execSync } from 'node:child_process';
import { CART, hookedSession, storedMemories } from './hooked-session.mjs';

export const RATES = 'export const shipping = { europe: 5, asia: 9 };\n';

/** `shop` and `lib`, side by side in the plain folder `work`. */
export function twoRepositories(box) {
  const shop = box.repo('work/shop', { 'src/cart.js': CART, '.gitignore': '.worktrees\n.claude\ntrees\nnested\n' });
  return { box, shop, lib: box.repo('work/lib', { 'src/rates.js': RATES }), work: box.at('work') };
}

export function addWorktree(box, repo, path, branch = 'fix') {
  repo.git('worktree', 'add', '-q', '-b', branch, path);
  return box.at(repo.path(path));
}

export function addSubmodule(box, repo, source, path) {
  repo.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', source.dir, path);
  repo.commit('Add a submodule');
  return box.at(repo.path(path));
}

export function mergeAndRemove(repo, worktree, branch = 'fix') {
  worktree.commit('Raise the tax');
  repo.git('merge', '-q', branch);
  repo.git('worktree', 'remove', worktree.dir);
}

/** Runs a command as the agent's tool would. */
export function shell(from, agent, command) {
  execSync(command, { cwd: from.dir, env: from.env, stdio: 'pipe' });
  agent.run(command);
}

/** A session in `from` that edits the cart of the checkout `there`. */
export function raiseTaxIn(from, there, options) {
  const session = hookedSession(from, options);
  const file = there.path('src/cart.js');
  session.turn('Raise the tax to 0.2', `Raised the tax to 0.2 in ${file}, because the rate changed.`, () => {
    session.read(file);
    session.edit(file, '0.1', '0.2');
  });
  return session;
}

/** Each memory of a project as its freshness there and its files. */
export const summaries = (repo) =>
  storedMemories(repo).map(({ freshness, files_touched }) => [freshness, ...files_touched].join(' '));
