// Splits what happened to a checkout during a turn into the turn's own stretches of work. What a pull, a rebase or a
// switch of branch brought lies between them, and belongs to none.
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../../base/files';
import { splitLines } from '../../base/hunks';
import { hasOption, type SimpleCommand, splitArguments, withGitSubcommand } from '../../base/shell/command';
import { shellEffect } from '../../base/shell/effects';
import type { Clone } from '../import/clone-state';
import type { RunGit } from '../pins/git-changes';

export interface Stretch {
  /** The commit on which it began, and when that was made. */
  base: { hash: string; at: number };
  /** Its commits, oldest first, and when they were made. */
  commits: { hash: string; at: number }[];
  /** `working` is the last, and ends in the working files. The others end in their last commit. */
  end: 'commit' | 'stash' | 'working';
  /** Commits whose changes were mixed into it, as by a merge with conflicts. */
  mixedIn: string[];
  /** If it began with a reset: the commits that were left, whose changes may have stayed in the files. */
  resetFrom?: string[];
}

export const tipOf = ({ base, commits }: Stretch): string => commits.at(-1)?.hash ?? base.hash;

interface Move {
  hash: string;
  parents: string[];
  committedAt: number;
  at: number;
  what: string;
}

const MAX_MOVES = 500;
/** The end of a conflict's resolution is a commit too. */
const COMMIT = /^commit\b|^[^:]*\(continue\):/;
const REBASE_START = /^[^:]*\(start\):/;
const REBASE_END = /^[^:]*\((?:finish|abort)\):/;

/** Newest first. Without `-g`, the commits stand in for the moves. */
function readMoves(runGit: RunGit, ...args: string[]): Move[] {
  return splitLines(runGit(['log', '--format=%H %P%x1f%ct%x1f%gd%x1f%gs', '--date=unix', ...args, '--'])).map(
    (line) => {
      const [hashes = '', committed, selector = '', what = ''] = line.split('\x1f');
      const [hash = '', ...parents] = hashes.trim().split(' ');
      const at = Number(/\{(\d+)\}/.exec(selector)?.[1] ?? committed) * 1000;
      return { hash, parents, committedAt: Number(committed) * 1000, at, what: selector ? what : 'commit:' };
    },
  );
}

/** Git counts in seconds. Within that second, the time of a new commit's own file tells when it was made. */
function madeAt({ commonDir }: Clone, { hash, at }: Move): number {
  const file = join(commonDir, 'objects', hash.slice(0, 2), hash.slice(2));
  const written = statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  return Math.abs(written - at) < 2000 ? written : at + 999;
}

const baseAt = ({ hash, committedAt }: Move) => ({ hash, at: committedAt });

/** The commit that was being rebased when `moves[0]` happened. */
function rebasedCommit(moves: readonly Move[]): string[] {
  const edge = moves.findIndex(({ what }) => REBASE_START.test(what) || REBASE_END.test(what));
  const before = REBASE_START.test(moves[edge]?.what ?? '') ? moves[edge + 1] : undefined;
  return before ? [before.hash] : [];
}

/** Goes through the first `count` moves, from the oldest. */
function followMoves(runGit: RunGit, clone: Clone, moves: readonly Move[], count: number): Stretch[] {
  const begin = (index: number): Stretch => ({
    base: baseAt(moves[index] as Move),
    commits: [],
    end: 'commit',
    mixedIn: rebasedCommit(moves.slice(index)),
  });
  const isOnBranch = (hash: string) => !!runGit(['for-each-ref', '--count=1', '--contains', hash, 'refs/heads']);
  const stretches: Stretch[] = [];
  let current = begin(count);
  for (let index = count - 1; index >= 0; index--) {
    const move = moves[index] as Move;
    const tip = tipOf(current);
    if (COMMIT.test(move.what)) {
      current.commits.push({ hash: move.hash, at: madeAt(clone, move) });
      current.mixedIn.push(...move.parents.slice(1));
    } else if (move.hash === tip) continue;
    else if (move.what.startsWith('reset:') && !(current.commits.length > 0 && isOnBranch(tip))) {
      // The commits that it undid are either thrown away, or still in the files and will be seen again.
      const kept = [current.base, ...current.commits].findIndex(({ hash }) => hash === move.hash);
      if (kept >= 0) current.commits.splice(kept);
      else current = { ...begin(index), resetFrom: [...(current.resetFrom ?? []), current.base.hash] };
    } else {
      // The first is kept even if it is empty, since it shows what the task's earlier turns have left.
      if (current.commits.length > 0 || stretches.length === 0) stretches.push(current);
      current = begin(index);
      if (move.what.startsWith('reset:')) current.resetFrom = [tip];
    }
  }
  const unfinished = ['MERGE_HEAD', 'CHERRY_PICK_HEAD'].flatMap((file) =>
    splitLines(readText(join(clone.gitDir ?? clone.commonDir, file)) ?? ''),
  );
  return [...stretches, { ...current, end: 'working', mixedIn: [...current.mixedIn, ...unfinished] }];
}

