// What a user must know after a clone's remote has changed, or of a project that has several remotes.
import { checkoutWithRoot } from '../base/checkout';
import { type Clone, cloneAt, markTold } from '../base/clones';
import type { Database } from '../base/database';
import type { Advice } from '../base/events';
import { cloneFolder, projectById, projectByKey, projectRemotes } from '../base/project';
import { oneLine, plural } from '../base/text';
import { countMemories } from '../memory/memory-store';
import { findShare } from '../sync/links';
import { readScope } from '../sync/scope';
import type { ProjectContext } from './context';

/** For this long, commands that list memories repeat that the remote has changed. */
const RECENT_MS = 7 * 86_400_000;

export const cloneWithRoot = (db: Database, root: string): Clone | undefined =>
  cloneAt(db, cloneFolder(checkoutWithRoot(root) ?? { root }));

/** Undefined unless the clone left memories or sharing behind. */
function describeChange(db: Database, { project, formerProject, formerRemote }: Clone): string | undefined {
  const former = formerProject && projectById(db, formerProject);
  if (!former || former.id === project) return undefined;
  const leaving = 'SELECT count(*) FROM memory_origins WHERE moving_to = ?';
  const count = countMemories(db, former.id, false) - (db.value<number>(leaving, project) ?? 0);
  const wasShared = !!findShare(db, former.id) && !findShare(db, project);
  if (count <= 0 && !wasShared) return undefined;
  const isNamed = formerRemote && projectByKey(db, `remote:${formerRemote}`)?.id === former.id;
  const link = `\`grov project link ${isNamed ? formerRemote : former.id}\``;
  return oneLine(
    [
      `This clone's remote has changed, so it is no longer part of ${isNamed ? formerRemote : former.name}.`,
      count > 0 && `${plural(count, 'memory stays', 'memories stay')} there.`,
      wasShared && 'Its work is no longer shared.',
      `If it is the same repository, run ${link}${wasShared ? ' and `grov sync --enable`' : ''}.`,
    ]
      .filter(Boolean)
      .join(' '),
  );
}

/** For a clone of a shared project whose own remote is not shared. */
export function describeUnshared(db: Database, { project, remote }: Clone): string | undefined {
  const { shares, otherRemotes } = readScope(db, project);
  if (shares.length === 0 || !otherRemotes.includes(remote)) return undefined;
  return oneLine(
    `This project is shared, but not the work done under ${remote}. \`grov sync --enable\` shares that too.`,
  );
}

export function describeRemotes(db: Database, project: string): string | undefined {
  const remotes = projectRemotes(db, project);
  if (remotes.length < 2) return undefined;
  return oneLine(
    `${remotes.join(', ')} are one project, with the same memories. If they are unrelated, run \`grov project split\`.`,
  );
}

/** For a command's stderr. With `now`, a change is left out once it is no longer recent. */
export function projectNotices(db: Database, root: string, now?: number): string[] {
  const clone = cloneWithRoot(db, root);
  if (!clone) return [];
  const isRecent = now === undefined || now - (clone.changedAt ?? 0) < RECENT_MS;
  return [isRecent && describeChange(db, clone), describeUnshared(db, clone)].flatMap((line) => line || []);
}

/** Tells the user once, in the first session after the change. */
export function announceProjectChange({ grove: { db }, place }: ProjectContext): Advice | undefined {
  // Reading git's files again is left to the rare case.
  const clone = db.get('SELECT 1 FROM clones WHERE isUntold') ? cloneWithRoot(db, place.root) : undefined;
  if (!clone?.isUntold) return undefined;
  db.writeSoon(() => markTold(db, clone.folder));
  const lines = [describeChange(db, clone), describeRemotes(db, clone.project), describeUnshared(db, clone)];
  return lines.some(Boolean) ? { notice: `Grove: ${lines.filter(Boolean).join(' ')}` } : undefined;
}
