import { spawnSync } from 'node:child_process';
import { dirname, resolve } from 'node:path';
import { gitCall } from '../../base/git';
import type { Env } from '../../base/paths';
import { isWithin } from './access';

export interface GitSetting {
  /** `system`, `global`, `local`, `worktree` or `command`. */
  scope: string;
  /** The file that holds it, absolute or relative to the top of the checkout. */
  file: string;
  /** Lower case, but for a subsection. */
  key: string;
  value: string;
}

/** Git's settings as they hold in a folder, or in one file. Undefined if git is missing, or cannot parse them. */
export function readGitConfig(cwd: string, env: Env, file?: string): GitSetting[] | undefined {
  const listing = ['--list', '-z', '--show-scope', '--show-origin'];
  const { args, options } = gitCall(cwd, env, ['config', ...(file ? ['--file', file] : []), ...listing]);
  const { status, stdout } = spawnSync('git', args, { ...options, encoding: 'utf8', timeout: 10_000 });
  if (status !== 0) return undefined;
  return [...stdout.matchAll(/([^\0]*)\0(?:file:)?([^\0]*)\0([^\0\n]*)(?:\n([^\0]*))?\0/gy)].map(
    ([, scope = '', origin = '', key = '', value = 'true']) => ({ scope, file: origin, key, value }),
  );
}

export interface GitConfig {
  settings: GitSetting[];
  /** What git runs or includes because a setting names it: the hooks' folder, and other files of settings. */
  named: string[];
  /** The user's own files that git reads in the sandbox too: global hooks, ignore rules and attributes. */
  needed: string[];
}

export function projectGitConfig(root: string, env: Env, home: string): GitConfig {
  const settings = readGitConfig(root, env) ?? [];
  const pathsOf = (keys: RegExp, among: GitSetting[]) =>
    among.flatMap(({ key, value, file }) => {
      if (!keys.test(key) || !value) return [];
      const base = key.startsWith('include') ? dirname(resolve(root, file)) : root;
      const path = resolve(
        base,
        value.replace(/^~(?=\/)/, () => home),
      );
      return isWithin(path, root) ? [] : path;
    });
  // A repository's own settings must not be able to open a hidden path.
  const global = settings.filter(({ scope }) => scope === 'global');
  return {
    settings,
    named: pathsOf(/^(core\.hookspath|include(if\..*)?\.path)$/, settings),
    needed: pathsOf(/^(core\.(hookspath|excludesfile|attributesfile)|http\.sslcainfo)$/, global).filter(
      (path) => !isWithin(root, path),
    ),
  };
}
