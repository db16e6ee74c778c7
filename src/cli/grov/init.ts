import { loadSettings } from '../../base/settings';
import { HOSTS, isInstalled } from '../../hosts/install/hosts';
import { ignoredFiles } from '../../hosts/install/installer';
import { launcherPath, writeLauncher } from '../../hosts/install/launcher';
import { isRunFromCache } from '../../hosts/install/npx-copy';
import { describeOwnModels } from '../../hosts/own-models';
import { wireReplacingOlder } from '../../older/wiring';
import { defineCommand } from '../command';
import { print, tell } from '../output';
import { askToSpend } from './ask-to-spend';
import { DRY_RUN_OPTION, editHosts, HOST_NAMES, hostsNamed } from './edit-hosts';
import { offerImport } from './offer-import';
import { applyProxyFlags, PROXY_OPTIONS } from './route-hosts';
import { shortPath } from './short-path';

const NEXT_STEPS = 'Grove works in each new session. `grov doctor` checks it; `grov disable` undoes this.';

const FROM_NPX = 'The hosts run a copy of the package. For the commands themselves: `npm install -g grove-agents`.';

export const command = defineCommand({
  usage: '[HOST...]',
  about: `Wires Grove into every host that is installed, or into those named (${HOST_NAMES.join(', ')}).`,
  example: 'grov init --dry-run',
  args: [0, Infinity],
  options: {
    all: { about: 'Wire every host, installed or not' },
    ...DRY_RUN_OPTION,
    ...PROXY_OPTIONS,
    'no-import': { about: 'Do not import past sessions' },
  },
  async run({ args, flags, env, cwd }) {
    const dryRun = flags['dry-run'] ?? false;
    const hosts = args.length > 0 ? hostsNamed(args) : HOSTS.filter((host) => flags.all || isInstalled(env, host));
    if (hosts.length === 0) {
      return print(
        `Found no host to wire. Install one and run \`grov init\` again, or name it: ${HOST_NAMES.join(', ')}.`,
      );
    }
    if (writeLauncher(env, dryRun)) {
      await print(`${dryRun ? 'Would write' : 'Wrote'} the launcher ${shortPath(env, launcherPath(env))}`);
    }
    const edited = await editHosts(env, hosts, wireReplacingOlder, dryRun, 'already wired');
    for (const problem of edited.flatMap(({ host }) => ignoredFiles(env, host))) {
      tell(`${problem} Grove's hooks will not run until it is plain JSON.`);
    }
    await applyProxyFlags(env, hosts, flags, dryRun);
    const changed = edited.flatMap(({ host, files }) => (files.length > 0 ? host : []));
    const isAnswered = !dryRun && (await askToSpend(hosts, env));
    if (changed.length > 0 || isAnswered)
      await print(['', ...(await describeOwnModels(isAnswered ? hosts : changed, env, loadSettings(env)))].join('\n'));
    if (dryRun) return;
    const notes = changed.flatMap((host) => host.afterWiring ?? []);
    for (const { host, files } of edited) {
      if (host.afterShift && files.some(({ shifted }) => shifted)) notes.push(host.afterShift);
    }
    if (isRunFromCache()) notes.push(FROM_NPX);
    if (changed.length > 0) await print(['', ...notes, NEXT_STEPS].join('\n'));
    if (!flags['no-import']) await offerImport(env, cwd);
  },
});
