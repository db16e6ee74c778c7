import { basename, dirname } from 'node:path';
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

export function cloneFolder({ root, git }: Checkout): string {
  if (!git) return root;
  return basename(git.commonDir) === '.git' ? dirname(git.commonDir) : git.commonDir;
}

export const projectKeys = (db: Database, project: string): string[] =>
  db.all<{ key: string }>('SELECT key FROM project_keys WHERE project = ? ORDER BY key', project).map(({ key }) => key);

export const projectRemotes = (db: Database, project: string): string[] =>
  projectKeys(db, project).flatMap((key) => (key.startsWith('remote:') ? key.slice('remote:'.length) : []));

/** For a project that was merged into another, returns that other one. */
export const projectById = (db: Database, id: string): Project | undefined =>
  db.get('SELECT id, name FROM projects WHERE id = (SELECT coalesce(joined_to, id) FROM projects WHERE id = ?)', id);

/** The folder of every clone and plain project that Grove has seen, whether or not it is still there. */
export const knownFolders = (db: Database, prefix = ''): string[] =>
  db
    .all<{ key: string }>(
      'SELECT key FROM project_keys WHERE key >= ?1 AND key < ?1 || char(1114111)',
      `path:${prefix}`,
    )
    .map(({ key }) => key.slice(5));

export const allProjects = (db: Database): Project[] =>
  db.all('SELECT id, name FROM projects WHERE joined_to IS NULL ORDER BY name');

export function projectByKey(db: Database, key: string): Project | undefined {
  const id = db.value<string>('SELECT project FROM project_keys WHERE key = ?', key);
  return id === undefined ? undefined : projectById(db, id);
}

/** A key that already belongs to a project stays with it. */
export function addKey(db: Database, key: string, project: string): void {
  db.run('INSERT OR IGNORE INTO project_keys (key, project) VALUES (?, ?)', key, project);
}

export function addProject(db: Database, project: Project, keys: readonly string[]): Project {
  db.write(() => {
    db.run('INSERT INTO projects (id, name) VALUES (?, ?)', project.id, project.name);
    for (const key of keys) addKey(db, key, project.id);
  });
  return project;
}

/** Returns the new project's id. */
export const createProject = (db: Database, name: string, keys: readonly string[] = []): string =>
  addProject(db, { id: crypto.randomUUID(), name }, keys).id;

export function renameProject(db: Database, id: string, name: string): void {
  db.run('UPDATE projects SET name = ? WHERE id = ?', name, id);
}

export function removeKey(db: Database, key: string): void {
  db.run('DELETE FROM project_keys WHERE key = ?', key);
}

export function moveKey(db: Database, key: string, project: string): void {
  db.run('UPDATE project_keys SET project = ? WHERE key = ?', project, key);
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
