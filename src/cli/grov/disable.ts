import { existsSync } from 'node:fs';
import { type Env, grovHome } from '../../base/paths';
import { HOSTS, type Host } from '../../hosts/install/hosts';
import { readReceipts } from '../../hosts/install/receipts';
import { unrouteAndUnwire } from '../../hosts/proxy/routing';
import { defineCommand } from '../command';
import { print } from '../output';
import { DRY_RUN_OPTION, editHosts, hostsNamed } from './edit-hosts';
import { shortPath } from './short-path';

/** Prints what it removes. `notes` are for the caller to print, and `isComplete` is false if a host is still wired. */
export async function removeWiring(env: Env, hosts: readonly Host[], dryRun: boolean, unchanged?: string) {
  const edited = await editHosts(env, hosts, unrouteAndUnwire, dryRun, unchanged);
  const notes = edited.flatMap(({ host, files }) => (files.some(({ shifted }) => shifted) && host.afterShift) || []);
  const covered = hosts.flatMap((host) => host.files(env).map(({ path }) => path));
  const stillWired = Object.entries(readReceipts(env)).flatMap(([path, { host }]) =>
    !covered.includes(path) && existsSync(path) && hosts.some(({ name }) => name === host) ? shortPath(env, path) : [],
  );
  for (const path of stillWired)
    notes.push(`${path} is still wired. Run this again with the variables that were set for its \`grov init\`.`);
  const hasChanged = edited.some(({ files }) => files.length > 0);
  if (!hasChanged && !unchanged && edited.length === hosts.length) await print('No host is wired.');
  return { notes, hasChanged, isComplete: edited.length === hosts.length && stillWired.length === 0 };
}

export const command = defineCommand({
  usage: '[HOST...]',
  about: 'Removes what `grov init` added to every host, or to those named. Your memories stay.',
  example: 'grov disable codex',
  args: [0, Infinity],
  options: DRY_RUN_OPTION,
  async run({ args, flags, env }) {
    const dryRun = flags['dry-run'] ?? false;
    const hosts = args.length > 0 ? hostsNamed(args) : HOSTS;
    const { notes, hasChanged } = await removeWiring(env, hosts, dryRun, args.length > 0 ? 'not wired' : undefined);
    if (hasChanged && !dryRun) {
      notes.push(
        `Open sessions may keep Grove until they end. Your data is still in ${shortPath(env, grovHome(env))}.`,
      );
    }
    if (notes.length > 0) await print(`\n${notes.join('\n')}`);
  },
});
