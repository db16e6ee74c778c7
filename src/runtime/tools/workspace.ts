import { lstatSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { type Checkout, findCheckout } from '../../base/checkout';
import { realPath } from '../../base/files';
import { type Env, relativeTo } from '../../base/paths';

/** Where the tools may work. Symbolic links in all these paths are resolved. */
export interface Workspace extends Checkout {
  cwd: string;
  /** The project's root, and the folders that the user added. */
  roots: string[];
}

export function openWorkspace(folder: string, env: Env, added: readonly string[] = []): Workspace {
  const cwd = realPath(folder);
  const checkout = findCheckout(cwd, env) ?? { root: cwd };
  const roots = [checkout.root, ...added.map((path) => realPath(resolve(cwd, path)))];
  const missing = roots.find((root) => !statSync(root, { throwIfNoEntry: false })?.isDirectory());
  if (missing) throw new Error(`${missing} is not a folder.`);
  return { ...checkout, cwd, roots };
}

export const contains = ({ roots }: Workspace, real: string): boolean =>
  roots.some((root) => relativeTo(root, real) !== undefined);

/** The real path of what the model named, if that lies inside the workspace. */
export function resolveInWorkspace(workspace: Workspace, path: string): string {
  const real = realPath(resolve(workspace.cwd, path));
  if (!contains(workspace, real))
    throw new Error(`${path} is outside the project. The user can allow it with --add-dir.`);
  // `realPath` leaves a dangling link unresolved, and writing through one could create a file outside the workspace.
  for (let part = real; part !== dirname(part); part = dirname(part)) {
    const stats = lstatSync(part, { throwIfNoEntry: false });
    if (stats?.isSymbolicLink()) throw new Error(`${path} goes through a broken symbolic link.`);
    if (stats) break;
  }
  return real;
}
