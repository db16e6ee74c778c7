// Finds the files that changed together with a given one. The first few queries ask git about that file alone, which is
// fast enough for a hook in a repository of any size. After that, one query for everything is cheaper.
import { posix } from 'node:path';

/** Runs git, for at most `timeoutMs` milliseconds. */
export type RunGit = (args: string[], timeoutMs?: number) => string;

const MAX_SINGLE_QUERIES = 8;
const MAX_COMMITS = 5000;
const COMMITS_PER_FILE = 5;
/** Git has no option that limits how many commits it scans for a path, so a timeout bounds it. */
const FILE_HISTORY_TIMEOUT_MS = 5000;

interface CommitFiles {
  at: number;
  files: string[];
}

/** Gives the files of each of the latest commits, since a time, that changed `path`. */
export function history(runGit: RunGit): (path: string, since: number) => string[][] {
  let queries = 0;
  let hasAll = false;
  const cache = new Map<string, { since: number; commits: CommitFiles[] }>();

  const log = (limits: string[], timeoutMs?: number): CommitFiles[] =>
    runGit(['log', '-z', '--no-renames', '--no-merges', '--name-only', '--format=%x01%ct', ...limits], timeoutMs)
      .split('\x01')
      .slice(1)
      .map((text) => text.replace('\0\n', '\0').split('\0'))
      .map(([seconds, ...files]) => ({ at: Number(seconds) * 1000, files }));

  function loadFile(path: string, since: number): void {
    const from = since > 0 ? [`--since=${new Date(since).toISOString()}`] : [];
    const limits = [`-n${COMMITS_PER_FILE}`, '--full-history', '--full-diff', ...from, '--', path];
    cache.set(path, { since, commits: log(limits, FILE_HISTORY_TIMEOUT_MS) });
  }

  function loadAll(): void {
    cache.clear();
    for (const commit of log([`-n${MAX_COMMITS}`])) {
      for (const file of commit.files)
        if (!cache.get(file)?.commits.push(commit)) cache.set(file, { since: 0, commits: [commit] });
    }
    hasAll = true;
  }

  return (path, since) => {
    const before = cache.get(path);
    if (!hasAll && (!before || before.since > Math.max(0, since))) {
      // A second query that reaches further back is likely to be followed by more, so it drops `--since`.
      if (++queries <= MAX_SINGLE_QUERIES) loadFile(path, before ? 0 : since);
      else loadAll();
    }
    const latest = cache.get(path)?.commits.slice(0, COMMITS_PER_FILE) ?? [];
    return latest.flatMap(({ at, files }) => (at >= since ? [files] : []));
  };
}

/** Gives the hash of the latest commit up to a time, or '' if there is none. Git walks back from HEAD to find each. */
export function commitsByTime(runGit: RunGit): (time: number) => string {
  let queries = 0;
  let all: { at: number; hash: string }[] | undefined;
  return (time) => {
    if (++queries <= MAX_SINGLE_QUERIES)
      return runGit(['rev-list', '-1', `--before=${new Date(time).toISOString()}`, 'HEAD']).trim();
    all ??= runGit(['rev-list', '--timestamp', 'HEAD'])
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
export function uncommittedFiles(runGit: RunGit, isLarge: boolean): (paths: string[]) => string[] {
  const nearby = new Map<string, string[]>();
  let all: string[] | undefined;

  const status = (...limits: string[]) =>
    runGit(['status', '-z', '--porcelain', '--no-renames', '-uall', '--ignore-submodules', ...limits])
      .split('\0')
      .map((entry) => entry.slice(3));

  function inFolder(folder: string): string[] {
    if (!nearby.has(folder)) nearby.set(folder, status('--', folder));
    return nearby.get(folder) ?? [];
  }

  return (paths) => {
    if (isLarge && !all && nearby.size < MAX_SINGLE_QUERIES) {
      const near = paths.map(posix.dirname).flatMap(inFolder);
      if (!paths.some((path) => near.includes(path))) return near;
    }
    all ??= status();
    return all;
  };
}
