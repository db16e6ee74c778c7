import { readdirSync } from 'node:fs';
import { escapeRegExp } from '../base/text';

/**
 * Top-level folders of other systems, used along with this machine's own to tell the path `/var/log/x` from the route
 * `/api/users`.
 */
const COMMON_ROOT_FOLDERS =
  'home Users root tmp var etc opt usr mnt media srv private Volumes workspace workspaces nix snap cygdrive';

/**
 * A pattern for a folder. A Windows folder also matches with forward slashes, with its drive in either case, and as Git
 * Bash and WSL write it.
 */
function folderPattern(folder: string): string {
  const [, drive, rest = ''] = /^([a-z]):([\\/].*)$/is.exec(folder) ?? [];
  if (!drive) return escapeRegExp(folder);
  const letter = `[${drive.toLowerCase()}${drive.toUpperCase()}]`;
  const parts = rest.split(/[\\/]+/).map(escapeRegExp);
  return `(?:/?${letter}:|(?:/mnt|/cygdrive)?/${letter})${parts.join(String.raw`(?:\\{1,2}|/)`)}`;
}

const START = String.raw`(?:(?<![\w.~…/\\])|(?<=\.\.\.))(?:file://|-[A-Za-z])?`;
/** On Windows any one letter is a drive. Elsewhere `/v/1` is more likely a route. */
const GIT_BASH = `(?:/mnt|/cygdrive)?/[A-Za-z](?=/${process.platform === 'win32' ? '' : 'Users/'})`;
const REST = String.raw`(?:[^\s"'\`<>|,;:()[\]{}]*[^\s"'\`<>|,;:()[\]{}.])?`;

/**
 * Returns a function that removes absolute paths from a text. A path inside one of `roots` becomes relative; any other
 * is cut down to its file name.
 */
export function pathHider(roots: readonly string[], home: string): (text: string) => string {
  const alternatives = (texts: readonly string[]) =>
    texts
      .toSorted((a, b) => b.length - a.length)
      .map(folderPattern)
      .join('|') || '(?!)';
  const rootFolders = alternatives([
    ...COMMON_ROOT_FOLDERS.split(' '),
    ...readdirSync('/').filter((top) => top !== 'dev'),
  ]);
  const inside = new RegExp(
    String.raw`${START}(?:${alternatives(roots)})(?:(\\{1,2}|/)(?=[\w.@])|[\\/]?(?![\w-]|\.\w))`,
    'g',
  );
  const heads = String.raw`${alternatives(home.length > 1 ? [home] : [])}|~(?=[\\/])|${GIT_BASH}|/(?:${rootFolders})(?=/)|/?[A-Za-z]:(?=[\\/][^/])|\\\\[\w.-]+(?=\\)`;
  const outside = new RegExp(`${START}(?:${heads})(${REST})`, 'g');
  return (text) =>
    text
      .replace(inside, (_, slash) => (slash ? '' : '.'))
      .replace(outside, (_, rest: string) => {
        const [, folder, ...deeper] = rest.replace(/^[\\/]+Users(?=[\\/])/i, '').split(/[\\/]+/);
        // The second part of a path, not counting a drive, is often a user's name.
        return folder && deeper.at(-1) ? `…/${deeper.at(-1)}` : '…';
      });
}
