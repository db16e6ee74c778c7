import { existsSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { normaliseRemote } from '../base/checkout';
import { git } from '../base/git';
import { allProjects, createProject, joinProjects, projectByKey } from '../base/project';
import { prepareJoin } from '../sync/joining';
import type { Grove } from './grove';
import { requirePlace } from './places';

function findOther(grove: Grove, cwd: string, own: string, other: string): string {
  const { db, env } = grove;
  const url = git(cwd, env, ['config', '--get', `remote.${other}.url`]).trim() || other;
  const byRemote = projectByKey(db, `remote:${url}`) ?? projectByKey(db, `remote:${normaliseRemote(url, cwd)}`);
  if (byRemote && !existsSync(resolve(cwd, url, '.git'))) return byRemote.id;
  const isUrl = /^[^/\\]{2,}:|^[\w-]+(\.[\w-]+)+\/./.test(url);
  if (!isUrl && existsSync(resolve(cwd, url, '.git'))) return requirePlace(grove, resolve(cwd, url)).project;
  if (isUrl) {
    const remote = normaliseRemote(url.includes(':') ? url : `https://${url}`);
    const key = `remote:${remote}`;
    return projectByKey(db, key)?.id ?? createProject(db, basename(remote), [key]);
  }
  const matches = allProjects(db).filter(({ id, name }) => id === other || (name === other && id !== own));
  if (matches.length > 1)
    throw new Error(`Several projects are called ${other}. Give an id from \`grov project list\`.`);
  if (matches[0]) return matches[0].id;
  if (existsSync(resolve(cwd, url))) return requirePlace(grove, resolve(cwd, url)).project;
  throw new Error(`"${other}" is no folder, remote or project. \`grov project list\` shows the projects.`);
}

/** Joins the project at `cwd` to another, such as a fork to its upstream. */
export function linkProject(grove: Grove, cwd: string, other = 'upstream'): void {
  const { project } = requirePlace(grove, cwd);
  const target = findOther(grove, cwd, project, other);
  if (target === project) return;
  grove.db.write(() => {
    if (!prepareJoin(grove.db, [project, target]))
      throw new Error('The two are shared with different teams. Run `grov sync --disable` in one of them first.');
    joinProjects(grove.db, project, target);
  });
}
