// Which of the user's memories a project's sharing covers. It is enabled for one remote at a time, and never spreads.
import { cloneAt, projectClones } from '../base/clones';
import type { Database } from '../base/database';
import { projectRemotes } from '../base/project';
import type { Memory } from '../memory/memory';
import { findOrigin } from '../memory/origins';
import { allShares, isSinceSharing, type Share } from './links';

export interface SharingScope {
  shares: Share[];
  /** The remotes of the project's clones for which nobody has enabled sharing. */
  otherRemotes: string[];
}

export const sharedRemote = ({ key }: Share): string => key.slice('remote:'.length);

export function readScope(db: Database, project: string): SharingScope {
  const shares = allShares(db).filter((share) => share.project === project);
  const inUse = projectClones(db, project).map(({ remote }) => remote);
  const otherRemotes = projectRemotes(db, project).filter(
    (remote) => inUse.includes(remote) && !shares.some((share) => sharedRemote(share) === remote),
  );
  return { shares, otherRemotes };
}

/** The share of the remote that a memory was made under. One that may be from another remote has none. */
export function findMemoryShare(db: Database, { shares, otherRemotes }: SharingScope, id: string): Share | undefined {
  const origin = findOrigin(db, id);
  if (!origin) return otherRemotes.length === 0 ? shares[0] : undefined;
  if (origin.remote !== '') return shares.find((share) => sharedRemote(share) === origin.remote);
  // A folder that a person linked without a remote, and not a clone whose remote was removed during the turn.
  const clone = cloneAt(db, origin.folder ?? '');
  return clone?.remote === '' && clone.project === shares[0]?.project ? shares[0] : undefined;
}

/** Whether a memory is shared without anyone asking for it in particular. */
export function isInScope(db: Database, scope: SharingScope, memory: Memory): boolean {
  const share = findMemoryShare(db, scope, memory.id);
  return !!share && isSinceSharing(db, share, memory);
}
