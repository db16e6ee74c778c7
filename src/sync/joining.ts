import type { Database } from '../base/database';
import { memoryById } from '../memory/memory-store';
import { findShare, isShareable, isSinceSharing, markStart, noteOffered } from './links';

/**
 * Call this before merging two projects. If only one is shared, the other's existing memories stay local, as they do
 * when sharing is turned on. Returns false if the two must stay apart, because they are shared with different teams.
 */
export function prepareJoin(db: Database, projects: readonly string[]): boolean {
  const shares = projects.flatMap((project) => findShare(db, project) ?? []);
  if (new Set(shares.map(({ team }) => team)).size > 1) return false;
  const [share] = shares;
  if (!share || shares.length > 1) return true;
  for (const { id } of db.all<{ id: string }>('SELECT id FROM team_outbox WHERE team = ?', share.team)) {
    const memory = memoryById(db, id);
    if (memory?.project === share.project && isShareable(memory) && isSinceSharing(db, share, memory))
      noteOffered(db, share.team, id);
  }
  markStart(db, share.key);
  return true;
}
