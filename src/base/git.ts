// Every call of git goes through here, so that what it prints depends on the repository and not on who runs it.
import { spawnSync } from 'node:child_process';
import { dirname, resolve } from 'node:path';
import type { Env } from './paths';

/**
 * The user's config cannot simply be switched off: it says which repositories are trusted and which files are ignored,
 * and the clone's own config would still apply. So each setting that changes the output is set back.
 */
const SETTINGS = [
  // Before git 2.36 the value is a program to run, even `false`.
  'core.fsmonitor=',
  'core.quotePath=false',
  'core.attributesFile=/dev/null',
  'core.bigFileThreshold=512m',
  'core.useReplaceRefs=true',
  'diff.suppressBlankEmpty=false',
  'grep.patternType=basic',
  'i18n.logOutputEncoding=UTF-8',
  'log.follow=false',
  'log.showRoot=true',
  'log.showSignature=false',
  'mailmap.file=',
  'mailmap.blob=',
].flatMap((setting) => ['-c', setting]);

const DIFF_OPTIONS = [
  ...['--no-color', '--no-ext-diff', '--no-textconv', '--src-prefix=a/', '--dst-prefix=b/', '-O/dev/null', '-l1000'],
  ...['--diff-algorithm=myers', '--indent-heuristic', '--inter-hunk-context=0'],
  ...['--submodule=short', '--ignore-submodules=none'],
];

/** These go first, so a caller's own options win. */
const OPTIONS_BY_COMMAND = new Map([
  ['log', [...DIFF_OPTIONS, '--no-notes', '--no-decorate']],
  ['diff', DIFF_OPTIONS],
  ['diff-index', DIFF_OPTIONS],
]);

/** Of git's variables, only those that say where it and its config are. The others redirect it or change its output. */
const KEPT_VARIABLE = /^(?!GIT_)|^GIT_(?:EXEC_PATH|CONFIG_(?:GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_\d+|VALUE_\d+))$/i;

const VARIABLES = {
  LC_ALL: 'C',
  GIT_ATTR_NOSYSTEM: '1',
  GIT_OPTIONAL_LOCKS: '0',
  GIT_LITERAL_PATHSPECS: '1',
  GIT_NO_LAZY_FETCH: '1',
  // A git older than 2.45 may not know the variable above, so it is also left no protocol to fetch with.
  GIT_ALLOW_PROTOCOL: 'none',
};

/** Arguments and options for a git that takes no lock, fetches nothing, sees only this checkout and expands no path. */
export function gitCall(root: string, env: Env, [command = '', ...args]: readonly string[]) {
  const kept = Object.entries(env).filter(([name]) => KEPT_VARIABLE.test(name));
  return {
    args: ['-C', resolve(root), ...SETTINGS, command, ...(OPTIONS_BY_COMMAND.get(command) ?? []), ...args],
    // Windows looks for the program in `cwd` first, where a cloned repository could have put one.
    options: { cwd: dirname(process.execPath), env: { ...Object.fromEntries(kept), ...VARIABLES }, windowsHide: true },
  };
}

export interface GitResult {
  /** What git printed, even if it failed or ran out of time. */
  output: string;
  ok: boolean;
}

export function tryGit(
  root: string,
  env: Env,
  args: readonly string[],
  { input, timeout = 60_000 }: { input?: readonly string[]; timeout?: number } = {},
): GitResult {
  const call = gitCall(root, env, args);
  const { stdout, status } = spawnSync('git', call.args, {
    ...call.options,
    input: input?.map((line) => `${line}\n`).join(''),
    timeout,
    encoding: 'utf8',
    maxBuffer: 1 << 28,
  });
  return { output: stdout ?? '', ok: status === 0 };
}

/** What git printed, even if it failed or ran out of time. */
export const git = (root: string, env: Env, args: readonly string[], timeout?: number): string =>
  tryGit(root, env, args, { timeout }).output;
