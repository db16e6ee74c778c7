// The other projects whose memories a session may be given: those inside its folder, and those that it has worked in.
import { basename, isAbsolute, relative, sep } from 'node:path';
import type { Checkout } from '../../base/checkout';
import { locateFile } from '../../base/checkout-finder';
import { findProject } from '../../base/clones';
import type { SessionKey } from '../../base/events';
import { innerCheckouts } from '../../base/inner-checkouts';
import { isWithin, type Place } from '../../base/place';
import { knownFolders } from '../../base/project';
import { escapeRegExp } from '../../base/text';
import { sessionCheckouts } from '../../memory/capture/step-log';
import { latestMemoryTime } from '../../memory/memory-store';
import { openVerifier, type Verify } from '../../memory/pins/verify';
import type { Grove } from '../grove';

export type ProjectRoot = Pick<Place, 'project' | 'root'>;

/** Each is searched by itself, while the user waits. */
export const MAX_SEARCHED_NEARBY = 8;
/** A search takes no more of a session's files than this. */
const MAX_LOCATED_FILES = 48;

/** Those that have memories: first any that `text` names, then those that the session has used, then the most active. */
export function nearbyProjects({ db }: Grove, place: Place, session?: SessionKey, text = ''): ProjectRoot[] {
  const standing = ({ root }: Checkout) =>
    [place.checkouts?.around(root) ?? []].flat().filter((now) => now.root === root && now.git && !now.lost);
  const used = session ? sessionCheckouts(db, session).flatMap(standing) : [];
  const isNamed = (root: string) =>
    new RegExp(`(?<![\\w-])${escapeRegExp(basename(root))}(?![\\w-])`, 'i').test(text.slice(0, 4000));
  const found = [...used, ...innerCheckouts(place, knownFolders(db, place.root))].flatMap((checkout) => {
    const { root } = checkout;
    const project = root !== place.root && findProject(db, checkout)?.id;
    const latest = project && project !== place.project && latestMemoryTime(db, project);
    if (!project || !latest || isWithin(place.checkouts?.excludedIn(checkout) ?? [], root)) return [];
    return { project, root, latest, rank: 2 * Number(isNamed(root)) + Number(used.includes(checkout)) };
  });
  found.sort((a, b) => b.rank - a.rank || b.latest - a.latest);
  return found.filter(({ project }, index) => found.findIndex((first) => first.project === project) === index);
}

/** Checks each memory in its own project's checkout, and says where that is if it is not the session's. */
export function nearbyVerifier(
  { env }: Grove,
  place: ProjectRoot,
  nearby: readonly ProjectRoot[],
  timeoutMs?: number,
): Verify {
  const verifiers = new Map<string, Verify>();
  return async (memory) => {
    const { root } = nearby.find(({ project }) => project === memory.project) ?? place;
    const verify = verifiers.get(root) ?? openVerifier(root, env, timeoutMs && timeoutMs / (verifiers.size + 1));
    verifiers.set(root, verify);
    const verdict = await verify(memory);
    return root === place.root ? verdict : { ...verdict, folder: relative(place.root, root).replaceAll(sep, '/') };
  };
}

/** Those of a session's files that are in any worktree of the checkout at `root`, as its memories name them. */
export function filesOfCheckout(
  place: Pick<Place, 'root' | 'checkouts'>,
  root: string,
  files: readonly string[] = [],
): readonly string[] {
  if (root === place.root && !files.some((path) => isAbsolute(path))) return files;
  const clone = (checkout?: Checkout) => checkout?.git?.commonDir ?? checkout?.root;
  const wanted = clone(place.checkouts?.around(root));
  return files.slice(0, MAX_LOCATED_FILES).flatMap((path) => {
    const file = locateFile(place, place.root, path);
    return file && clone(file.checkout) === wanted ? file.path : [];
  });
}
