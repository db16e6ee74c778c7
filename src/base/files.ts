import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { errorCode } from './errors';

/** A UTF-8 file's text without its byte-order mark, or undefined if there is no such file. */
export function readText(path: string): string | undefined {
  try {
    // A `stat` is far cheaper than a thrown ENOENT, and hooks look for several files that are seldom there.
    if (!statSync(path, { throwIfNoEntry: false })) return undefined;
    return new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    if (errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR') return undefined;
    // Node's own message for this names no path.
    if (errorCode(error) === 'EISDIR')
      throw new Error(`${path} is a folder, where a file should be.`, { cause: error });
    throw error;
  }
}

/** Resolves symbolic links in as much of the path as exists. */
export function realPath(path: string): string {
  const absolute = resolve(path);
  try {
    // Most words of a command are no file, and a thrown ENOENT costs far more than this test.
    if (existsSync(absolute)) return realpathSync.native(absolute);
  } catch {}
  const parent = dirname(absolute);
  return parent === absolute ? absolute : join(realPath(parent), basename(absolute));
}
