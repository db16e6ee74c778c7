// Turning sharing on and off.
import { createHash } from 'node:crypto';
import { basename } from 'node:path';
import type { Database } from '../base/database';
import { projectKeys } from '../base/project';
import { unshareAll } from '../chat/team';
import type { Memory } from '../memory/memory';
import { listMemories } from '../memory/memory-store';
import {
  isShareable,
  isSinceSharing,
  listTeamCopies,
  listTopics,
  markStart,
  noteOffered,
  queueMemory,
  type Replica,
  type Share,
} from './links';
import { MAX_TOPICS } from './protocol';

export const toTeamProject = (key: string): { id: string; name: string } => ({
  id: createHash('sha256').update(key).digest('hex').slice(0, 32),
  name: basename(key).slice(0, 200),
});

export function requireTopicCapacity(replica: Replica, team: string): void {
  if (listTopics(replica, team).length >= MAX_TOPICS)
    throw new Error(`At most ${MAX_TOPICS} projects and channels can be shared with a team. Disable one first.`);
}

/**
 * Picks the key to share a project under. Of several remotes, such as a fork's and its upstream's, it prefers one that
 * the team already knows, and then `own`.
 */
export function keyForTeam(db: Database, project: string, own: string | undefined, known: readonly string[]): string {
  const remotes = projectKeys(db, project).filter((key) => key.startsWith('remote:'));
  const keys = own ? [`remote:${own}`, ...remotes] : remotes;
  const key = keys.find((candidate) => known.includes(toTeamProject(candidate).id)) ?? keys[0];
  if (key) return key;
  throw new Error("This project has no git remote, which is how teammates' clones are recognised. Add one first.");
}

const rewindLog = (db: Database, team: string) => db.run('UPDATE team_links SET seq = 0, at = 0 WHERE team = ?', team);

/**
 * Shares memories from now on. The log is read again from its start, to fetch what the team already has for this
 * project.
 */
export function shareProject(db: Database, team: string, key: string, now: number): void {
  db.write(() => {
    db.run('INSERT INTO team_projects VALUES (?, ?, ?, ?)', key, team, toTeamProject(key).id, now);
    markStart(db, key);
    rewindLog(db, team);
  });
}

export function unshareProject(db: Database, project: string): void {
  db.run('DELETE FROM team_projects WHERE key IN (SELECT key FROM project_keys WHERE project = ?)', project);
}

/** Once nothing is shared with a team, direct messages stop too. */
export function dropIdleTeam(replica: Replica, team: string): void {
  if (listTopics(replica, team).length > 0) return;
  unshareAll(replica.chat, team);
  rewindLog(replica.db, team);
}

/** The user's own memories from before sharing began that could be shared, newest first. */
export function* earlierMemories(db: Database, share: Share): Generator<Memory> {
  const { project, team } = share;
  for (const memory of listMemories(db, project, false)) {
    if (!isShareable(memory) || isSinceSharing(db, share, memory)) continue;
    if (listTeamCopies(db, memory.id).every((copy) => copy.mine && copy.team !== team)) yield memory;
  }
}

export function shareMemories(db: Database, team: string, ids: readonly string[]): void {
  db.write(() => {
    for (const id of ids) {
      noteOffered(db, team, id);
      queueMemory(db, team, id);
    }
  });
}

/**
 * Call this before signing in to another server. The memories stay, and so does the outbox: it may be the same server
 * at a new address, which must still get the queued retractions.
 */
export function leaveAllTeams({ db, chat }: Replica): void {
  db.write(() => {
    for (const { team } of db.all<{ team: string }>('DELETE FROM team_links RETURNING team')) unshareAll(chat, team);
    db.run('DELETE FROM team_projects');
  });
}
