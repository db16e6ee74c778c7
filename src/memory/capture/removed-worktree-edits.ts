// What commands changed in a worktree that the same turn has removed. Its files and its reflog are gone, so only the
// commits that it left in its clone can tell.
import { join } from 'node:path';
import type { Checkout } from '../../base/checkout';
import { git } from '../../base/git';
import { splitLines } from '../../base/hunks';
import type { Env } from '../../base/paths';
import { isInExcludedFolder, type Place } from '../../base/place';
import { cloneFolder } from '../../base/project';
import { isBulk, parseDiffChanges } from '../import/git-diff';
import { CodeText } from '../pins/code-text';
import type { RunGit } from '../pins/git-changes';
import type { Block } from '../pins/pin';
import { isPinnable, pinHunks } from '../pins/pin-changes';
import { syntaxForPath } from '../pins/syntax';
import { holds } from '../pins/verify';
import type { ChangeStep, Step } from './step';

const GIT_TIMEOUT_MS = 3000;

/** The last commit of its branch, or if that is deleted, of the branch that the clone has just merged. */
function findTip(runGit: RunGit, branch: string | undefined, since: number): string | undefined {
  const [tip] = branch ? splitLines(runGit(['rev-parse', '--verify', '--quiet', `refs/heads/${branch}`])) : [];
  if (tip) return tip;
  const moves = runGit(['log', '-g', '-n50', '--date=unix', '--format=%gd %gs [%H %P]', 'HEAD', '--']);
  const merges = [...moves.matchAll(/^\S+\{(\d+)\} merge (\S+): (Fast-forward)?.*\[(\w+) \w* ?(\w*)/gm)].filter(
    ([, at, name]) => Number(at) >= since && (!branch || name === branch),
  );
  const [, , , isFastForward, hash, merged] = (merges.length === 1 && merges[0]) || [];
  return isFastForward ? hash : merged;
}

/** The first of the commits that lead up to `tip` and that were made since a time, but not in the clone's own checkout. */
function findFirstCommit(runGit: RunGit, tip: string, since: number): string | undefined {
  const own = new Set(runGit(['log', '-g', '-n50', '--format=%H %gs', 'HEAD', '--']).match(/^\w+(?= commit)/gm));
  const recent = splitLines(runGit(['rev-list', '--first-parent', `--max-age=${since}`, tip, '--']));
  const end = recent.findIndex((hash) => own.has(hash));
  return (end < 0 ? recent : recent.slice(0, end)).at(-1);
}

/** One step for the commits made in `worktree` during the turn that these steps are of. */
export function removedWorktreeEdits(
  place: Place,
  worktree: Checkout,
  steps: readonly Step[],
  env: Env,
): Step | undefined {
  const last = steps.findLast(({ type }) => type === 'tool');
  if (!last || !worktree.git) return undefined;
  const runGit: RunGit = (args) => git(cloneFolder(worktree), env, args, GIT_TIMEOUT_MS);
  const since = Math.floor((steps[0]?.at ?? last.at) / 1000);
  const tip = findTip(runGit, worktree.git.branch, since);
  const oldest = tip && findFirstCommit(runGit, tip, since);
  if (!oldest) return undefined;

  const diff = runGit(['diff', '--ignore-submodules', '--no-renames', '-p', '-U3', `${oldest}^`, tip, '--']);
  const found = parseDiffChanges(diff).filter(({ path }) => isPinnable(path));
  const step = {
    turn: last.turn,
    agent: last.agent,
    at: last.at,
    type: 'tool',
    name: 'shell',
    reads: [] as [],
  } as const;
  if (found.some(({ path }) => isInExcludedFolder(place, join(worktree.root, path))))
    return { ...step, changes: [], excluded: true };
  if (isBulk(found.length, diff.split('\n').length)) return undefined;
  const changes = found.map(({ path, hunks, deleted }): ChangeStep => {
    if (deleted) return { path, root: worktree.root, deleted, edits: [] };
    const text = new CodeText(runGit(['cat-file', 'blob', `${tip}:${path}`]).split('\n'), syntaxForPath(path));
    const blocks = pinHunks(path, hunks, { text }).flatMap(({ block }) => block ?? []);
    const repin = (earlier: readonly Block[]) => [...earlier.filter((block) => holds(text, block)), ...blocks];
    return { path, root: worktree.root, edits: [], repin };
  });
  return { ...step, checkouts: [worktree], changes };
}
