// The checkouts that a tool call worked in or showed something of.
import { existsSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { type Checkout, distinctCheckouts } from '../../base/checkout';
import { type CheckoutFinder, locateFile } from '../../base/checkout-finder';
import type { ToolUse } from '../../base/events';
import { isWithin, type Place } from '../../base/place';
import type { SimpleCommand } from '../../base/shell/command';
import { parseShell } from '../../base/shell/parse';
import { commandPaths, mentionedPaths } from '../../base/shell/paths';
import { pathsInOutput } from './off-limits';

/** Each costs a system call for every part of its path. */
const MAX_FOLDERS = 200;
const MAX_WORDS = 1000;
const MAX_OUTPUT_LINES = 2000;
const MAX_PATH_LENGTH = 500;
const HOME_PREFIX = /(?<![\w./-])(?:~|\$HOME|\$\{HOME\})(?=\/)/g;
/** These show nothing of the folder that they run in. */
const IGNORES_FOLDER = /^(?:cd|pushd|popd|pwd|echo|printf|true|sleep|export|set|)$/;

const firstFolders = (folders: readonly string[]) =>
  [...new Set(folders)].filter(({ length }) => length <= MAX_PATH_LENGTH).slice(0, MAX_FOLDERS);

function commandCheckouts(finder: CheckoutFinder, command: string, parsed: SimpleCommand[] | undefined, cwd: string) {
  const around = (paths: readonly string[]) => firstFolders(paths).flatMap((path) => finder.of(path) ?? []);
  const script = command.replace(HOME_PREFIX, () => finder.home);
  const commands = script === command ? parsed : parseShell(script);
  const used = commandPaths(commands, cwd)
    .slice(0, MAX_FOLDERS)
    .flatMap(({ program, folder = cwd, paths }) => {
      const named = firstFolders(paths).filter((path) => existsSync(path));
      return named.length > 0 || IGNORES_FOLDER.test(program) ? named : folder;
    });
  // Any word could be a path in the folder that the script runs in, so a mention counts only if it leads elsewhere.
  const [here] = around([cwd]);
  const { folders, paths } = mentionedPaths(script, commands, cwd);
  const leads = paths.slice(0, MAX_WORDS).filter((path) => dirname(path) !== cwd || existsSync(path));
  const elsewhere = firstFolders([...folders, ...leads]).flatMap((path) => {
    const checkout = finder.of(path);
    if (!checkout || checkout.root === here?.root) return [];
    // In a submodule, an import such as `../prices` is no use of the superproject.
    return isWithin([checkout.root], cwd) && !existsSync(path) ? [] : checkout;
  });
  return { checkouts: [...around(commands ? used : [cwd]), ...elsewhere], folders };
}

export function usedCheckouts(place: Place, tool: ToolUse, cwd: string, commands?: SimpleCommand[]): Checkout[] {
  const finder = place.checkouts;
  if (!finder) return [];
  const { command, reads = [], changes = [] } = tool;
  const folder = resolve(cwd, tool.folder ?? '');
  const holders = (paths: readonly string[]) => paths.flatMap((path) => locateFile(place, cwd, path)?.checkout ?? []);
  const run = command ? commandCheckouts(finder, command, commands, folder) : undefined;
  const starts = run?.folders.slice(0, 5) ?? [cwd];
  const shown = pathsInOutput(tool, (line, index) => index < MAX_OUTPUT_LINES && line.includes('/')).flatMap((path) =>
    starts.map((start) => dirname(resolve(start, path))),
  );
  const searched = command || tool.output === undefined ? [] : [folder];
  const seen = [
    ...(run?.checkouts ?? []),
    ...[...searched, ...firstFolders(shown).filter((path) => existsSync(path))].flatMap(
      (path) => finder.of(path) ?? [],
    ),
  ];
  const changed = holders(changes.flatMap(({ path, movedTo }) => (movedTo ? [path, movedTo] : path)));
  const looked = distinctCheckouts([...holders(reads.map(({ path }) => path)), ...seen]);
  return distinctCheckouts([...changed, ...looked.filter((checkout) => !finder.isTool(checkout))]);
}
