// Keeps commands from changing protected paths. Those that exist are mounted read-only. A mount cannot cover one that
// does not exist without leaving a stand-in in the project, which would break `git stash -u` and project generators.
// So a new one is renamed, to a name that nothing runs, as soon as it is seen.
import { readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { errorMessage } from '../../base/errors';
import { readText, realPath } from '../../base/files';
import type { Env } from '../../base/paths';
import { type AccessRule, accessTo, isWithin, rulesFor } from './access';
import { type History, isCommitted, treeAt } from './committed';
import { readGitConfig } from './git-config';
import { type Project, type ProtectedPath, realPathsOf, type Survey, statsOf, surveyProject } from './protected-paths';

const SET_ASIDE = '.needs-approval';
/** A `commondir` that leads to its own folder, which changes nothing. */
const OWN_FOLDER = './\n';

/** What `git init`, `clone`, `submodule` and everyday use write. None of these names a program. */
const HARMLESS_GIT_KEYS =
  /^(core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|worktree|autocrlf|eol|sparsecheckout\w*)|(user|branch|extensions|index|pull|push|advice|color)\..+|init\.defaultbranch|remote\..+\.(url|pushurl|fetch|mirror|tagopt|promisor|partialclonefilter)|submodule\.(.+\.)?(url|active)|(commit|tag)\.gpgsign|(gc|maintenance)\.auto|lfs\.repositoryformatversion)$/;

/** What holds for a whole session. */
export interface Guarded {
  project: Project;
  /** The paths that git's settings make it run or include. */
  named: string[];
  /** The user's checkouts and git folders. The model's own stay writable, so that it can set them up and remove them. */
  owners: string[];
  history?: History;
}

/** The protected paths as they were before a command. It is plain JSON, for the clean-up after a killed gro. */
export interface Baseline {
  at: number;
  changedAt: Record<string, number>;
  /** For each read-only path, the inode of its folder: a command can move the folder away and make another. */
  locked: Record<string, number | undefined>;
  /** The new paths that a sweep has let stand, each with its last change. */
  accepted: Record<string, number>;
}

export const ownersIn = ({ found, gitDirs }: Survey): string[] => [
  ...gitDirs,
  ...found.flatMap(({ owner }) => owner ?? []),
];

/** How far a file's time can be behind the clock: a tick of the kernel, or two seconds where only seconds are kept. */
const stampLag = (time: number) => (time % 1000 === 0 ? 2000 : 20);

const isUsers = ({ owners }: Guarded, { owner }: ProtectedPath) => !owner || owners.includes(owner);

/** The text of a small, regular file. Anything else, such as a pipe that would never end, gives undefined. */
function smallText(path: string): string | undefined {
  const stats = statsOf(path);
  try {
    return stats?.isFile() && stats.size < 1 << 20 ? readFileSync(path, 'utf8') : undefined;
  } catch {
    return undefined;
  }
}

/** The git folder that a worktree's `.git` file names. */
const pointedAt = (file: string): string =>
  realPath(resolve(dirname(file), smallText(file)?.replace(/^gitdir: |\n$/g, '') ?? ''));

/** A worktree's `.git` file. If that were hidden, `git worktree prune` would drop the worktree's index and HEAD. */
function worktreeMarker(gitDir: string): string[] {
  const file = realPath(resolve(gitDir, smallText(join(gitDir, 'gitdir'))?.trim() ?? ''));
  return basename(file) === '.git' && pointedAt(file) === gitDir ? [file] : [];
}

/** The rules that make the protected paths read-only. */
export function lockRules(guarded: Guarded, { found, gitDirs }: Survey): AccessRule[] {
  const { rules } = guarded.project;
  const isWritable = (path: string) => accessTo(rules, path) === 'write';
  const usersGitDirs = gitDirs.filter((gitDir) => guarded.owners.includes(gitDir));
  const locked = found
    .filter((path) => isUsers(guarded, path))
    .flatMap(realPathsOf)
    .filter(isWritable);
  const worktrees = usersGitDirs.flatMap(worktreeMarker).filter((path) => accessTo(rules, path) === 'hidden');
  // A mount point cannot be renamed, so no copy with other hooks can take a git folder's place.
  const pinned = usersGitDirs.filter((gitDir) => !locked.some((path) => isWithin(path, gitDir)));
  return [...rulesFor('write', pinned), ...rulesFor('read', [...locked, ...worktrees])];
}

