// Turning sharing on and off.
import { createHash } from 'node:crypto';
import { basename } from 'node:path';
import type { Database } from '../base/database';
import { projectKeys, projectRemotes } from '../base/project';
import { unshareAll } from '../chat/team';
import type { Memory } from '../memory/memory';
import { listMemories } from '../memory/memory-store';
import { findOrigin, saveOrigin } from '../memory/origins';
import { listQueuedInScope } from './joining';
import {
  isShareable,
  isWithdrawn,
  listTeamCopies,
  listTopics,
  markStart,
  noteOffered,
  queueMemory,
  type Replica,
  type Share,
  type TeamCopy,
} from './links';
import { MAX_TOPICS } from './protocol';
import { findMemoryShare, readScope, sharedRemote } from './scope';

export const toTeamProject = (key: string): { id: string; name: string } => ({
  id: createHash('sha256').update(key).digest('hex').slice(0, 32),
  name: basename(key).slice(0, 200),
});

/** A fork is shared as its upstream's project, so the name may be that of another remote than the share's own. */
export function teamProjectOf(db: Database, { id, key, project }: Share): { id: string; name: string } {
  const known = projectKeys(db, project).map(toTeamProject);
  return known.find((candidate) => candidate.id === id) ?? { ...toTeamProject(key), id };
}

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
 * Shares the memories that are made under the remote `key` from now on, as the team's project `id`. The log is read again from its start, to fetch what the team already has for this
 * project.
 */
export function shareProject(db: Database, team: string, key: string, now: number, id = toTeamProject(key).id): void {
  db.write(() => {
    db.run('INSERT INTO team_projects VALUES (?, ?, ?, ?)', key, team, id, now);
    markStart(db, key);
    rewindLog(db, team);
  });
}

/** For a remote that is split off. If it was enabled it stays so, as a project of its own on the team. */
export function separateShare(db: Database, key: string): void {
  const sql = 'UPDATE team_projects SET id = ?1 WHERE key = ?2 AND id != ?1 RETURNING team';
  for (const { team } of db.write(() => db.all<{ team: string }>(sql, toTeamProject(key).id, key))) rewindLog(db, team);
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

/**
 * The user's own memories that the team lacks and would not get by itself, newest first. Not those that may be another
 * remote's, as one that a split could not place, nor those that a team got from a remote that this project does not have.
 */
export function* earlierMemories(db: Database, { project, team }: Share): Generator<Memory> {
  const { otherRemotes } = readScope(db, project);
  const remotes = projectRemotes(db, project);
  const queued = new Set(listQueuedInScope(db, project).map(({ id }) => id));
  for (const memory of listMemories(db, project, false)) {
    if (!isShareable(memory) || queued.has(memory.id)) continue;
    const remote = findOrigin(db, memory.id)?.remote;
    if (remote === null || (remote === undefined ? otherRemotes.length > 0 : otherRemotes.includes(remote))) continue;
    const isForeign = !!remote && !remotes.includes(remote);
    const mayAlsoGo = (copy: TeamCopy) =>
      copy.mine && copy.team !== team && (!isForeign || isWithdrawn(db, copy.team, memory.id));
    if (listTeamCopies(db, memory.id).every(mayAlsoGo)) yield memory;
  }
}

/** From now on they count as made under the share's remote, and as this account's. */
export function shareMemories(db: Database, share: Share, ids: readonly string[]): void {
  const scope = readScope(db, share.project);
  db.write(() => {
    for (const id of ids) {
      if (!findMemoryShare(db, scope, id))
        saveOrigin(db, id, { folder: findOrigin(db, id)?.folder ?? null, remote: sharedRemote(share) });
      db.run('DELETE FROM team_set_aside WHERE id = ? AND team = ?', id, share.team);
      noteOffered(db, share.team, id);
      queueMemory(db, share.team, id);
    }
  });
}

/** Retracts one of the user's memories from each team that has it, and keeps it here. False if none has. */
export function withdrawMemory(db: Database, id: string): boolean {
  const copies = listTeamCopies(db, id).filter(({ mine }) => mine);
  for (const { team } of copies) {
    db.run('INSERT OR IGNORE INTO team_withdrawals VALUES (?, ?)', id, team);
    queueMemory(db, team, id);
  }
  return copies.length > 0;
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
