// Which project a clone belongs to. Its remote decides: only a person's link puts two remotes in one project.
import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import type { Checkout } from '../base/checkout';
import {
  type Clone,
  type CloneState,
  cloneAt,
  clonesThatLeft,
  findEarlierRecord,
  projectClones,
  readCloneState,
  rereadCheckout,
  saveClone,
} from '../base/clones';
import type { Database } from '../base/database';
import {
  addKey,
  createProject,
  joinProjects,
  projectByKey,
  projectRemotes,
  removeKey,
  renameProject,
} from '../base/project';
import { markForMove, renameOriginFolder } from '../memory/origins';
import { keepEarlierLocal } from '../sync/joining';
import { findShare } from '../sync/links';
import { moveSessions } from './live-sessions';

type Change = Pick<Clone, 'project'> & Partial<Clone>;

const NEVER_CHANGED = { formerRemote: null, formerProject: null, changedAt: null };

const projectOfRemote = (db: Database, remote: string) => projectByKey(db, `remote:${remote}`)?.id;

const newProjectFor = (db: Database, { remote, folder }: CloneState) => createProject(db, basename(remote || folder));

/** Whether `project` is that of `remote`, or another clone has come to it from there, as after a rename. */
const continues = (db: Database, project: string, remote: string): boolean =>
  projectOfRemote(db, remote) === project || projectClones(db, project).some((one) => one.formerRemote === remote);

/** For a project with no remote, which is never shared, so nothing can keep it from joining. */
function merge(db: Database, project: string, into: string): void {
  keepEarlierLocal(db, into);
  joinProjects(db, project, into);
}

/** A project with no remote takes its clone's first, or joins the project that has it. */
function gainRemote(db: Database, before: Clone, now: CloneState, target: string | undefined): Change {
  const { project, formerRemote } = before;
  if (!target) return { project };
  const former = formerRemote && projectOfRemote(db, formerRemote);
  if (!formerRemote || continues(db, target, formerRemote)) {
    merge(db, project, target);
    return { project: target, ...(former === target && NEVER_CHANGED) };
  }
  // Its remote was removed and an unrelated one added. What was learned under the first goes back there.
  const change = leaveProject(db, before, now, target);
  if (former) merge(db, project, former);
  else addKey(db, `remote:${formerRemote}`, project);
  return { ...change, formerRemote };
}

/** The user's memories of the project that this clone leaves, each with the remote that it was made under. */
function listOwnMemories(db: Database, { project, folder, remote, formerRemote }: Clone, isOnlyClone: boolean) {
  const sql = `SELECT id, iif(origin.id IS NULL, ?4, remote) AS remote, id IN (SELECT id FROM team_memories) AS isOnTeam
    FROM memories LEFT JOIN memory_origins AS origin USING (id)
    WHERE coalesce(moving_to, project) = ?1 AND kind != 'commit' AND (folder = ?2 OR (?3 AND origin.id IS NULL))
      AND id NOT IN (SELECT id FROM team_memories WHERE NOT mine)`;
  return db.all<{ id: string; remote: string; isOnTeam: number }>(
    sql,
    project,
    folder,
    Number(isOnlyClone),
    remote || formerRemote,
  );
}

/** Whether all of a project came from this clone, and none of it from or to a team. The clone can then keep it as it is. */
function isWhollyOwn(db: Database, { project, remote }: Clone, folder: string): boolean {
  const foreign = `SELECT 1 FROM team_memories CROSS JOIN memories USING (id) WHERE project = ?1 UNION ALL
    SELECT 1 FROM memory_origins CROSS JOIN memories USING (id) WHERE folder IS NOT ?2 AND project = ?1`;
  return projectRemotes(db, project).join() === remote && !findShare(db, project) && !db.get(foreign, project, folder);
}

