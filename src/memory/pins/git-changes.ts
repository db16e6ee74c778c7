// Which files changed beside a given one. Git is asked about that file alone, which a hook has time for in a repository
// of any size, until so many questions have come that one about everything is cheaper.
import { posix } from 'node:path';

/** Runs git, for at most `timeoutMs` milliseconds. */
export type Ask = (args: string[], timeoutMs?: number) => string;

const SINGLE_QUESTIONS = 8;
const MAX_COMMITS = 5000;
const COMMITS_OF_A_FILE = 5;
/** Git cannot be told to pass over only so many commits in search of a file's. */
const FILE_HISTORY_MS = 5000;

interface CommitFiles {
  at: number;
  files: string[];
}

const only = (paths: string[]) => ['--', ...paths.map((path) => `:(literal)${path}`)];

/** Gives the files of each of the latest commits, since a time, that changed `path`. */
export function history(ask: Ask): (path: string, since: number) => string[][] {
  let questions = 0;
  let hasAll = false;
  const known = new Map<string, { since: number; commits: CommitFiles[] }>();

  const log = (limits: string[], timeoutMs?: number): CommitFiles[] =>
    ask(['log', '-z', '--no-renames', '--no-merges', '--name-only', '--format=%x01%ct', ...limits], timeoutMs)
      .split('\x01')
      .slice(1)
      .map((text) => text.replace('\0\n', '\0').split('\0'))
      .map(([seconds, ...files]) => ({ at: Number(seconds) * 1000, files }));

  function learn(path: string, since: number): void {
    const from = since > 0 ? [`--since=${new Date(since).toISOString()}`] : [];
    const limits = [`-n${COMMITS_OF_A_FILE}`, '--full-history', '--full-diff', ...from, ...only([path])];
    known.set(path, { since, commits: log(limits, FILE_HISTORY_MS) });
  }

  function learnAll(): void {
    known.clear();
    for (const commit of log([`-n${MAX_COMMITS}`])) {
      for (const file of commit.files)
        if (!known.get(file)?.commits.push(commit)) known.set(file, { since: 0, commits: [commit] });
    }
    hasAll = true;
  }

  return (path, since) => {
    const before = known.get(path);
    if (!hasAll && (!before || before.since > Math.max(0, since))) {
      // A second, older question about a file suggests more, so it gets all there is.
      if (++questions <= SINGLE_QUESTIONS) learn(path, before ? 0 : since);
      else learnAll();
    }
    const latest = known.get(path)?.commits.slice(0, COMMITS_OF_A_FILE) ?? [];
    return latest.flatMap(({ at, files }) => (at >= since ? [files] : []));
  };
}

/** Gives the hash of the latest commit up to a time, or '' if there is none. Git walks back from HEAD to find each. */
export function commitsByTime(ask: Ask): (time: number) => string {
  let questions = 0;
  let all: { at: number; hash: string }[] | undefined;
  return (time) => {
    if (++questions <= SINGLE_QUESTIONS)
      return ask(['rev-list', '-1', `--before=${new Date(time).toISOString()}`, 'HEAD']).trim();
    all ??= ask(['rev-list', '--timestamp', 'HEAD'])
      .split('\n')
      .map((line) => line.split(' '))
      .map(([seconds, hash = '']) => ({ at: Number(seconds) * 1000, hash }));
    return all.find(({ at }) => at <= time)?.hash ?? '';
  };
}

/**
 * Gives the files with uncommitted changes. To list all, git must look at every file. So in a large checkout it lists
 * those in the folders of `paths`, unless one of `paths` has changed itself, as it has when code was just moved out.
 */
export function uncommittedFiles(ask: Ask, isLarge: boolean): (paths: string[]) => string[] {
  const nearby = new Map<string, string[]>();
  let all: string[] | undefined;

  const status = (...limits: string[]) =>
    ask(['status', '-z', '--porcelain', '--no-renames', '-uall', ...limits])
      .split('\0')
      .map((entry) => entry.slice(3));

  function inFolder(folder: string): string[] {
    if (!nearby.has(folder)) nearby.set(folder, status(...only([folder])));
    return nearby.get(folder) ?? [];
  }

  return (paths) => {
    if (isLarge && !all && nearby.size < SINGLE_QUESTIONS) {
      const near = paths.map(posix.dirname).flatMap(inFolder);
      if (!paths.some((path) => near.includes(path))) return near;
    }
    all ??= status();
    return all;
  };
}
