import { spawnSync } from 'node:child_process';
import { dirname, resolve } from 'node:path';
import type { Env } from './paths';

/** Arguments and options for a git that takes no lock, runs no helper, fetches nothing and sees only this checkout. */
export function gitCall(root: string, env: Env, args: readonly string[]) {
  const settings = [
    'core.fsmonitor=false',
    'core.quotePath=false',
    'log.showSignature=false',
    'diff.suppressBlankEmpty=false',
  ];
  const repositoryOverrides = {
    GIT_DIR: undefined,
    GIT_COMMON_DIR: undefined,
    GIT_WORK_TREE: undefined,
    GIT_INDEX_FILE: undefined,
  };
  return {
    args: ['-C', resolve(root), '--no-optional-locks', ...settings.flatMap((setting) => ['-c', setting]), ...args],
    // Windows looks for the program in `cwd` first, where a cloned repository could have put one.
    options: {
      cwd: dirname(process.execPath),
      env: { ...env, ...repositoryOverrides, GIT_NO_LAZY_FETCH: '1' },
      windowsHide: true,
    },
  };
}

/** What git printed, even if it failed or ran out of time. */
export function git(root: string, env: Env, args: readonly string[], timeout = 60_000): string {
  const call = gitCall(root, env, args);
  return spawnSync('git', call.args, { ...call.options, timeout, encoding: 'utf8', maxBuffer: 1 << 28 }).stdout ?? '';
}
