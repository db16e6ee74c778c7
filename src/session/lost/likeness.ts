// Whether a folder that is gone was a worktree of a clone, going by the files that a session used in it.
import { existsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Checkout } from '../../base/checkout';
import { WORKTREES_FOLDER } from '../../base/checkout-finder';
import { git } from '../../base/git';
import { type Env, relativeTo } from '../../base/paths';
import { workingFiles } from '../../memory/pins/working-files';
import type { Traces } from './traces';

const GIT_TIMEOUT_MS = 2000;
/** Every repository has one of these, so they say nothing. */
const COMMON_BRANCH = /^(?:main|master|trunk|dev|develop|HEAD)$/;

const isFile = (path: string) => existsSync(path) && statSync(path).isFile();

/** The folders above a path that are gone, outermost first. */
export function missingFolders(folder: string): string[] {
  const missing: string[] = [];
  for (let at = folder; at !== dirname(at) && !existsSync(at); at = dirname(at)) missing.unshift(at);
  return missing;
}

export const filesBelow = (root: string, { files }: Traces): string[] =>
  [...files.keys()].flatMap((file) => relativeTo(root, file) || []);

/** The one of `folders` below which most of the session's files lie as they do in the clone. The outermost wins a tie. */
export function likeliestRoot(folders: readonly string[], clone: Checkout, traces: Traces): string | undefined {
  const score = (root: string) =>
    filesBelow(root, traces).reduce((sum, path) => {
      // Any folder may have a `README.md`, so that counts only in a folder that the session ran in.
      if (!path.includes('/')) return sum + Number(traces.folders.has(root) && isFile(join(clone.root, path)));
      return sum + (isFile(join(clone.root, path)) ? 2 : Number(existsSync(dirname(join(clone.root, path)))));
    }, 0);
  const [best] = folders.map((root) => ({ root, score: score(root) })).sort((a, b) => b.score - a.score);
  return best?.score ? best.root : undefined;
}

/** A worktree in `.worktrees/` or the like, where its name may have several parts, as branches' names do. */
export function conventionalRoot(folder: string, clone: Checkout, traces: Traces): string | undefined {
  const inside: string[] = [];
  let at = folder;
  for (; at !== clone.root && at !== dirname(at) && !WORKTREES_FOLDER.test(at); at = dirname(at)) inside.unshift(at);
  if (!WORKTREES_FOLDER.test(at)) return undefined;
  const ranIn = inside.find((root) => traces.folders.has(root));
  // A session may have stepped into a subfolder of its worktree.
  const above = ranIn && inside.find((root) => existsSync(join(clone.root, relativeTo(root, ranIn) ?? '\0')));
  return likeliestRoot(inside, clone, traces) ?? above ?? inside[0];
}

/** Whether most lines that the session added below `root` are in the clone's files now. */
function isMerged(root: string, clone: Checkout, { files }: Traces): boolean {
  const working = workingFiles(clone.root);
  const found = [...files].flatMap(([file, added]) => {
    const path = relativeTo(root, file);
    const lines = new Set(path && added.length > 0 ? working(path)?.lines.map((line) => line.trim()) : []);
    return path ? added.map((line) => lines.has(line)) : [];
  });
  return found.filter(Boolean).length > found.length / 2;
}

/** Whether the clone has, or has merged, the branch that the folder was on or was named after. */
function knowsBranch(root: string, clone: Checkout, { folders }: Traces, env: Env): boolean {
  const run = (...args: string[]) => git(clone.root, env, args, GIT_TIMEOUT_MS);
  const moves = run('log', '-g', '-n2000', '--format=%gs', 'HEAD', '--');
  const branches = [
    ...run('for-each-ref', '--format=%(refname)', 'refs/heads', 'refs/remotes').matchAll(
      /^refs\/(?:heads|remotes\/[^/]+)\/(.+)/gm,
    ),
    ...moves.matchAll(/^(?:merge|checkout: moving from) ([^\s:]+)/gm),
  ].flatMap(([, name = '']) => (COMMON_BRANCH.test(name) ? [] : name));
  const used = [...folders].flatMap(([folder, branch]) => (relativeTo(root, folder) === undefined ? [] : branch));
  const dashed = (text: string) => text.replace(/[\\/._]/g, '-');
  return branches.some((name) => used.includes(name) || dashed(root).endsWith(`-${dashed(name)}`));
}

/** Paths alone are no proof: two projects that began from one template share them. */
export function wasWorktreeOf(root: string, clone: Checkout, traces: Traces, env: Env): boolean {
  const paths = filesBelow(root, traces);
  if (paths.filter((path) => existsSync(dirname(join(clone.root, path)))).length < paths.length / 2) return false;
  const inside = relativeTo(clone.root, root);
  // A folder that git has tracked was deleted or renamed.
  if (inside && git(clone.root, env, ['--literal-pathspecs', 'rev-list', '-n1', '--all', '--', inside], GIT_TIMEOUT_MS))
    return false;
  return isMerged(root, clone, traces) || knowsBranch(root, clone, traces, env);
}
