import { allProjects, type Project, projectById, projectKeys } from '../../base/project';
import { oneLine, plural } from '../../base/text';
import { countMemories } from '../../memory/memory-store';
import type { Grove } from '../../session/grove';
import { linkProject } from '../../session/link-project';
import { requirePlace } from '../../session/places';
import { projectNotices } from '../../session/project-notices';
import { defineCommand, JSON_OPTION } from '../command';
import { didYouMean } from '../near-miss';
import { colorize, print, printJson, tell } from '../output';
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

/** How many arguments each action takes at most. */
const ACTIONS: Readonly<Record<string, number>> = { list: 0, link: 1, split: 0, move: Number.POSITIVE_INFINITY };

export const command = defineCommand({
  usage: '[list | link [OTHER] | split | move ID...]',
  about: `Shows this project, or lists all. Clones with different remotes are different projects.
link makes this project and another one. OTHER is a folder, a remote's name or URL, or a project's name or id; by default, the remote "upstream".
split gives each remote of this project its own again, and retracts what a team got from a remote that nobody enabled.
move brings memories of another project here, and retracts them from its team.`,
  example: 'grov project link git@github.com:acme/shop.git',
  args: [0, Number.POSITIVE_INFINITY],
  options: { 'dry-run': { about: 'With split: only show what it would do' }, ...JSON_OPTION },
  run: ({ args: [verb, ...rest], flags, env, cwd }) =>
    withGrove(env, async (grove) => {
      const { db } = grove;
      const names = Object.keys(ACTIONS);
      if (verb !== undefined && !names.includes(verb))
        throw new Error(`Unknown action "${verb}".${didYouMean(verb, names) || ' Use list, link, split or move.'}`);
      const extra = rest[ACTIONS[verb ?? ''] ?? 0];
      if (extra !== undefined) throw new Error(`Unexpected argument "${extra}".`);
      if (flags['dry-run'] && verb !== 'split') throw new Error('--dry-run goes with split.');
      if (verb === 'list') return show(grove, allProjects(db), flags.json);
      if (verb === 'split') return (await import('./project-split')).split(grove, cwd, flags['dry-run'], flags.json);
      if (verb === 'move') return (await import('./project-split')).move(grove, cwd, rest, flags.json);
      if (verb === 'link') linkProject(grove, cwd, rest[0]);
      const place = requirePlace(grove, cwd);
      const project = projectById(db, place.project);
      await show(grove, project ? [project] : [], flags.json);
      for (const line of projectNotices(db, place.root)) tell(line);
    }),
});
