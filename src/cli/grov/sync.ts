import { findCheckout } from '../../base/checkout';
import { cloneAt } from '../../base/clones';
import { allowListener, wakeListener } from '../../base/listener';
import { cloneFolder } from '../../base/project';
import { age, oneLine, plural } from '../../base/text';
import { scrubIfDue } from '../../jobs/forget';
import { shortId } from '../../memory/memory';
import { type Grove, openGrove } from '../../session/grove';
import { requirePlace } from '../../session/places';
import { projectNotices } from '../../session/project-notices';
import { embedShared, hasLiveSession, openReplica } from '../../session/replica';
import { allLinks } from '../../sync/links';
import type { TeamConnection } from '../../sync/pull';
import { syncStatus } from '../../sync/status';
import { connect, syncAll, type TeamSyncResult } from '../../sync/sync';
import { defineCommand, JSON_OPTION } from '../command';
import { print, printJson, tell } from '../output';
import { type Progress, progressBar } from '../progress';
import { TEAM_OPTION } from './choose-team';
import { disableSharing, enableChannel, enableProject } from './sync-sharing';

const NOTHING_SHARED = 'Nothing is shared. In a project, run: grov sync --enable --team ID';

async function showStatus(grove: Grove, json = false): Promise<void> {
  const status = await syncStatus(openReplica(grove));
  if (json) return printJson(status);
  const { server, user, listening, teams } = status;
  const lines = teams.flatMap(({ name, projects, unshared_remotes, channels, queued, refused, synced_at, error }) => [
    `${name}: ${oneLine([...projects, ...channels].join(', ')) || 'nothing shared'}`,
    `  ${plural(queued, 'change')} queued; ${synced_at ? `last synced ${age(synced_at, Date.now())}` : 'never synced'}`,
    ...unshared_remotes.map(
      (remote) => `  ${oneLine(remote)} is part of a shared project, but its work is not shared.`,
    ),
    ...refused.map(({ id, refusal }) => `  ${shortId(id)} was refused. ${oneLine(refusal ?? '')}`),
    ...(error ? [`  Last error: ${error}`] : []),
  ]);
  const who = user ? `Signed in to ${server} as ${oneLine(user.name)}.` : 'Not signed in. Run `grov login`.';
  const how = listening ? 'Listening for teammates.' : 'Not listening now; that starts with a session.';
  return print([who, ...lines, teams.length > 0 ? how : NOTHING_SHARED].join('\n'));
}

function roundLine({ name, sent, pending, refused, received }: TeamSyncResult): string {
  const notes = [pending && `, ${pending} waiting for review`, refused && `, ${refused} refused (see --status)`];
  return `${name}: sent ${sent}${notes.filter(Boolean).join('')}, received ${received}.`;
}

async function syncShowingProgress(connection: TeamConnection): Promise<TeamSyncResult[]> {
  const bars: Progress[] = [];
  return syncAll(connection, (part) => {
    const bar = progressBar(part);
    bars.push(bar);
    return bar.update;
  }).finally(() => {
    for (const bar of bars) bar.end();
  });
}

export const command = defineCommand({
  about: 'Pushes and pulls now. Once a project is shared, this also happens by itself.',
  example: 'grov sync --enable --team acme',
  options: {
    enable: { about: 'Share this project from now on' },
    ...TEAM_OPTION,
    existing: { about: 'Share its earlier memories too' },
    disable: { about: 'Stop sharing this project' },
    channel: { about: 'Enable or disable this chat channel, in place of the project', value: "'#NAME'" },
    status: { about: 'Show what is shared and queued, without asking the server' },
    ...JSON_OPTION,
  },
  async run({ flags, env, cwd }) {
    const { team, channel, existing, json } = flags;
    const enables = flags.enable || existing;
    if ([enables, flags.disable, flags.status].filter(Boolean).length > 1)
      throw new Error('Give only one of --enable, --disable and --status.');
    if ((team && !enables) || (channel && !flags.enable && !flags.disable))
      throw new Error('--team goes with --enable, and --channel with --enable or --disable.');
    if (channel && existing) throw new Error("A channel's earlier messages are never shared.");
    if (json && (enables || flags.disable)) throw new Error('--json goes with --status, or with no other option.');
    const grove = openGrove(env);
    try {
      const checkout = !enables && !flags.disable && !json && findCheckout(cwd, env);
      // Running this in some folder does not make that folder a project.
      if (checkout && cloneAt(grove.db, cloneFolder(checkout)))
        for (const line of projectNotices(grove.db, requirePlace(grove, cwd).root, Date.now())) tell(line);
      if (flags.status) return await showStatus(grove, json);
      if (flags.disable) return await disableSharing(grove, cwd, channel);
      const connection = await connect(openReplica(grove));
      if (channel) await enableChannel(grove, connection, channel, team);
      else if (enables) await enableProject(grove, connection, cwd, team, existing);
      if (allLinks(grove.db).length > 0) allowListener(env);
      const rounds = await syncShowingProgress(connection);
      if (rounds.some(({ received }) => received > 0)) await embedShared(grove);
      if (hasLiveSession(grove, Date.now())) await wakeListener(env);
      await scrubIfDue(grove);
      const failed = rounds.filter(({ error }) => error);
      for (const { name, error } of failed) tell(`${name}: ${error}`);
      if (failed.length > 0) process.exitCode = 1;
      const lines = rounds.filter(({ error }) => !error).map(roundLine);
      if (json) await printJson(rounds);
      else if (lines.length > 0 || rounds.length === 0) await print(lines.join('\n') || NOTHING_SHARED);
    } finally {
      grove.close();
    }
  },
});
