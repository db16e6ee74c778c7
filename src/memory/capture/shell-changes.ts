// The diffs of what a turn's commands wrote, for each stretch of its work.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { FileChange } from '../../base/events';
import { hunkBetween } from '../../base/hunks';
import { isInExcludedFolder, type Place } from '../../base/place';
import { isBulk, parseDiffChanges } from '../import/git-diff';
import type { RunGit } from '../pins/git-changes';
import { type Stretch, tipOf } from './turn-history';
import { statFile, type WrittenFiles } from './written-files';

const MAX_NEW_FILE_BYTES = 256 * 1024;
const TEMPORARY_FILE =
  /(?:^|\/)(?:node_modules|__pycache__|coverage|tmp|\.(?:venv|claude|\w*cache))\/|\.(?:log|out|te?mp|bak|orig|rej|pid|swp)$/;
const COMPARE = ['--ignore-submodules', '--no-renames'];

export interface ShellChange extends FileChange {
  /** Undefined for a file that git does not track. */
  stretch?: Stretch;
}

/** `diff-index`, because `diff` would rewrite the index. */
const comparing = (stretch: Stretch) =>
  stretch.end === 'working'
    ? ['diff-index', ...COMPARE, '--ignore-cr-at-eol', stretch.base.hash]
    : ['diff', ...COMPARE, stretch.base.hash, tipOf(stretch)];

const comparingMixedIn = ({ base, mixedIn, resetFrom = [] }: Stretch) =>
  [...new Set([...mixedIn, ...resetFrom])].map((hash) => ['diff', ...COMPARE, `${base.hash}...${hash}`]);

const listNames = (runGit: RunGit, compare: string[]) =>
  runGit([...compare, '-z', '--name-only', '--'])
    .split('\0')
    .filter(Boolean);

const readDiff = (runGit: RunGit, compare: string[], paths: readonly string[]) =>
  paths.length > 0 ? parseDiffChanges(runGit([...compare, '-p', '-U3', '--', ...paths])) : [];

/** What the commits that were mixed into a stretch have changed in a file. */
export const mixedInChanges = (runGit: RunGit, stretch: Stretch, path: string): FileChange[] =>
  comparingMixedIn(stretch).flatMap((compare) => readDiff(runGit, compare, [path]));

function writtenIn(runGit: RunGit, stretch: Stretch, written: WrittenFiles, until: number): string[] {
  const isPast = stretch.end !== 'working';
  const hasCommitted = stretch.commits.some(({ at }) => at >= written.since && at <= until);
  if (isPast && !hasCommitted) return [];
  const differing = listNames(runGit, comparing(stretch));
  const certain = differing.filter((path) => written.judge(path, isPast) === 'yes');
  // A stash takes the user's uncommitted files along, so there a guess is made only if nothing better is known.
  const mayGuess = certain.length === 0 || stretch.end === 'commit' || !written.mayStash;
  const guessed = mayGuess ? differing.filter((path) => written.judge(path, isPast) === 'maybe') : [];
  const theirs = new Set(guessed.length > 0 ? comparingMixedIn(stretch).flatMap((one) => listNames(runGit, one)) : []);
  return [...certain, ...guessed.filter((path) => !theirs.has(path))];
}

function newFile(root: string, path: string): FileChange[] {
  if (!((statFile(root, path)?.size ?? Infinity) <= MAX_NEW_FILE_BYTES)) return [];
  const text = readFileSync(join(root, path), 'utf8');
  return text.includes('\0') ? [] : [{ path, hunks: [hunkBetween('', text, 1)] }];
}

/** Oldest first, of a turn that ended at `until`. None if they are too many to be worth pinning. */
export function shellChanges(
  place: Place,
  runGit: RunGit | undefined,
  stretches: readonly Stretch[],
  written: WrittenFiles,
  until: number,
): ShellChange[] | 'excluded' {
  const { root } = place;
  const tracked = stretches.map((stretch) => ({
    stretch,
    paths: runGit ? writtenIn(runGit, stretch, written, until) : [],
  }));
  const listed = runGit?.(['ls-files', '-z', stretches.length > 0 ? '-o' : '-co', '--exclude-standard']).split('\0');
  const untracked = (listed ?? [...written.named]).filter(
    (path) => !TEMPORARY_FILE.test(path) && written.judge(path) !== 'no',
  );
  const paths = [...new Set([...tracked.flatMap((one) => one.paths), ...untracked])];
  if (paths.some((path) => isInExcludedFolder(place, join(root, path)))) return 'excluded';
  if (isBulk(paths.length, 0)) return [];
  const changes = [
    ...tracked.flatMap(({ stretch, paths }) =>
      (runGit ? readDiff(runGit, comparing(stretch), paths) : []).map((change) => ({ ...change, stretch })),
    ),
    ...untracked.flatMap((path) => newFile(root, path)),
  ];
  const lines = changes.flatMap(({ hunks }) => hunks).reduce((sum, hunk) => sum + hunk.lines.length, 0);
  return isBulk(0, lines) ? [] : changes;
}
