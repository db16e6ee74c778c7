// Finds the checkout around a folder by reading git's own files, since a hook has no time to start git.
import { existsSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { readText, realPath } from './files';
import { type Env, homeDir } from './paths';

export interface Checkout {
  /** The top of this worktree; outside git, the folder itself. */
  root: string;
  git?: {
    /** Shared by all worktrees of one clone. */
    commonDir: string;
    /** This worktree's own, which holds its HEAD. Undefined if the worktree is gone. */
    gitDir?: string;
    branch?: string;
    remote?: string;
  };
  /** Its folder is gone. It is `guessed` if only the likeness of its files says which repository it was of. */
  lost?: 'known' | 'guessed';
}

/** Reduces all URLs of one repository to the same text: no scheme, login, port or `.git`, and lower case. */
export function normaliseRemote(url: string, base = '/'): string {
  const [, host, path] =
    /^(?!file:)[a-z][\w+.-]*:\/\/(?:[^/]*@)?(\[[^\]]+\]|[^/:]+)(?::\d*)?\/(.*)$/i.exec(url) ??
    /^(?!file:)(?:[^/]*@)?([^/:\\]{2,}):(.*)$/.exec(url) ??
    [];
  const bare = (text: string) => text.replace(/\/*(\.git)?\/*$/, '');
  if (!host || path === undefined) return bare(realPath(resolve(base, url.replace(/^file:\/\//, ''))));
  return `${host.replace(/^(ssh|www)\./i, '')}/${bare(path).replace(/^\/+/, '')}`.toLowerCase();
}

function readRemote(commonDir: string): string | undefined {
  const config = readText(join(commonDir, 'config')) ?? '';
  const remotes = [...config.matchAll(/^[ \t]*\[remote "([^"]+)"\][^[]*?^[ \t]*url[ \t]*=[ \t]*"?(.+?)"?\s*$/gm)];
  const url = (remotes.find(([, name]) => name === 'origin') ?? remotes[0])?.[2];
  return url && normaliseRemote(url, dirname(commonDir));
}

function findGitDir(folder: string): string | undefined {
  const dotGit = join(folder, '.git');
  // Unlike `statSync`, this does not fail for a folder that cannot be entered, such as another user's.
  if (!existsSync(dotGit)) return undefined;
  const link = statSync(dotGit).isFile() && /^gitdir: (.+)/.exec(readText(dotGit) ?? '');
  return link ? link[1] && resolve(folder, link[1].trim()) : dotGit;
}

/** Undefined unless `root` is the top of a worktree. */
export function checkoutWithRoot(root: string): Checkout | undefined {
  const gitDir = findGitDir(root);
  const head = gitDir && readText(join(gitDir, 'HEAD'));
  if (!gitDir || !head) return undefined;
  const commonDir = realPath(resolve(gitDir, readText(join(gitDir, 'commondir'))?.trim() ?? '.'));
  const branch = /^ref: refs\/heads\/(?!\.invalid)(.+)/.exec(head)?.[1];
  return { root, git: { commonDir, gitDir, branch, remote: readRemote(commonDir) } };
}

/** Undefined for the home folder and those above it, which are never projects, even under git. */
export function findCheckout(cwd: string, env: Env): Checkout | undefined {
  const start = realPath(cwd);
  const home = realPath(homeDir(env));
  const isHomeOrAbove = (folder: string) => folder === dirname(folder) || join(home, '/').startsWith(join(folder, '/'));
  if (isHomeOrAbove(start)) return undefined;
  for (let root = start; !isHomeOrAbove(root); root = dirname(root)) {
    const checkout = checkoutWithRoot(root);
    if (checkout) return checkout;
  }
  return { root: start };
}

/** The size of git's index, which grows with the number of files. Undefined where there is none. */
export const indexBytes = (commonDir: string): number | undefined =>
  statSync(join(commonDir, 'index'), { throwIfNoEntry: false })?.size;

/** One for each root, in the order in which they first come. */
export const distinctCheckouts = (checkouts: readonly Checkout[]): Checkout[] => [
  ...new Map(checkouts.map((checkout) => [checkout.root, checkout])).values(),
];
