// `grov sync --enable` and `--disable`.

import { existsSync } from 'node:fs';
import { findCheckout } from '../../base/checkout';
import { projectClones } from '../../base/clones';
import { projectById } from '../../base/project';
import { oneLine, plural } from '../../base/text';
import { channelName } from '../../chat/names';
import { findTargetTeam, shareTarget, unshareTarget } from '../../chat/team';
import { type Memory, newMemory } from '../../memory/memory';
import { memoryById } from '../../memory/memory-store';
import type { Grove } from '../../session/grove';
import { isExcluded, requirePlace } from '../../session/places';
import { cloneWithRoot, describeRemotes } from '../../session/project-notices';
import { openReplica } from '../../session/replica';
import { teamPath } from '../../sync/client';
import { findLink, findShare, saveLink } from '../../sync/links';
import { pull, type TeamConnection } from '../../sync/pull';
import { readScope, sharedRemote } from '../../sync/scope';
import { createExporter } from '../../sync/shared-record';
import {
  dropIdleTeam,
  earlierMemories,
  keyForTeam,
  requireTopicCapacity,
  shareMemories,
  shareProject,
  toTeamProject,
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
  const several = describeRemotes(db, project);
  if (before && before.team !== team.id)
    throw new Error(
      `This project is shared with ${findLink(db, before.team)?.name}. Run \`grov sync --disable\` first. ${several ?? ''}`.trim(),
    );
  const own = findCheckout(cwd, env)?.git?.remote;
  // A repair may have saved the share without its team.
  saveLink(db, team);
  if (!before) {
    const { projects } = await connection.call<{ projects: { id: string }[] }>('GET', teamPath(team.id));
    const key = keyForTeam(
      db,
      project,
      own,
      projects.map(({ id }) => id),
    );
    requireTopicCapacity(connection.replica, team.id);
    shareProject(db, team.id, own ? `remote:${own}` : key, Date.now(), toTeamProject(key).id);
  } else if (own && !readScope(db, project).shares.some((share) => sharedRemote(share) === own))
    shareProject(db, team.id, `remote:${own}`, Date.now(), before.id);
  const { shares, otherRemotes } = readScope(db, project);
  const share = shares.find((one) => sharedRemote(one) === own) ?? shares[0];
  const earlier = Array.from(share ? earlierMemories(db, share) : [], ({ id }) => id);
  if (share && existing) shareMemories(db, share, earlier.toReversed());
  const count = plural(earlier.length, 'earlier memory', 'earlier memories');
  const rest = existing ? `Sharing ${count} too.` : `${count} could be shared too, with --existing.`;
  const lines = [
    `Sharing ${projectById(db, project)?.name} with ${team.name} from now on: notes, and finished tasks that are pinned to code.`,
    await previewSharedRecord(connection, project, memoryById(db, earlier[0] ?? '')),
    earlier.length > 0 && rest,
    several,
    otherRemotes.length > 0 &&
      `Not shared: the work done under ${oneLine(otherRemotes.join(', '))}, and earlier memories that may be from there.`,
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

/** The project at `cwd`, or the shared one that this clone has left, if there is no other clone to disable that in. */
function projectToDisable(grove: Grove, cwd: string): string {
  const { db } = grove;
  const { project, root } = requirePlace(grove, cwd);
  const former = projectById(db, cloneWithRoot(db, root)?.formerProject ?? '')?.id;
  if (!former || findShare(db, project) || !findShare(db, former)) return project;
  return projectClones(db, former).some(({ folder }) => existsSync(folder)) ? project : former;
}

export function disableSharing(grove: Grove, cwd: string, name: string | undefined): Promise<void> {
  const { db, chat } = grove;
  const channel = name && channelName(name);
  const project = channel ? '' : projectToDisable(grove, cwd);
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
