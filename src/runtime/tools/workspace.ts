import { existsSync, lstatSync, statSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import { type Checkout, findCheckout } from '../../base/checkout';
import { realPath } from '../../base/files';
import { type Env, homeDir } from '../../base/paths';
import { loadSettings } from '../../base/settings';
import { type AccessRule, accessRules, accessTo, isWithin } from '../sandbox/access';
import { type GitConfig, projectGitConfig } from '../sandbox/git-config';
import { isProtectedFile } from '../sandbox/protected-paths';

/** Where the tools may work. Symbolic links in all these paths are resolved. */
export interface Workspace extends Checkout {
  cwd: string;
  home: string;
  /** The project's root, and the folders that the user added. The home folder, or one above it, is no project. */
  roots: string[];
  rules: AccessRule[];
  /** Read at its first use, since that starts git. */
  gitConfig(): GitConfig;
  /** How many commands are running in the sandbox. */
  sandboxedCommands: number;
  /** The folder that commands see as /tmp, if that is not the machine's. */
  privateTmp?: string;
  /** When the last turn ended. Undefined during a turn. */
  idleSince?: number;
}

export const NO_PROJECT =
  'gro was started in the home folder or above it, so its tools have no files to work on. Start it in a project, or name a folder with --add-dir.';

export function openWorkspace(folder: string, env: Env, added: readonly string[] = []): Workspace {
  const cwd = realPath(folder);
  const home = realPath(homeDir(env));
  const checkout = findCheckout(cwd, env);
  const roots = [...(checkout ? [checkout.root] : []), ...added.map((path) => realPath(resolve(cwd, path)))];
  const missing = [cwd, ...roots].find((root) => !statSync(root, { throwIfNoEntry: false })?.isDirectory());
  if (missing) throw new Error(`${missing} is not a folder.`);
  // A project's own files say where its git folder is, so they could name any folder.
  const gitDirs = [checkout?.git?.commonDir ?? []]
    .flat()
    .filter((path) => ['HEAD', 'objects', 'refs'].every((name) => existsSync(join(path, name))));
  const root = checkout?.root ?? cwd;
  let gitConfig: GitConfig | undefined;
  return {
    ...checkout,
    root,
    cwd,
    home,
    roots,
    rules: accessRules([...roots, ...gitDirs], env, loadSettings(env)),
    gitConfig() {
      gitConfig ??= projectGitConfig(root, env, home);
      return gitConfig;
    },
    sandboxedCommands: 0,
  };
}

/** Whether the file tools may read this. Unlike a command, they have no need of the system's own files. */
export const canRead = ({ rules }: Workspace, real: string): boolean =>
  (accessTo(rules, real) ?? 'hidden') !== 'hidden';

const absolute = ({ cwd, home }: Workspace, path: string) =>
  resolve(
    cwd,
    path.replace(/^~(?=$|\/)/, () => home),
  );

/** The real path of what the model named, if the tools may use that. */
export function resolveInWorkspace(workspace: Workspace, path: string, use: 'read' | 'write' = 'read'): string {
  const real = realPath(absolute(workspace, path));
  if (!canRead(workspace, real)) {
    if (workspace.roots.length === 0) throw new Error(NO_PROJECT);
    const { privateTmp, rules } = workspace;
    if (privateTmp && rules.findLast((rule) => isWithin(rule.path, real))?.path === '/tmp')
      throw new Error(
        `Commands have a /tmp of their own. For ${path}, use ${join(privateTmp, relative('/tmp', real))}.`,
      );
    throw new Error(`${path} is outside the project, or hidden. The user can allow it with --add-dir.`);
  }
  if (use === 'write' && accessTo(workspace.rules, real) !== 'write')
    throw new Error(`${path} is outside the project, and read-only. The user can allow it with --add-dir.`);
  // `realPath` leaves a dangling link unresolved, and writing through one could create a file outside the workspace.
  for (let part = real; part !== dirname(part); part = dirname(part)) {
    const stats = lstatSync(part, { throwIfNoEntry: false });
    if (stats?.isSymbolicLink()) throw new Error(`${path} goes through a broken symbolic link.`);
    if (stats) break;
  }
  return real;
}

/** A running command's sandbox was made for the protected files as they were, and would not cover a new one. */
export function requireNoCommands({ sandboxedCommands }: Workspace): void {
  if (sandboxedCommands > 0)
    throw new Error('A file that other programs run cannot be changed while a background command runs. Stop it first.');
}

/** Why writing this file needs a person's yes. Undefined if it does not. */
export function whyProtected(workspace: Workspace, path: string): string | undefined {
  const typed = absolute(workspace, path);
  if (!isProtectedFile(workspace, workspace.gitConfig().named, typed, realPath(typed))) return undefined;
  requireNoCommands(workspace);
  return `Other programs run what ${path} says, outside the sandbox.`;
}
