// `grov sync --enable` and `--disable`.
import { findCheckout } from '../../base/checkout';
import { projectById } from '../../base/project';
import { plural } from '../../base/text';
import { channelName } from '../../chat/names';
import { findTargetTeam, shareTarget, unshareTarget } from '../../chat/team';
import { type Memory, newMemory } from '../../memory/memory';
import { memoryById } from '../../memory/memory-store';
import type { Grove } from '../../session/grove';
import { isExcluded, requirePlace } from '../../session/places';
import { openReplica } from '../../session/replica';
import { teamPath } from '../../sync/client';
import { findLink, findShare, saveLink } from '../../sync/links';
import { pull, type TeamConnection } from '../../sync/pull';
import { createExporter } from '../../sync/shared-record';
import {
  dropIdleTeam,
  earlierMemories,
  keyForTeam,
  requireTopicCapacity,
  shareMemories,
  shareProject,
  unshareProject,
} from '../../sync/sharing';
import { print } from '../output';
import { chooseTeam } from './choose-team';

const exampleMemory = (project: string): Memory =>
  newMemory({
    id: 'example',
    project,
    kind: 'turn',
    task: 'Raise the tax to 0.2',
    host: 'claude',
    branch: 'main',
    reasoning_trace: ['Raised the tax to 0.2 because the rate changed in January.'],
    files: [{ path: 'src/cart.js', action: 'changed', lines: [[1, 1]] }],
    created_at: new Date().toISOString(),
  });

async function previewSharedRecord(
  { replica }: TeamConnection,
  project: string,
  latest: Memory | undefined,
): Promise<string> {
  const exporter = createExporter(replica, project);
  const own = latest && (await exporter(latest));
  const record = { ...(own ?? (await exporter(exampleMemory(project)))), pins: 'hashes of the lines, never the code' };
  const fields = Object.entries(record).filter(([, value]) => value !== undefined);
  const lines = fields.map(([name, value]) => `  ${name}: ${JSON.stringify(value)}`);
  return [`A shared record looks like this${own ? ' (made from your latest memory)' : ''}:`, ...lines].join('\n');
}

export async function enableProject(
  grove: Grove,
  connection: TeamConnection,
  cwd: string,
  typed?: string,
  existing = false,
) {
  const { db, env } = grove;
  const { project } = requirePlace(grove, cwd);
  if (isExcluded(cwd, env, grove.settings())) throw new Error('This project is excluded. See `grov exclude --help`.');
  const before = findShare(db, project);
  const team = await chooseTeam(connection.call, typed ?? before?.team);
  if (before && before.team !== team.id)
    throw new Error(
      `This project is shared with ${findLink(db, before.team)?.name}. Run \`grov sync --disable\` first.`,
    );
  if (!before) {
    const { projects } = await connection.call<{ projects: { id: string }[] }>('GET', teamPath(team.id));
    const known = projects.map(({ id }) => id);
    const key = keyForTeam(db, project, findCheckout(cwd, env)?.git?.remote, known);
    requireTopicCapacity(connection.replica, team.id);
    saveLink(db, team);
    shareProject(db, team.id, key, Date.now());
  }
  const share = findShare(db, project);
  const earlier = Array.from(share ? earlierMemories(db, share) : [], ({ id }) => id);
  if (existing) shareMemories(db, team.id, earlier.toReversed());
  const count = plural(earlier.length, 'earlier memory', 'earlier memories');
  const rest = existing ? `Sharing ${count} too.` : `${count} could be shared too, with --existing.`;
  const lines = [
    `Sharing ${projectById(db, project)?.name} with ${team.name} from now on: notes, and finished tasks that are pinned to code.`,
    await previewSharedRecord(connection, project, memoryById(db, earlier[0] ?? '')),
    earlier.length > 0 && rest,
    team.review && 'The team reviews each memory before others get it.',
  ];
  await print(lines.filter(Boolean).join('\n'));
}

export async function enableChannel({ db, chat }: Grove, connection: TeamConnection, name: string, typed?: string) {
  const channel = channelName(name);
  const before = findTargetTeam(chat, channel);
  const team = await chooseTeam(connection.call, typed ?? before);
  if (before && before !== team.id)
    throw new Error(`${channel} is shared with ${findLink(db, before)?.name}. Disable that first.`);
  if (!before) requireTopicCapacity(connection.replica, team.id);
  saveLink(db, team);
  // The log is read to its end before the channel is shared, so that the channel's earlier messages are skipped.
  await pull(connection, team.id);
  shareTarget(chat, channel, team.id);
  await print(`Sharing ${channel} with ${team.name} from now on. Teammates hear it once they share it too.`);
}

export function disableSharing(grove: Grove, cwd: string, name: string | undefined): Promise<void> {
  const { db, chat } = grove;
  const channel = name && channelName(name);
  const project = channel ? '' : requirePlace(grove, cwd).project;
  const what = channel || projectById(db, project)?.name;
  const team = channel ? findTargetTeam(chat, channel) : findShare(db, project)?.team;
  if (!team) return print(`${what} is not shared.`);
  if (channel) unshareTarget(chat, channel, team);
  else unshareProject(db, project);
  dropIdleTeam(openReplica(grove), team);
  return print(
    `${what} is no longer shared. What ${findLink(db, team)?.name} has stays there, and what you have stays here.`,
  );
}
