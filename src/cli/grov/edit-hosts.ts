// What `init` and `disable` share.
import { errorMessage } from '../../base/errors';
import type { Env } from '../../base/paths';
import { describeChanges } from '../../hosts/install/describe';
import { HOSTS, type Host } from '../../hosts/install/hosts';
import type { FileChanges, HostEditor } from '../../hosts/install/installer';
import { didYouMean } from '../near-miss';
import { colorize, print, tell } from '../output';
import { shortPath } from './short-path';

export const DRY_RUN_OPTION = { 'dry-run': { about: 'Say what would change, and change nothing' } } as const;

export const HOST_NAMES = HOSTS.map(({ name }) => name);

export function hostsNamed(names: string[]): Host[] {
  const unknown = names.find((name) => !HOST_NAMES.includes(name));
  if (unknown === undefined) return HOSTS.filter(({ name }) => names.includes(name));
  throw new Error(
    `Unknown host "${unknown}".${didYouMean(unknown, HOST_NAMES) || ` The hosts: ${HOST_NAMES.join(', ')}.`}`,
  );
}

/** One indented line for each kind of change in each file, each after a line break. */
export const describeFiles = (env: Env, files: readonly FileChanges[], dryRun: boolean): string =>
  files
    .flatMap(({ path, changes }) =>
      describeChanges(changes, dryRun ? 'planned' : 'done').map((line) => `\n  ${shortPath(env, path)}: ${line}`),
    )
    .join('');

export interface EditedHost {
  host: Host;
  files: FileChanges[];
}

/**
 * Edits each host and prints what changed, or else `unchanged`. A host that fails sets the exit code and is left out of
 * the result, and does not stop the others.
 */
export async function editHosts(
  env: Env,
  hosts: readonly Host[],
  edit: HostEditor,
  dryRun: boolean,
  unchanged?: string,
): Promise<EditedHost[]> {
  const edited: EditedHost[] = [];
  for (const host of hosts) {
    let files: FileChanges[];
    try {
      files = await edit(env, host, { dryRun, alongWith: hosts });
    } catch (error) {
      tell(`${host.title}: ${errorMessage(error)} Correct that and run this again.`);
      process.exitCode = 1;
      continue;
    }
    edited.push({ host, files });
    const report = describeFiles(env, files, dryRun) || (unchanged && ` ${unchanged}`);
    if (report) await print(`${colorize('bold', host.title)}:${report}`);
  }
  return edited;
}