/**
 * A clone whose remote has changed leaves its project. A rename looks the same as a template put to a new use, so the
 * clone keeps what was learned in it, and nothing else: not the old remote, its sharing, or other clones' memories.
 */
function leaveProject(db: Database, before: Clone, now: CloneState, target: string | undefined): Change {
  const left = { formerRemote: before.remote || null, changedAt: Date.now(), isUntold: 1 };
  const isMovedFrom = ({ folder, stamp }: Clone) => stamp === before.stamp && !existsSync(folder);
  const others = projectClones(db, before.project).filter((one) => one.folder !== now.folder && !isMovedFrom(one));
  const isOnlyClone =
    others.length === 0 && clonesThatLeft(db, before.project).every((one) => one.folder === now.folder);
  if (!target && isOnlyClone && isWhollyOwn(db, before, now.folder)) {
    removeKey(db, `remote:${before.remote}`);
    if (now.remote) renameProject(db, before.project, basename(now.remote));
    return { ...left, project: before.project, formerProject: null };
  }

  const project = target ?? newProjectFor(db, now);
  // A project that exists already may be another customer's. It gets only what was learned under a remote of its own.
  const accepted = target && [
    ...projectRemotes(db, target),
    ...(!before.remote || continues(db, target, before.remote) ? [before.remote] : []),
  ];
  // What the team has stays where the project's other clones find it.
  const isStillUsed = others.some(({ folder }) => existsSync(folder));
  const ids = listOwnMemories(db, { ...before, folder: now.folder }, isOnlyClone)
    .filter(({ remote, isOnTeam }) => (!accepted || accepted.includes(remote)) && !(isOnTeam && isStillUsed))
    .map(({ id }) => id);
  if (ids.length > 0) keepEarlierLocal(db, project);
  markForMove(db, ids, project, { folder: now.folder, remote: before.remote });
  moveSessions(db, before.project, project, now.folder);
  return { ...left, project, formerProject: before.project };
}

function findChange(db: Database, before: Clone | undefined, now: CloneState): Change {
  const target = projectOfRemote(db, now.remote);
  if (!before) return { project: target ?? newProjectFor(db, now) };
  if (target === before.project || before.remote === now.remote) return { project: target ?? before.project };
  if (projectRemotes(db, before.project).length === 0) return gainRemote(db, before, now, target);
  return leaveProject(db, before, now, target);
}

function recordClone(db: Database, now: CloneState): string {
  const here = cloneAt(db, now.folder);
  // A past session's folder may be gone. That is no news about the clone that was there.
  if (here && !existsSync(now.folder) && projectRemotes(db, here.project).length > 0) {
    if (!now.remote) return here.project;
    return projectOfRemote(db, now.remote) ?? createProject(db, basename(now.remote), [`remote:${now.remote}`]);
  }
  const before = findEarlierRecord(db, now);
  if (here && before?.folder !== now.folder) renameOriginFolder(db, now.folder, null);
  if (before && before.folder !== now.folder) {
    renameOriginFolder(db, before.folder, now.folder);
    // Only a remote would tell the next repository in the old folder from this one.
    if (!before.remote) removeKey(db, `path:${before.folder}`);
  }
  const change = findChange(db, before, now);
  const wasMergedUnasked = !!before && !before.isRecorded && projectRemotes(db, change.project).length > 1;
  const isUntold = before?.isUntold || Number(wasMergedUnasked);
  saveClone(db, { ...NEVER_CHANGED, ...before, ...now, isUntold, ...change });
  return change.project;
}

/** The project of a checkout, created if needed. It writes only if the clone is new or has changed. */
export function checkoutProject(db: Database, checkout: Checkout): string {
  const now = readCloneState(checkout);
  const known = cloneAt(db, now.folder);
  const isUnchanged = known?.isRecorded && known.remote === now.remote && known.stamp === now.stamp;
  return isUnchanged ? known.project : db.write(() => recordClone(db, readCloneState(rereadCheckout(checkout))));
}
