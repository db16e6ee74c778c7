// Older versions pinned a file of a worktree inside the checkout by its whole path, such as `.worktrees/fix/src/a.js`.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { findCheckout } from '../../base/checkout';
import type { Env } from '../../base/paths';

/** Returns a function that gives such a pin's path within its worktree, and leaves any other path as it is. */
export function worktreePaths(root: string, env: Env): (path: string) => string {
  const worktrees = new Map<string, boolean>();
  const clone = (folder: string) => findCheckout(join(root, folder), env)?.git?.commonDir;
  function isWorktree(folder: string): boolean {
    if (!worktrees.has(folder))
      worktrees.set(folder, existsSync(join(root, folder, '.git')) && clone(folder) === clone(''));
    return !!worktrees.get(folder);
  }
  return (path) => {
    const splits = [...path.matchAll(/\//g)]
      .slice(0, 5)
      .map(({ index }) => [path.slice(0, index), path.slice(index + 1)] as const);
    const standing = splits.find(([folder]) => isWorktree(folder));
    if (standing || !path.startsWith('.worktrees/') || existsSync(join(root, path))) return standing?.[1] ?? path;
    // A removed worktree's name may have had several parts.
    const inside = splits.slice(1).map(([, rest]) => rest);
    return inside.find((rest) => existsSync(join(root, rest.split('/')[0] ?? ''))) ?? inside[0] ?? path;
  };
}
