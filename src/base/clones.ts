// The clones and plain folders that projects were opened in, and the remote that each had then.
import { existsSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { type Checkout, checkoutWithRoot } from './checkout';
import type { Database } from './database';
import { cloneFolder, joinedProjects, type Project, projectById, projectByKey, projectRemotes } from './project';

export const clonesSchema = `
  -- One for each path of project_keys that was opened since format 3. See Clone for the columns.
  CREATE TABLE clones (
    folder TEXT PRIMARY KEY, remote TEXT NOT NULL, inode TEXT,
    formerRemote TEXT, formerProject TEXT, changedAt INTEGER, isUntold INTEGER NOT NULL
  ) WITHOUT ROWID;`;

/** What a checkout shows of its clone. */
export interface CloneState {
  folder: string;
  /** Empty if it has none. */
  remote: string;
  /** When git made the repository. It survives a copy or a move, and tells a clone from an earlier one in its folder. */
  stamp: number | null;
  /** The folder's inode and time of birth, which only a move within one file system keeps. */
  inode: string | null;
}

/** A clone as it was last seen. */
export interface Clone extends CloneState {
  project: string;
  /** The last remote that it gave up, and when. */
  formerRemote: string | null;
  changedAt: number | null;
  /** The project that it left then, unless it took all of that along. */
  formerProject: string | null;
  /** Whether the next session there must tell its user which project it is in. */
  isUntold: number;
  /** False if only an older Grove has seen it. Its `remote` is then inferred. */
  isRecorded: number;
}

/** A checkout that was found earlier, with the remote that it has now. For a worktree that is gone, its clone. */
export const rereadCheckout = (checkout: Checkout): Checkout =>
  checkoutWithRoot(cloneFolder(checkout)) ?? checkoutWithRoot(checkout.root) ?? checkout;

export function readCloneState(checkout: Checkout): CloneState {
  const folder = cloneFolder(checkout);
  const stat = (path: string) => (existsSync(path) ? statSync(path) : undefined);
  // Git writes this file only when it creates a repository.
  const description = checkout.git && stat(join(checkout.git.commonDir, 'description'));
  const own = stat(folder);
  return {
    folder,
    remote: checkout.git?.remote ?? '',
    stamp: description ? Math.floor(description.mtimeMs) : null,
    inode: own?.birthtimeMs ? `${own.ino} ${own.birthtimeMs}` : null,
  };
}

/**
 * Older stores do not say which remote a clone had. But a remote's key has the stamp of the last clone that brought it,
 * and a project is named after its first remote, which is the one that a clone with several has given up.
 */
function inferRemote(db: Database, { project, folder, stamp }: Clone): string {
  const remotes = projectRemotes(db, project);
  const present = checkoutWithRoot(folder)?.git?.remote;
  if (present && remotes.includes(present)) return present;
  const name = projectById(db, project)?.name;
  const brought = remotes.filter((remote) => remoteStamp(db, remote) === stamp && stamp !== null);
  const mayBeLinked = joinedProjects(db, project).length > 0;
  return brought.find((remote) => basename(remote) !== name) ?? brought[0] ?? (mayBeLinked ? '' : (remotes[0] ?? ''));
}

export const remoteStamp = (db: Database, remote: string): number | null | undefined =>
  db.value('SELECT stamp FROM project_keys WHERE key = ?', `remote:${remote}`);

function selectClones(db: Database, where: string, value: string | number): Clone[] {
  const sql = `SELECT substr(key, 6) AS folder, project, stamp, remote, inode, formerRemote, formerProject, changedAt,
      isUntold, remote IS NOT NULL AS isRecorded
    FROM project_keys LEFT JOIN clones ON clones.folder = substr(key, 6) WHERE key LIKE 'path:%' AND ${where} ORDER BY stamp`;
  return db.all<Clone>(sql, value).map((row) => (row.isRecorded ? row : { ...row, remote: inferRemote(db, row) }));
}

export const cloneAt = (db: Database, folder: string): Clone | undefined =>
  selectClones(db, 'key = ?', `path:${folder}`)[0];

/** Oldest first, and with those whose folder is gone. */
export const projectClones = (db: Database, project: string): Clone[] => selectClones(db, 'project = ?', project);

export const clonesThatLeft = (db: Database, project: string): Clone[] =>
  selectClones(db, 'formerProject = ?', project);

export function saveClone(db: Database, clone: Omit<Clone, 'isRecorded'>): void {
  const { folder, remote, project, stamp, inode, formerRemote, formerProject, changedAt, isUntold } = clone;
  db.write(() => {
    db.run('INSERT OR REPLACE INTO project_keys VALUES (?, ?, ?)', `path:${folder}`, project, stamp);
    if (remote) db.run('INSERT OR IGNORE INTO project_keys VALUES (?, ?, ?)', `remote:${remote}`, project, stamp);
    const sql = 'INSERT OR REPLACE INTO clones VALUES (?, ?, ?, ?, ?, ?, ?)';
    db.run(sql, folder, remote, inode, formerRemote, formerProject, changedAt, isUntold);
  });
}

export function markTold(db: Database, folder: string): void {
  db.run('UPDATE clones SET isUntold = 0 WHERE folder = ?', folder);
}

/** Whether the folder now holds another repository than `before`. Without a remote on either side, nothing says so. */
function isReplaced(db: Database, before: Clone, now: CloneState): boolean {
  if (!now.remote && projectRemotes(db, before.project).length === 0) return false;
  if (before.stamp !== null) return before.stamp !== now.stamp;
  if (before.remote === now.remote) return false;
  // A path that came with an export has neither stamp nor inode.
  return before.isRecorded ? before.inode !== now.inode : before.remote !== '';
}

/** The record of this very clone, also if its folder has moved since. */
export function findEarlierRecord(db: Database, now: CloneState): Clone | undefined {
  const here = cloneAt(db, now.folder);
  if (here && !isReplaced(db, here, now)) return here;
  const isSame = ({ stamp, inode, remote }: Clone) =>
    stamp === now.stamp && ((inode !== null && inode === now.inode) || (remote !== '' && remote === now.remote));
  const similar = now.stamp ? selectClones(db, 'stamp = ?', now.stamp) : selectClones(db, 'inode = ?', now.inode ?? '');
  return similar.find((clone) => isSame(clone) && !existsSync(clone.folder));
}

/** The project of a checkout, if there is one yet. Writes nothing. */
export function findProject(db: Database, checkout: Checkout): Project | undefined {
  const now = readCloneState(checkout);
  const byRemote = projectByKey(db, `remote:${now.remote}`);
  if (byRemote) return byRemote;
  const before = findEarlierRecord(db, now);
  const hasStayed = before && (before.remote === now.remote || projectRemotes(db, before.project).length === 0);
  return hasStayed ? projectById(db, before.project) : undefined;
}
