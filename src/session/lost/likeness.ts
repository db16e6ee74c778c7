// Whether a folder that is gone was a worktree of a clone, going by the files that a session used in it.
import { existsSync } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import type { Checkout } from '../../base/checkout';
import { WORKTREES_FOLDER } from '../../base/checkout-finder';
import { git } from '../../base/git';
import { type Env, relativeTo } from '../../base/paths';
import { workingFiles } from '../../memory/pins/working-files';
import type { Traces } from './traces';

const GIT_TIMEOUT_MS = 2000;
/** Every repository has one of these, so they say nothing. */
const COMMON_BRANCH = /^(?:main|master|trunk|dev|develop|HEAD)$/;

/** The folders above a path that are gone, outermost first. */
export function missingFolders(folder: string): string[] {
  const missing: string[] = [];
  for (let at = folder; at !== dirname(at) && !existsSync(at); at = dirname(at)) missing.unshift(at);
  return missing;
}

function remembered<Value>(find: (key: string) => Value): (key: string) => Value {
  const known = new Map<string, Value>();
  return (key) => (known.has(key) ? known : known.set(key, find(key))).get(key) as Value;
}

/** The branches that a clone has, has been on, or has merged. */
function knownBranches({ root }: Checkout, env: Env): string[] {
  const run = (...args: string[]) => git(root, env, args, GIT_TIMEOUT_MS);
  const refs = run('for-each-ref', '--format=%(refname)', 'refs/heads', 'refs/remotes');
  const subjects = [
    run('log', '-g', '-n2000', '--format=%gs', 'HEAD', '--'),
    run('log', '--merges', '-n2000', '--format=%s'),
  ];
  return [
    ...refs.matchAll(/^refs\/(?:heads|remotes\/[^/]+)\/(.+)/gm),
    ...subjects
      .join('')
      .matchAll(/^(?:merge |checkout: moving from |Merge branch '|Merge pull request #\d+ from [^/]+\/)([^\s:']+)/gm),
  ].flatMap(([, name = '']) => (COMMON_BRANCH.test(name) ? [] : name));
}

export interface Likeness {
  /** A worktree in `.worktrees/` or the like, where its name may have several parts, as branches' names do. */
  conventionalRoot(folder: string): string | undefined;
  /** The one of these nested folders that was a worktree of the clone, if any was. */
  findWorktree(folders: readonly string[]): string | undefined;
}

export function likenessTo(clone: Checkout, traces: Traces, env: Env): Likeness {
  const isInClone = remembered((path) => existsSync(join(clone.root, path)));
  const filesBelow = (root: string) =>
    [...traces.files.keys()].flatMap((file) => (file.startsWith(root + sep) ? file.slice(root.length + 1) : []));
  let branches: string[] | undefined;

  /** How many of the session's files lie below `root` as they do in the clone. */
  const score = remembered((root) =>
    filesBelow(root).reduce((sum, path) => {
      // Any folder may have a `README.md`, so that counts only in a folder that the session ran in.
      if (!path.includes(sep)) return sum + Number(traces.folders.has(root) && isInClone(path));
      return sum + Number(isInClone(dirname(path))) + Number(isInClone(path));
    }, 0),
  );

  /** The outermost wins a tie. With no file to go by, it is where the session ran, less any subfolder of the clone. */
  function likeliestRoot(folders: readonly string[]): string | undefined {
    const [best] = folders.toSorted((a, b) => score(b) - score(a));
    if (best && score(best) > 0) return best;
    const ranIn = folders.find((folder) => traces.folders.has(folder));
    return ranIn && folders.find((root) => isInClone(ranIn.slice(root.length)));
  }

  /** Whether most lines that the session added below `root` are in the clone's files now. */
  function isMerged(root: string): boolean {
    const working = workingFiles(clone.root);
    const found = filesBelow(root).flatMap((path) => {
      const added = traces.files.get(join(root, path)) ?? [];
      const lines = new Set(added.length > 0 ? working(path)?.lines.map((line) => line.trim()) : []);
      return added.map((line) => lines.has(line));
    });
    return found.filter(Boolean).length > found.length / 2;
  }

  /** Whether the clone knows the branch that the folder was on or was named after. */
  function knowsBranch(root: string): boolean {
    const used = [...traces.folders].flatMap(([folder, branch]) =>
      relativeTo(root, folder) === undefined ? [] : branch,
    );
    const dashed = (text: string) => text.replace(/[\\/._]/g, '-');
    branches ??= knownBranches(clone, env);
    return branches.some((name) => used.includes(name) || dashed(root).endsWith(`-${dashed(name)}`));
  }

  /** As `~/worktrees/shop/fix` and `~/.codex/worktrees/1a2b/shop` are, for a clone named `shop`. */
  function isFiledUnderClone(root: string): boolean {
    const parts = root.split(sep);
    const filed = parts.findIndex((part) => /^\.?worktrees$/.test(part));
    return filed >= 0 && parts.includes(basename(clone.root), filed);
  }

  /** Paths alone are no proof: two projects that began from one template share them. */
  const wasWorktree = remembered((root) => {
    if (isFiledUnderClone(root)) return true;
    const paths = filesBelow(root);
    if (paths.filter((path) => isInClone(dirname(path))).length < paths.length / 2) return false;
    // Git is started for no clone that has nothing in common with the folder.
    if (score(root) === 0 && !basename(root).includes(basename(clone.root))) return false;
    const inside = relativeTo(clone.root, root);
    const history = ['--literal-pathspecs', 'rev-list', '-n1', '--all', '--'];
    // A folder that git has tracked was deleted or renamed.
    if (inside && git(clone.root, env, [...history, inside], GIT_TIMEOUT_MS)) return false;
    return isMerged(root) || knowsBranch(root);
  });

  return {
    conventionalRoot(folder) {
      const inside: string[] = [];
      let at = folder;
      for (; at !== clone.root && at !== dirname(at) && !WORKTREES_FOLDER.test(at); at = dirname(at))
        inside.unshift(at);
      return at !== clone.root && WORKTREES_FOLDER.test(at) ? (likeliestRoot(inside) ?? inside[0]) : undefined;
    },
    findWorktree(folders) {
      const root = likeliestRoot(folders);
      return root && wasWorktree(root) ? root : undefined;
    },
  };
}
