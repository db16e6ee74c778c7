import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { git } from '../../base/git';
import type { Env } from '../../base/paths';

const GIT_TIMEOUT_MS = 1000;
export const UNKNOWN_POINTER = 'Subproject commit unknown';

/** A submodule's pointer, as a diff shows it. Undefined for any other folder. */
export function submodulePointer(root: string, path: string, env: Env): string | undefined {
  const folder = join(root, path);
  const ask = (where: string, ...args: string[]) => git(where, env, args, GIT_TIMEOUT_MS).trim();
  const [entry = ''] = ask(root, 'ls-files', '-z', '--stage', '--', path).split('\0', 1);
  const [, staged, name] = /^160000 (\w+) 0\t(.*)$/s.exec(entry) ?? [];
  if (!staged || name !== path) return undefined;
  const checkedOut = existsSync(join(folder, '.git'))
    ? ask(folder, 'rev-parse', '--verify', '--quiet', 'HEAD')
    : staged;
  // After a pull the pointer has moved on while the folder has not, and neither commit can be called the current one.
  const isAhead = checkedOut === staged || (checkedOut && ask(folder, 'merge-base', staged, checkedOut) === staged);
  return isAhead ? `Subproject commit ${checkedOut}` : UNKNOWN_POINTER;
}
