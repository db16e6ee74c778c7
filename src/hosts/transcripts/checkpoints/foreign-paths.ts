// Paths of another machine, which may run another system than this one.
import { posix } from 'node:path';

export const isWindowsPath = (path: string): boolean => /^(?:\/?[a-z]:[\\/]|\\\\)/i.test(path);

/** One spelling for every system: absolute, with forward slashes, and with a drive as a first folder, `/C:/shop`. */
export function portablePath(cwd: string, path = '.'): string {
  const respell = (text: string) =>
    text.replaceAll('\\', '/').replace(/^\/?([a-z]):?(?=\/)/i, (whole, drive: string) =>
      // Git Bash writes `C:\shop` as `/c/shop`.
      whole === drive ? whole : `/${drive.toUpperCase()}:`,
    );
  return isWindowsPath(cwd) ? posix.resolve('/', respell(cwd), respell(path)) : posix.resolve('/', cwd, path);
}

/** `path` relative to `folder`: empty for the folder itself, undefined outside it. Both are portable. */
export function pathBelow(folder: string, path: string): string | undefined {
  if (path === folder) return '';
  return path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : undefined;
}

/** The ways in which a command or a sentence may spell a portable path. */
export function spellings(path: string): string[] {
  const [, drive, rest = ''] = /^\/([A-Z]):(.*)$/.exec(path) ?? [];
  if (!drive) return [path];
  const slashed = [`${drive}:${rest}`, `${drive.toLowerCase()}:${rest}`];
  return [...slashed, ...slashed.map((text) => text.replaceAll('/', '\\')), `/${drive.toLowerCase()}${rest}`];
}
