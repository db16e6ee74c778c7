// Many rows exist to keep a memory from a team. Where a repair has lost some, whatever they may have held back stays here.
import type { Database } from '../base/database';
import { plural } from '../base/text';
import { keepEarlierLocal } from './joining';
import { allShares, markStart } from './links';

/** The tables that say whose a queued memory is, and which remote it was made under. */
const SCOPE_TABLES = ['clones', 'project_keys', 'memory_origins', 'team_memories', 'team_set_aside', 'import_marks'];

/** Nothing that exists is sent for the first time, nor is older work that is learned again. */
function restartSharing(db: Database): void {
  db.run('UPDATE team_projects SET since = ?', Date.now());
  for (const { key } of allShares(db)) markStart(db, key);
}

/** With no origin at all, a memory would pass for an older Grove's, which its project's share covers. */
function markOriginsUnknown(db: Database): number {
  return db.run(`INSERT OR IGNORE INTO memory_origins (id) SELECT id FROM memories
    WHERE kind != 'commit' AND id NOT IN (SELECT id FROM team_memories WHERE NOT mine)`).changes;
}

/** A session that has a memory which is not private was not private. Any other may have been. */
function restorePrivateSessions(db: Database): number {
  const ofMemories = "SELECT record ->> 'session' FROM memories WHERE record ->> 'session' IS NOT NULL";
  return db.run(`INSERT OR IGNORE INTO private_sessions
    SELECT session FROM live_sessions UNION SELECT session FROM captures UNION ${ofMemories}
    EXCEPT ${ofMemories} AND record ->> 'visibility' != 'private'`).changes;
}

/** Call it in a transaction. Returns what the user should know. */
export function repairSharing(db: Database, isLost: (table: string) => boolean): string[] {
  const shares = allShares(db);
  const isScopeLost = SCOPE_TABLES.some(isLost);
  const isRestarted = isScopeLost || isLost('memories');
  if (isRestarted) {
    // A lost memory may have been private, and its transcript does not say so. Those that are left are not in doubt.
    if (!isScopeLost) for (const { project } of shares) keepEarlierLocal(db, project);
    restartSharing(db);
  }
  if (isLost('team_memories')) db.run('UPDATE team_links SET seq = 0, at = 0');
  // This brings back the retractions and corrections. A push passes over what has not changed.
  if (isLost('team_outbox'))
    db.run('INSERT OR IGNORE INTO team_outbox (id, team) SELECT id, team FROM team_memories WHERE mine = 1');
  const unplaced = isLost('memory_origins') ? markOriginsUnknown(db) : 0;
  const sessions = isLost('private_sessions') ? restorePrivateSessions(db) : 0;
  return [
    shares.length > 0 &&
      (isRestarted || isLost('team_outbox')) &&
      'Some work from before the repair may not be sent to your team. `grov sync --enable --existing` shares earlier memories.',
    unplaced > 0 &&
      `No team is sent ${plural(unplaced, 'memory', 'memories')} whose clone is no longer on record. To place one, run \`grov project move ID\` in its clone.`,
    sessions > 0 &&
      `Grove treats ${plural(sessions, 'earlier session')} as private, since the list of private ones is damaged. New sessions are not affected.`,
    shares.length > 0 &&
      ['team_withdrawals', 'team_set_aside', 'team_memories', 'forgotten'].some(isLost) &&
      'A retraction that was still queued may be lost. Check what your team has, and use `grov team retract`.',
  ].filter((note) => note !== false);
}
