// Which checkout holds a file. It need not be the one that a session runs in: it may be a worktree, a submodule or
// another repository, inside that one or beside it, and by the time that a transcript is read it may be gone.
import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { type Checkout, findCheckout } from './checkout';
import { realPath } from './files';
import { type Env, homeDir, relativeTo } from './paths';
import { excludedFolders, isWithin, type Place, projectPath } from './place';
import { cloneFolder } from './project';

export interface CheckoutFinder {
  /** The innermost checkout around a path that has no symbolic links in it. */
  around(path: string): Checkout | undefined;
  /** The same for any path. */
  of(path: string): Checkout | undefined;
  /** The folders that the `exclude` setting keeps Grove out of there. */
  excludedIn(checkout: Checkout): readonly string[];
  /** Whether it is an installed tool, such as `~/.nvm` or Homebrew, which sessions use without working on it. */
  isTool(checkout: Checkout): boolean;
  home: string;
}

export interface FinderOptions {
  env: Env;
  exclude: readonly string[];
  /** Checkouts that no longer exist. */
  lost?: readonly Checkout[];
  /** Finds nothing outside this folder. For a transcript from another machine, whose other paths mean nothing here. */
  within?: string;
  /** Today's branches say nothing about a past session's. */
  isPast?: boolean;
}

/** Where people and hosts keep a repository's worktrees inside it. */
export const WORKTREES_FOLDER = /[\\/](?:\.worktrees|\.claude[\\/]worktrees)$/;
const MAX_CACHED_PATHS = 10_000;
const TOOL_FOLDERS = ['/opt/homebrew', '/usr/local/Homebrew', '/home/linuxbrew'];

/** A worktree of `clone` that was at `root`. */
export const lostWorktree = ({ git }: Checkout, root: string, lost: Checkout['lost'] = 'known'): Checkout => ({
  root,
  git: git && { ...git, branch: undefined },
  lost,
});

/** `own` is the root of the session's project, which counts even if it is outside git or has been removed. */
function checkoutFinder(own: string | undefined, options: FinderOptions): CheckoutFinder {
  const { env, exclude, lost = [], within, isPast } = options;
  const home = realPath(homeDir(env));
  const found = new Map<string, Checkout | undefined>();
  const realPaths = new Map<string, string>();
  const exclusions = new Map<string, string[]>();

  /** An agent makes these to try something out. What it learns belongs to the project that it works for. */
  function isScratch(checkout: Checkout): boolean {
    const clone = cloneFolder(checkout);
    const temporary = [env.TMPDIR, env.TEMP, '/tmp'].flatMap((folder) => (folder ? realPath(folder) : []));
    const isApart = (folder: string) => !isWithin([folder], own ?? home) && !isWithin([folder], home);
    return !checkout.git?.remote && isWithin(temporary.filter(isApart), clone);
  }

  function findRootedAt(folder: string): Checkout | undefined {
    const checkout = existsSync(`${folder}/.git`) ? findCheckout(folder, env) : undefined;
    if (!checkout?.git || checkout.root !== folder) return folder === own ? { root: own } : undefined;
    if (folder !== own && isScratch(checkout)) return undefined;
    return isPast ? { ...checkout, git: { ...checkout.git, branch: undefined } } : checkout;
  }

  function around(path: string): Checkout | undefined {
    if (found.size > MAX_CACHED_PATHS) found.clear();
    if (within && !isWithin([within], path)) return undefined;
    let worktree: string | undefined;
    for (let folder = path; folder !== dirname(folder); folder = dirname(folder)) {
      if (!found.has(folder)) found.set(folder, findRootedAt(folder));
      const checkout = lost.find(({ root }) => root === folder) ?? found.get(folder);
      if (checkout) return worktree && checkout.git ? lostWorktree(checkout, worktree) : checkout;
      if (folder !== path && WORKTREES_FOLDER.test(dirname(folder))) worktree = folder;
    }
    return undefined;
  }

  /** As `realPath`, but looks at the folders above a missing file only once. */
  function real(path: string): string {
    if (realPaths.size > MAX_CACHED_PATHS) realPaths.clear();
    const parent = dirname(path);
    const resolved =
      realPaths.get(path) ??
      (parent === path || existsSync(path) ? realPath(path) : join(real(parent), basename(path)));
    realPaths.set(path, resolved);
    return resolved;
  }

  return {
    around,
    of: (path) => around(real(path)),
    home,
    excludedIn(checkout) {
      const folders = exclusions.get(checkout.root) ?? excludedFolders(exclude, checkout, env);
      exclusions.set(checkout.root, folders);
      return folders;
    },
    isTool(checkout) {
      const clone = cloneFolder(checkout);
      const isInstalled = relativeTo(home, clone)?.startsWith('.') || isWithin(TOOL_FOLDERS, clone);
      return isInstalled && checkout.root !== own;
    },
  };
}

export const withFinder = (place: Place, options: FinderOptions): Place => ({
  ...place,
  checkouts: checkoutFinder(place.project ? place.root : undefined, options),
});

export interface CheckoutFile {
  checkout: Checkout;
  /** As memories hold it: relative to the checkout. */
  path: string;
}

/** Undefined for a file that is in no checkout. A symbolic link counts as the file that it leads to, if that is in one. */
export function locateFile(
  { root, checkouts }: Pick<Place, 'root' | 'checkouts'>,
  cwd: string,
  path: string,
): CheckoutFile | undefined {
  if (!checkouts) {
    const inside = projectPath(root, cwd, path);
    return inside ? { checkout: { root }, path: inside } : undefined;
  }
  const named = resolve(cwd, path);
  for (const file of [realPath(named), named]) {
    const checkout = checkouts.around(file);
    const inside = checkout && relativeTo(checkout.root, file);
    // A worktree has no `.git` folder, so a pin in its clone's could never hold there.
    if (checkout)
      return inside && (checkout.root === root || !inside.startsWith('.git/')) ? { checkout, path: inside } : undefined;
  }
  return undefined;
}

/** The place, with the folders that are excluded in some other checkouts as well. */
export const withExclusionsOf = (place: Place, others: readonly Checkout[]): Place => ({
  ...place,
  excluded: [...new Set([...place.excluded, ...others.flatMap((other) => place.checkouts?.excludedIn(other) ?? [])])],
});