export function takeBaseline({ found }: Survey, locks: readonly AccessRule[]): Baseline {
  const readOnly = locks.filter(({ access }) => access === 'read');
  return {
    at: Date.now(),
    accepted: {},
    changedAt: Object.fromEntries(
      found.flatMap(({ runnable }) => runnable.map((path) => [path, statsOf(path)?.ctimeMs ?? 0])),
    ),
    locked: Object.fromEntries(readOnly.map(({ path }) => [path, statsOf(dirname(path))?.ino])),
  };
}

function isHarmless(guarded: Guarded, { gitDirs }: Survey, found: ProtectedPath, env: Env): boolean {
  const { kind, path } = found;
  if (kind === 'hooks') return false;
  // What a clone or a new worktree brings along.
  if (kind === 'plain') return !isUsers(guarded, found);
  const text = smallText(path);
  if (text === undefined) return false;
  if (kind === 'commondir')
    return text === OWN_FOLDER || (text === '../..\n' && gitDirs.includes(dirname(dirname(dirname(path)))));
  if (kind === 'pointer') return gitDirs.includes(pointedAt(path));
  return readGitConfig('/', env, path)?.every(({ key }) => HARMLESS_GIT_KEYS.test(key)) ?? false;
}

function setAside(path: string): string {
  let target = path + SET_ASIDE;
  for (let count = 2; statsOf(target); count++) target = `${path}.${count}${SET_ASIDE}`;
  try {
    renameSync(path, target);
    return `${path} was renamed to ${basename(target)}: other programs would run it, so it needs a person's yes. A person can rename it back when no command runs.`;
  } catch (error) {
    return `Check ${path}: other programs would run it, and it could not be renamed (${errorMessage(error)}).`;
  }
}

const lastChange = (path: string) =>
  treeAt(path).reduce((last, file) => Math.max(last, statsOf(file)?.ctimeMs ?? 0), 0);

/** A sentence for each file. */
export interface Swept {
  renamed: string[];
  /** Those that are taken for the user's. */
  left: string[];
}

/**
 * Renames each protected file that was made or changed since the baseline, and adds to that those that may stay.
 * A change after `usersSince` is taken for the user's.
 */
export function sweep(guarded: Guarded, baseline: Baseline, env: Env, usersSince = Infinity): Swept {
  const { at, changedAt, locked, accepted } = baseline;
  const survey = surveyProject(guarded.project, guarded.named);
  const wasLocked = (file: string) =>
    Object.entries(locked).some(([path, inode]) => isWithin(path, file) && statsOf(dirname(path))?.ino === inode);
  const isChanged = (file: string, within: string) => {
    const time = statsOf(file)?.ctimeMs;
    if (time === undefined || file.endsWith(SET_ASIDE)) return false;
    if (file in accepted) return lastChange(file) !== accepted[file];
    if (file in changedAt) return time !== changedAt[file];
    // An old file is new to the survey if its folder was moved, or was past the survey's limit.
    return Math.max(time, statsOf(within)?.ctimeMs ?? 0) >= at - stampLag(time);
  };
  // A command can commit what it plants, and in a later session git would bring that back as the user's.
  const isFromGit = (file: string) =>
    guarded.history && !statsOf(file + SET_ASIDE) && isCommitted(guarded.history, file, env);
  const swept: Swept = { renamed: [], left: [] };
  for (const found of survey.found) {
    const changed = found.runnable.filter((file) => isChanged(file, found.path) && !wasLocked(file));
    if (changed.length === 0 || isHarmless(guarded, survey, found, env)) continue;
    for (const file of changed) {
      const time = lastChange(file);
      if (isFromGit(file)) accepted[file] = time;
      else if (time > usersSince) {
        accepted[file] = time;
        swept.left.push(`${file} changed while a job ran, and other programs run it. If that was not you, check it.`);
      } else swept.renamed.push(setAside(file));
    }
  }
  return swept;
}

/**
 * Editors run `git status` all the time, so a `commondir` could take effect before a sweep. While commands run, a
 * harmless one is there to be mounted over. With one, git ignores `core.bare` and `core.worktree`.
 */
export function holdCommonDir({ git }: Project): void {
  if (!git) return;
  try {
    if (/^\s*(worktree\s*=|bare\s*=\s*true)/im.test(readText(join(git.commonDir, 'config')) ?? '')) return;
    writeFileSync(join(git.commonDir, 'commondir'), OWN_FOLDER, { flag: 'wx' });
  } catch {
    // It is there already, or the folder is read-only to commands too.
  }
}

export function releaseCommonDir({ git }: Project): void {
  const path = git && join(git.commonDir, 'commondir');
  if (path && smallText(path) === OWN_FOLDER) rmSync(path, { force: true });
}
