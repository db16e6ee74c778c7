import type { Database } from '../base/database';
import { memoryById } from '../memory/memory-store';
import { findShare, isShareable, isSinceSharing, markStart, noteOffered } from './links';

/**
 * Comes before two projects become one. What the unshared one has learned so far stays here, as it does when sharing
 * is turned on. False if they must stay apart, being shared with different teams.
 */
export function prepareJoin(db: Database, projects: readonly string[]): boolean {
  const shares = projects.flatMap((project) => findShare(db, project) ?? []);
  if (new Set(shares.map(({ team }) => team)).size > 1) return false;
  const [share, both] = shares;
  if (!share || both) return true;
  for (const { id } of db.all<{ id: string }>('SELECT id FROM team_outbox WHERE team = ?', share.team)) {
    const memory = memoryById(db, id);
    if (memory?.project === share.project && isShareable(memory) && isSinceSharing(db, share, memory))
      noteOffered(db, share.team, id);
  }
  markStart(db, share.key);
  return true;
}
