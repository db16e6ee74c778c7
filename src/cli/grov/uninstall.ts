import { rmSync } from 'node:fs';
import { HOSTS } from '../../hosts/install/hosts';
import { listDataToDelete } from '../../hosts/install/own-data';
import { serverHome } from '../../server/team/store';
import { defineCommand } from '../command';
import { print } from '../output';
import { askYesOrNo } from './ask';
import { removeWiring } from './disable';
import { DRY_RUN_OPTION } from './edit-hosts';
import { shortPath } from './short-path';

const isConfirmed = (list: string) =>
  askYesOrNo(`Delete all memories, chat, gro sessions and settings for good? They are in ${list}.`);

export const command = defineCommand({
  about: "Removes the wiring from every host, and asks whether to delete Grove's data too.",
  example: 'grov uninstall --dry-run',
  options: { yes: { about: 'Delete the data without asking', short: 'y' }, ...DRY_RUN_OPTION },
  async run({ flags, env }) {
    const dryRun = flags['dry-run'] ?? false;
    const { notes, isComplete } = await removeWiring(env, HOSTS, dryRun);
    if (notes.length > 0) await print(`\n${notes.join('\n')}`);
    // A wired host still needs the launcher, and unwiring it later needs wiring.json. Both are among the data.
    if (!isComplete) throw new Error('A host is still wired, so no data was deleted.');

    const { paths, left } = listDataToDelete(env, serverHome(env));
    const list = paths.map((path) => shortPath(env, path)).join(', ');
    if (dryRun) return print(list ? `\nWould ask whether to delete ${list}.` : '\nThere is no data to delete.');
    if (list && (flags.yes || (await isConfirmed(list)))) {
      for (const path of paths) rmSync(path, { recursive: true, force: true, maxRetries: 3 });
      const rest = left.map((path) => shortPath(env, path)).join(', ');
      await print(`\nDeleted ${list}.${rest && ` What is left in ${rest} is yours to remove.`}`);
    } else if (list) await print(`\nYour data is still in ${list}. \`grov uninstall --yes\` deletes it.`);
    await print('Close any open sessions. `npm uninstall -g grove-agents` removes the commands.');
  },
});
