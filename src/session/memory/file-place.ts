// Where a file that a tool or a command names belongs.
import { resolve } from 'node:path';
import { locateFile, withExclusionsOf } from '../../base/checkout-finder';
import { findProject } from '../../base/clones';
import type { SessionKey } from '../../base/events';
import { isInExcludedFolder, isWithin, type Place } from '../../base/place';
import { sessionCheckouts } from '../../memory/capture/step-log';
import { parseCitation } from '../../memory/remember';
import type { Grove } from '../grove';
import { resolvePlace } from '../places';

/**
 * The place of the checkout that holds a file, and its path there. Undefined for a file that is out of reach: not in
 * the asker's project, not below its folder, and not where its session has worked.
 */
export function placeOfFile(grove: Grove, place: Place, cwd: string, named: string, session?: SessionKey) {
  const { db } = grove;
  const file = locateFile(place, cwd, named);
  if (!file || file.checkout.lost) return undefined;
  const { checkout, path } = file;
  const absolute = resolve(cwd, named);
  if (isInExcludedFolder(withExclusionsOf(place, [checkout]), absolute))
    throw new Error(`${named} is in an excluded folder.`);
  if (checkout.root === place.root) return { place, path };
  const isInReach =
    [absolute, checkout.root].some((inner) => isWithin([place.root], inner)) ||
    findProject(db, checkout)?.id === place.project ||
    (session && sessionCheckouts(db, session).some(({ root }) => root === checkout.root));
  return isInReach ? { place: resolvePlace(grove, checkout, grove.settings()), path } : undefined;
}

/** A note belongs to the checkout that holds the files which it cites, and without any to its writer's. */
export function placeOfNote(
  grove: Grove,
  place: Place,
  cwd: string,
  cited: readonly string[] = [],
  session?: SessionKey,
): Place {
  const [first] = cited;
  const found = (first && placeOfFile(grove, place, cwd, parseCitation(first).file, session)?.place) || place;
  if (!found.project) throw new Error(`${cwd} is not a project. Name a file of the project that the note is about.`);
  return found;
}
