// Whether a tool call reached into an excluded folder, judged by its arguments and its output.
import { basename, resolve, sep } from 'node:path';
import type { ToolUse } from '../../base/events';
import { isInExcludedFolder, isWithin, type Place } from '../../base/place';
import { type SimpleCommand, withGitSubcommand } from '../../base/shell/command';
import { parseShell } from '../../base/shell/parse';
import { mentionedPaths } from '../../base/shell/paths';
import { escapeRegExp, printable } from '../../base/text';

const SEARCH = /grep|search|\b(?:rg|ag|ack)\b/i;
const HIDES_NAMES =
  /\b(?:(?:git grep|grep(?=[^;&|]* (?:-\w*[rR]|--recursive)))[^;&|]* (?:-\w*h|--no-filename)|rg\b[^;&|]* (?:-\w*I|--no-filename))/;
/** Following symbolic links takes up to one system call for each part of a path, so past these they are not followed. */
const MAX_RESOLVED_PARTS = 25_000;
const MAX_RESOLVED_DEPTH = 40;

function anyOffLimits(place: Place, paths: readonly string[]): boolean {
  let parts = 0;
  return paths.some((path) => {
    const depth = path.split(sep).length;
    const isResolved = depth <= MAX_RESOLVED_DEPTH && parts < MAX_RESOLVED_PARTS;
    if (isResolved) parts += depth;
    return isResolved ? isInExcludedFolder(place, path) : isWithin(place.excluded, path);
  });
}

/**
 * Whether a recursive search prints lines without their file names.
 * The raw text shows one that runs through `ssh` or the like.
 */
function hidesFileNames(script: string, commands: readonly SimpleCommand[] = []): boolean {
  const withOptionsOnly = commands
    .map(withGitSubcommand)
    .map(({ program, args }) => [program, ...args.flatMap(({ text }) => /^-[\w-]+/.exec(text) ?? [])].join(' '));
  return [script, ...withOptionsOnly].some((text) => HIDES_NAMES.test(text.slice(0, 2000)));
}

/** The paths that a line of output may be about: as a match gives one, as a diff does, or as `head` does. */
function pathsInOutputLine(line: string, isSearch: boolean): string[] {
  const header = /^(?:\+\+\+|---) "?[ab]\/(.+)|^==> (.+) <==$|"path":\{"text":"(.+?)"/.exec(line);
  if (header) return [header[1] ?? header[2] ?? header[3] ?? ''];
  // The first field is a revision for `git grep`, and a drive on Windows.
  const [first = '', second = '', third] = line.replace(/^File: |^"/, '').split(':', 3);
  if (!isSearch && !/:./.test(line)) return [];
  const isPrefixed = /^\S+$/.test(first) && !/[./\\]\w+$/.test(first.replace(/^(?:origin\/|v\d[\d.]*)/, ''));
  return isPrefixed && (isSearch || third !== undefined) ? [first, second, `${first}:${second}`] : [first];
}

/** The files that a tool's output shows lines of, as it names them. Only the lines that `picks` are looked at. */
export function pathsInOutput(
  { name, command, output = '' }: ToolUse,
  picks: (line: string, index: number) => boolean,
) {
  const isSearch = SEARCH.test(command ?? name);
  const paths = output
    .split(/[\n\0]/)
    .filter(picks)
    .flatMap((line) => pathsInOutputLine(printable(line.slice(0, 2000)).trim(), isSearch))
    .filter((path) => /[\\/]/.test(path));
  return [...new Set(paths)];
}

function showsExcludedLines(place: Place, tool: ToolUse, folders: readonly string[]): boolean {
  const { output = '' } = tool;
  // A quick filter: any path that leads into a folder from outside contains the folder's name.
  const names = place.excluded.map((folder) => basename(folder)).filter((part) => output.includes(part));
  if (names.length === 0) return false;
  const paths = pathsInOutput(tool, (line) => names.some((part) => line.includes(part)));
  return paths.some((path) => folders.some((folder) => isWithin(place.excluded, resolve(folder, path))));
}

const hasAnyWord = (text: string, words: readonly string[]) =>
  new RegExp(`(?<![\\w-])(?:${words.map(escapeRegExp).join('|')})(?![\\w-])`, 'i').test(text);

export function touchesExcluded(place: Place, tool: ToolUse, cwd: string): boolean {
  if (place.excluded.length === 0) return false;
  const { command = '', reads = [], changes = [] } = tool;
  const folder = resolve(cwd, tool.folder ?? '');
  const files = [...reads, ...changes, ...changes.flatMap(({ movedTo }) => (movedTo ? { path: movedTo } : []))];
  const commands = parseShell(command);
  const mentions = mentionedPaths(command, commands, folder);
  if (files.some(({ path }) => isInExcludedFolder(place, resolve(cwd, path)))) return true;
  if (anyOffLimits(place, [...mentions.folders, ...mentions.paths])) return true;
  // `$ROOT/hr/rates.txt` may be anywhere, so the folder's name is enough.
  const names = new Set(place.excluded.map((path) => basename(path)));
  if (mentions.unresolved.some((path) => path.split(/[/{},]/).some((part) => names.has(part)))) return true;
  // In the part of a long script that was not looked at, the folder's name is enough too.
  if (mentions.isPartial && hasAnyWord(command.replace(/['"]|\\(?= )/g, ''), [...names])) return true;
  if (place.excluded.some((path) => isWithin([place.root], path)) && hidesFileNames(command, commands)) return true;
  return showsExcludedLines(place, tool, [...new Set([cwd, place.root, ...mentions.folders])]);
}
