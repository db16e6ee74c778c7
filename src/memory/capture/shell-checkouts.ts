// Looks for a turn's shell edits in each checkout that its commands could have written to.
import { type Checkout, distinctCheckouts, indexBytes } from '../../base/checkout';
import { locateFile, withExclusionsOf } from '../../base/checkout-finder';
import { findProject } from '../../base/clones';
import type { Database } from '../../base/database';
import type { SessionEvent } from '../../base/events';
import { innerCheckouts } from '../../base/inner-checkouts';
import type { Env } from '../../base/paths';
import type { Place } from '../../base/place';
import { removedWorktreeEdits } from './removed-worktree-edits';
import { shellEdits } from './shell-edits';
import { mayHaveEdited, type Step } from './step';
import { submoduleMoves } from './submodule-moves';

/** Git's index of about 5,000 files. Asking git what has changed among more is too slow for a hook. */
const LARGE_INDEX_BYTES = 500_000;
const MAX_CHECKOUTS_IN_HOOK = 4;
const MAX_CHECKOUTS = 30;

function isLarge({ root, git }: Checkout): boolean {
  // A bare clone with worktrees has no index there, and may be of any size.
  return !!git && (indexBytes(git.commonDir) ?? (git.commonDir.startsWith(root) ? 0 : Infinity)) > LARGE_INDEX_BYTES;
}

/** The steps as one checkout saw them. Unless it `isNear`, only a command that named it can have written there. */
function stepsIn(root: string, isNear: boolean, home: string, steps: readonly Step[]): Step[] {
  return steps.map((step) => {
    if (step.type !== 'tool') return step;
    const isReached = isNear || step.checkouts?.some((checkout) => checkout.root === root);
    const changes = step.changes.filter((change) => (change.root ?? home) === root);
    return { ...step, changes, effect: isReached ? step.effect : 'no-edit' };
  });
}

/** Adds what commands have changed after each turn's last tool call. Undefined if that is too slow to find now. */
export function withShellEdits(
  db: Database,
  event: SessionEvent,
  place: Place,
  steps: Step[],
  { env, isHurried }: { env: Env; isHurried?: boolean },
): Step[] | undefined {
  for (const turn of new Set(steps.map((step) => step.turn))) {
    const ofTurn = steps.filter((step) => step.turn === turn);
    const moves = submoduleMoves(place, env, ofTurn);
    if (moves) steps.splice(steps.findLastIndex((step) => step.turn === turn && step.type === 'tool') + 1, 0, moves);
  }
  const writing = steps.filter(mayHaveEdited);
  if (writing.length === 0) return steps;
  const own = place.checkouts?.around(place.root);
  // A script may write anywhere below its folder. Worktrees are not among these, since other sessions work in them.
  const near = [...(own ? [own] : []), ...innerCheckouts(place)];
  const named = writing.flatMap((step) => step.checkouts ?? []);
  const checkouts = distinctCheckouts([...near.slice(0, 1), ...named, ...near]).slice(0, MAX_CHECKOUTS);
  if (isHurried && (checkouts.length > MAX_CHECKOUTS_IN_HOOK || checkouts.some(isLarge))) return undefined;

  for (const turn of new Set(writing.map((step) => step.turn))) {
    const ofTurn = steps.filter((step) => step.turn === turn);
    const edits = checkouts.flatMap((checkout): Step[] => {
      const { root } = checkout;
      const project = root === place.root ? place.project : (findProject(db, checkout)?.id ?? '');
      const there = { ...withExclusionsOf(place, [checkout]), project, root };
      if (checkout.lost) return [removedWorktreeEdits(there, checkout, ofTurn, env) ?? []].flat();
      const isNear = near.some((other) => other.root === root);
      const workspace = { db, env, place: there, session: event, cwd: event.cwd };
      const step = shellEdits(workspace, stepsIn(root, isNear, place.root, ofTurn));
      if (step?.type !== 'tool') return [];
      // A file that a command names may lie below this checkout and yet be in another.
      const own = step.changes.filter(({ path }) => locateFile(place, root, path)?.checkout.root === root);
      return [{ ...step, checkouts: [checkout], changes: own.map((change) => ({ ...change, root })) }];
    });
    steps.splice(steps.findLastIndex((step) => step.turn === turn && step.type === 'tool') + 1, 0, ...edits);
  }
  return steps;
}
