import { allProjects, type Project, projectById, projectKeys } from '../../base/project';
import { oneLine, plural } from '../../base/text';
import { countMemories } from '../../memory/memory-store';
import type { Grove } from '../../session/grove';
import { linkProject } from '../../session/link-project';
import { requirePlace } from '../../session/places';
import { defineCommand, JSON_OPTION } from '../command';
import { didYouMean } from '../near-miss';
import { colorize, print, printJson } from '../output';
import { withGrove } from './with-grove';

function show({ db }: Grove, projects: readonly Project[], json?: boolean): Promise<void> {
  const rows = projects.map(({ id, name }) => ({
    id,
    name,
    keys: projectKeys(db, id),
    memories: countMemories(db, id, false),
    commits: countMemories(db, id, true),
  }));
  if (json) return printJson(rows);
  const lines = rows.flatMap(({ id, name, keys, memories, commits }) => [
    `${colorize('bold', oneLine(name))}  ${oneLine(id)}  ${plural(memories, 'memory', 'memories')}, ${plural(commits, 'commit')}`,
    ...keys.map((key) => `  ${oneLine(key.replace(':', ' '))}`),
  ]);
  return print(lines.join('\n') || 'No projects yet.');
}

export const command = defineCommand({
  usage: '[list | link [OTHER]]',
  about: `Shows this project, lists all, or makes this one and another share their memories for good.
OTHER is a folder, a remote's name or URL, or a project's name or id; by default, the remote "upstream".`,
  example: 'grov project link git@github.com:acme/shop.git',
  args: [0, 2],
  options: JSON_OPTION,
  run: ({ args: [verb, other], flags, env, cwd }) =>
    withGrove(env, (grove) => {
      if (verb === 'list' && other !== undefined) throw new Error(`Unexpected argument "${other}".`);
      if (verb === 'list') return show(grove, allProjects(grove.db), flags.json);
      if (verb !== undefined && verb !== 'link')
        throw new Error(`Unknown action "${verb}".${didYouMean(verb, ['list', 'link']) || ' Use list or link.'}`);
      if (verb === 'link') linkProject(grove, cwd, other);
      const project = projectById(grove.db, requirePlace(grove, cwd).project);
      return show(grove, project ? [project] : [], flags.json);
    }),
});
