// `grov project split` and `move`.
import { clip, oneLine, plural } from '../../base/text';
import { pastProjects } from '../../hosts/transcripts/past-projects';
import { shortId } from '../../memory/memory';
import { requireMemory } from '../../memory/memory-store';
import type { Grove } from '../../session/grove';
import { applySplit, moveToProject, type Part, planSplit, type Split } from '../../session/split-project';
import { listTeamCopies } from '../../sync/links';
import { print, printJson } from '../output';

const memories = (count: number) => plural(count, 'memory', 'memories');

function describePart({ remote, clones, memories: own, commits, leaked, published }: Part): string[] {
  return [
    `${oneLine(remote || 'No remote')}: ${memories(own.length)}, ${plural(commits.length, 'commit')}`,
    ...clones.map(({ folder }) => `  ${oneLine(folder)}`),
    leaked.length > 0 &&
      `  Retracted from the team, since nobody enabled this remote, and kept here: ${leaked.map(shortId).join(' ')}`,
    published.length > 0 &&
      `  The team keeps these, unless you run \`grov private ID\`: ${published.map(shortId).join(' ')}`,
  ].flatMap((line) => line || []);
}

function describeSplit({ db }: Grove, { parts, unplaced }: Split): string[] {
  const describe = ({ id, task }: Split['unplaced'][number]) =>
    `  ${shortId(id)}  ${listTeamCopies(db, id).length > 0 ? '(the team has it) ' : ''}${clip(oneLine(task), 80)}`;
  const rest = [
    `Nothing shows where these were made, so they stay with ${oneLine(parts[0]?.remote || 'the first')}, and no team is sent them:`,
    ...unplaced.map(describe),
    'To place one, run `grov project move ID` in its clone. If it leaves a shared project, it is retracted there.',
  ];
  return [...parts.flatMap(describePart), ...(unplaced.length > 0 ? rest : [])];
}

export async function split(grove: Grove, cwd: string, isDryRun = false, json = false): Promise<void> {
  const plan = await planSplit(grove, cwd, () => pastProjects(grove.env));
  if (plan && !isDryRun) applySplit(grove.db, plan);
  if (json) {
    const parts = plan?.parts.map(({ remote, clones, memories, leaked, published }) => ({
      remote: remote || null,
      folders: clones.map(({ folder }) => folder),
      memories: memories.map(({ id }) => id),
      retracted: leaked,
      published,
    }));
    return printJson({ parts: parts ?? [], unplaced: plan?.unplaced.map(({ id }) => id) ?? [] });
  }
  if (!plan) return print('Nothing to split: all clones of this project have the same remote.');
  const head = `${isDryRun ? 'Would split' : 'Split'} it into ${plural(plan.parts.length, 'project')}.`;
  return print([head, ...describeSplit(grove, plan)].join('\n'));
}

export function move(grove: Grove, cwd: string, ids: readonly string[], json = false): Promise<void> {
  if (ids.length === 0) throw new Error('Name the memories to move here. `grov status --all` lists them.');
  const named = ids.map((id) => requireMemory(grove.db, id));
  const retracted = moveToProject(grove, cwd, named).map(({ id }) => id);
  if (json) return printJson({ moved: named.map(({ id }) => id), retracted });
  const lines = retracted.map((id) => `${shortId(id)} is being retracted from the team that had it.`);
  return print([`Moved ${memories(named.length)} to this project.`, ...lines].join('\n'));
}
