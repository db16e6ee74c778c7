import { type Checkout, findCheckout } from '../base/checkout';
import { withFinder } from '../base/checkout-finder';
import type { Database } from '../base/database';
import { realPath } from '../base/files';
import { withPausesSync } from '../base/in-steps';
import { type Env, relativeTo } from '../base/paths';
import { excludedFolders, isWithin, type Place } from '../base/place';
import { joinedProjects } from '../base/project';
import type { Settings } from '../base/settings';
import { IMPORT_BATCH } from '../memory/import/marks';
import { moveMarkedMemories, moveMemories } from '../memory/memory-store';
import { checkoutProject } from './clone-project';
import type { Grove } from './grove';

/** Outside git, a session that steps into a subfolder stays in the project where it began. */
export function checkoutAt(cwd: string, env: Env, earlierRoot?: string): Checkout | undefined {
  const checkout = findCheckout(cwd, env);
  const staysInside = earlierRoot && checkout && !checkout.git && relativeTo(earlierRoot, checkout.root) !== undefined;
  return staysInside ? { root: earlierRoot } : checkout;
}

export function isExcluded(cwd: string, env: Env, { exclude }: Settings): boolean {
  if (exclude.length === 0) return false;
  return isWithin(excludedFolders(exclude, findCheckout(cwd, env) ?? { root: cwd }, env), realPath(cwd));
}

/** Moves one batch of the memories that are on their way to this project. False once there are none left. */
function moveArrivingBatch(db: Database, project: string): boolean {
  const joined = joinedProjects(db, project);
  return (
    [project, ...joined].some((marked) => moveMarkedMemories(db, marked, project, IMPORT_BATCH)) ||
    joined.some((from) => moveMemories(db, from, project, IMPORT_BATCH))
  );
}

export function moveArrivingMemories(db: Database, project: string): void {
  withPausesSync(() => moveArrivingBatch(db, project));
}

export function placeInProject(project: string, checkout: Checkout, env: Env, { exclude }: Settings): Place {
  const { root, git } = checkout;
  const excluded = excludedFolders(exclude, checkout, env);
  return withFinder({ project, root, branch: git?.branch, excluded }, { env, exclude });
}

export function resolvePlace({ db, env }: Grove, checkout: Checkout, settings: Settings): Place {
  const project = checkoutProject(db, checkout);
  moveArrivingBatch(db, project);
  return placeInProject(project, checkout, env, settings);
}

/** For the home folder and those above it. Nothing is recorded there but work on the projects below. */
export function placeAboveProjects(cwd: string, env: Env, { exclude }: Settings): Place {
  const root = realPath(cwd);
  return withFinder({ project: '', root, excluded: excludedFolders(exclude, { root }, env) }, { env, exclude });
}

/** For a command or a tool. Unlike a hook, it has the time to move all the memories of projects that were linked. */
export function requirePlace(grove: Grove, cwd: string): Place {
  const checkout = findCheckout(cwd, grove.env);
  if (!checkout) throw new Error(`${cwd} is not a project. Change to a repository or a project's folder first.`);
  const place = resolvePlace(grove, checkout, grove.settings());
  moveArrivingMemories(grove.db, place.project);
  return place;
}

/** As `requirePlace`, but also for a folder above the projects, from which their files can be named. */
export const placeAt = (grove: Grove, cwd: string): Place =>
  findCheckout(cwd, grove.env) ? requirePlace(grove, cwd) : placeAboveProjects(cwd, grove.env, grove.settings());
