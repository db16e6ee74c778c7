import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Checkout } from './checkout';
import type { Database } from './database';

/** A project is known by any number of keys: `remote:host/path`, and `path:` with the folder of one of its clones. */
export const projectsSchema = `
  CREATE TABLE projects (id TEXT PRIMARY KEY, name TEXT NOT NULL, joined_to TEXT) WITHOUT ROWID;
  CREATE TABLE project_keys (key TEXT PRIMARY KEY, project TEXT NOT NULL, stamp INTEGER) WITHOUT ROWID;
  CREATE INDEX project_keys_by_project ON project_keys (project);`;

export interface Project {
  id: string;
  name: string;
}

interface KeyRow {
  project: string;
  stamp: number | null;
}

export function cloneFolder({ root, git }: Checkout): string {
  if (!git) return root;
  return basename(git.commonDir) === '.git' ? dirname(git.commonDir) : git.commonDir;
}

/**
 * Git writes `description` only when it creates a repository, so its time tells this clone from an earlier one in the
 * same folder.
 */
function cloneTimestamp({ git }: Checkout): number | null {
  const file = git && join(git.commonDir, 'description');
  return file && existsSync(file) ? Math.floor(statSync(file).mtimeMs) : null;
}

const keyRow = (db: Database, key: string) => db.get<KeyRow>('SELECT * FROM project_keys WHERE key = ?', key);

export const projectKeys = (db: Database, project: string): string[] =>
  db.all<{ key: string }>('SELECT key FROM project_keys WHERE project = ? ORDER BY key', project).map(({ key }) => key);

/** For a project that was merged into another, returns that other one. */
export const projectById = (db: Database, id: string): Project | undefined =>
  db.get('SELECT id, name FROM projects WHERE id = (SELECT coalesce(joined_to, id) FROM projects WHERE id = ?)', id);

/** The folder of every clone and plain project that Grove has seen, whether or not it is still there. */
export const knownFolders = (db: Database): string[] =>
  db.all<{ key: string }>("SELECT key FROM project_keys WHERE key GLOB 'path:*'").map(({ key }) => key.slice(5));

export const allProjects = (db: Database): Project[] =>
  db.all('SELECT id, name FROM projects WHERE joined_to IS NULL ORDER BY name');

export function projectByKey(db: Database, key: string): Project | undefined {
  const row = keyRow(db, key);
  return row && projectById(db, row.project);
}

/** Keys that already belong to a project stay with it. */
export function addProject(db: Database, project: Project, keys: readonly string[]): Project {
  db.write(() => {
    db.run('INSERT INTO projects (id, name) VALUES (?, ?)', project.id, project.name);
    for (const key of keys) db.run('INSERT OR IGNORE INTO project_keys (key, project) VALUES (?, ?)', key, project.id);
  });
  return project;
}

/** Merges project `from` into `to`. Each table's owner must then move its rows: see `joinedProjects`. */
export function joinProjects(db: Database, from: string, to: string): void {
  db.write(() => {
    db.run('UPDATE project_keys SET project = ? WHERE project = ?', to, from);
    db.run('UPDATE projects SET joined_to = ?1 WHERE id = ?2 OR joined_to = ?2', to, from);
  });
}

export const joinedProjects = (db: Database, to: string): string[] =>
  db.all<Project>('SELECT id FROM projects WHERE joined_to = ?', to).map(({ id }) => id);

function lookUp(db: Database, checkout: Checkout) {
  const remote = checkout.git?.remote;
  const keys = [`path:${cloneFolder(checkout)}`, ...(remote ? [`remote:${remote}`] : [])];
  const [atPath, byRemote] = keys.map((key) => keyRow(db, key));
  const stamp = cloneTimestamp(checkout) ?? atPath?.stamp ?? null;
  const hadRemote = (project: string) => projectKeys(db, project).some((key) => key.startsWith('remote:'));
  const replaced = atPath?.stamp && atPath.stamp !== stamp && (remote || hadRemote(atPath.project));
  const byPath = replaced ? undefined : atPath;
  const settled = byPath?.stamp === stamp && (!remote || byRemote?.project === byPath.project);
  return { keys, stamp, settled, byPath: byPath?.project, known: (byRemote ?? byPath)?.project };
}

/** The project of a checkout, if there is one yet. Writes nothing. */
export function findProject(db: Database, checkout: Checkout): Project | undefined {
  const { known } = lookUp(db, checkout);
  return known === undefined ? undefined : projectById(db, known);
}

/**
 * The project of a checkout, created if needed. A clone that gains the remote of another project switches to that
 * project, and its old project is merged into it if `mayJoin` agrees.
 */
export function resolveProject(db: Database, checkout: Checkout, mayJoin: (projects: string[]) => boolean): Project {
  const seen = lookUp(db, checkout);
  const project = seen.settled && seen.known && projectById(db, seen.known);
  if (project) return project;
  return db.write(() => {
    const { keys, stamp, byPath, known } = lookUp(db, checkout);
    const name = basename(checkout.git?.remote ?? cloneFolder(checkout));
    const project = (known && projectById(db, known)) || addProject(db, { id: crypto.randomUUID(), name }, []);
    if (byPath && byPath !== project.id && mayJoin([byPath, project.id])) joinProjects(db, byPath, project.id);
    for (const key of keys) db.run('INSERT OR REPLACE INTO project_keys VALUES (?, ?, ?)', key, project.id, stamp);
    return project;
  });
}