/** The revisions whose changes a command may put in the files without committing them. The reflog shows none of these. */
function revisionsTaken({ program, args }: SimpleCommand): string[] {
  const split = splitArguments(args, ['s', 'source', 'm', 'X', 'b', 'B']);
  const operands = split.operands.map(({ text }) => text);
  if (program === 'git cherry-pick') return operands.map((operand) => operand.replace(/.*\.\./, ''));
  if (program === 'git restore') return ['s', 'source'].flatMap((name) => split.options.get(name)?.text ?? []);
  if (program === 'git checkout') return operands.length > 1 ? operands.slice(0, 1) : [];
  if (!hasOption(split, 'squash')) return [];
  return program === 'git merge' ? operands : program === 'git pull' ? ['FETCH_HEAD'] : [];
}

/** The stashes that the turn made after it had edited something, and has not taken back. */
function stashes(runGit: RunGit, clone: Clone, commands: readonly SimpleCommand[], since: number): Stretch[] {
  const firstEdit = commands.findIndex((command) => shellEffect([command]) === 'may-edit');
  const isPush = ({ program, args }: SimpleCommand) =>
    program === 'git stash' && /^(?:$|-|push|save)/.test(args[0]?.text ?? '');
  if (
    !commands
      .slice(firstEdit + 1)
      .map(withGitSubcommand)
      .some(isPush)
  )
    return [];
  return readMoves(runGit, '-g', '-n10', 'refs/stash')
    .map((move) => ({ ...move, at: madeAt(clone, move) }))
    .filter(({ at }) => at >= since)
    .reverse()
    .map(({ hash, at, parents: [base = ''] }) => ({
      base: { hash: base, at },
      commits: [{ hash, at }],
      end: 'stash',
      mixedIn: [],
    }));
}

/** Oldest first. None in a repository that has no commit. `commands` are those of the turn, which began at `since`. */
export function turnStretches(
  runGit: RunGit,
  clone: Clone,
  commands: readonly SimpleCommand[],
  since: number,
): Stretch[] {
  const logged = readMoves(runGit, '-g', `-n${MAX_MOVES}`, 'HEAD');
  const moves = logged.length > 0 ? logged : readMoves(runGit, '--first-parent', `-n${MAX_MOVES}`, 'HEAD');
  if (moves.length === 0) return [];
  const isEarlier = (move: Move) => (COMMIT.test(move.what) ? madeAt(clone, move) : move.at + 999) < since;
  const oldest = moves.at(-1) as Move;
  // The turn has made the repository's first commit.
  if (COMMIT.test(oldest.what) && oldest.parents.length === 0 && !moves.some(isEarlier)) {
    const emptyTree = runGit(['hash-object', '-t', 'tree', '--stdin']).trim();
    moves.push({ hash: emptyTree, parents: [], committedAt: 0, at: 0, what: '' });
  }
  const count = moves.findIndex((move, index) => isEarlier(move) || index === moves.length - 1);
  const stretches = followMoves(runGit, clone, moves, count);
  stretches.splice(-1, 0, ...stashes(runGit, clone, commands, since));

  const taken = [...new Set(commands.map(withGitSubcommand).flatMap(revisionsTaken))]
    .filter((name) => !name.startsWith('-'))
    .flatMap((name) => splitLines(runGit(['rev-parse', '--verify', '--quiet', `${name}^{commit}`])));
  for (const stretch of stretches) {
    // The turn may have gone on to merge this very stretch.
    const holdsStretch = (hash: string) =>
      stretch.commits.length > 0 && !runGit(['rev-list', '-n1', tipOf(stretch), `^${hash}`, '--']);
    stretch.mixedIn.push(...taken.filter((hash) => !holdsStretch(hash)));
  }
  return stretches;
}
