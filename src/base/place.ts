import { dirname, join, resolve } from 'node:path';
import { type Checkout, findCheckout } from './checkout';
import type { CheckoutFinder } from './checkout-finder';
import { realPath } from './files';
import { type Env, homeDir, relativeTo } from './paths';

/** Where work happens: one checkout of one project. */
export interface Place {
  /** Empty in the home folder and above it. These are no project, but a session there may work on some. */
  project: string;
  root: string;
  branch?: string;
  /** Absolute paths of the folders that Grove stays out of. */
  excluded: readonly string[];
  /** Without it, every file below `root` counts as this checkout's, and no other file counts. */
  checkouts?: CheckoutFinder;
}

/** A path relative to `root`, or undefined for a file outside it. `locateFile` also knows of other checkouts. */
export function projectPath(root: string, cwd: string, path: string): string | undefined {
  const absolute = resolve(cwd, path);
  const inside = relativeTo(root, absolute) ?? relativeTo(root, realPath(absolute));
  return inside || undefined;
}

export const isWithin = (folders: readonly string[], path: string): boolean =>
  folders.some((folder) => relativeTo(folder, path) !== undefined);

/** Whether a path leads into an excluded folder, also by way of a symbolic link. */
export const isInExcludedFolder = ({ excluded }: Place, path: string): boolean =>
  excluded.length > 0 && (isWithin(excluded, path) || isWithin(excluded, realPath(path)));

/**
 * Resolves the `exclude` setting for a checkout. A folder that is excluded in one clone or worktree is excluded in all
 * of them, with the submodules and repositories inside it.
 */
export function excludedFolders(exclude: readonly string[], { root, git }: Checkout, env: Env): string[] {
  if (exclude.length === 0) return [];
  const outer = git && findCheckout(dirname(root), env);
  const own = exclude.flatMap((entry) => {
    const folder = realPath(resolve(homeDir(env), entry.replace(/^~[\\/]/, '')));
    if (git && isWithin([folder], git.commonDir)) return [folder, root];
    const other = git && findCheckout(folder, env);
    const sameProject = git?.remote && other?.git?.remote === git.remote;
    if (!other?.git || !(sameProject || other.git.commonDir === git?.commonDir)) return [folder];
    return [folder, join(root, relativeTo(other.root, folder) ?? '')];
  });
  return outer?.git ? [...new Set([...own, ...excludedFolders(exclude, outer, env)])] : own;
}
