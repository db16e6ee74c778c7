import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Checkout } from '../../base/checkout';
import type { Hunk } from '../../base/events';
import { type Env, relativeTo } from '../../base/paths';
import { cloneFolder } from '../../base/project';
import { CodeText } from './code-text';
import { submodulePointer } from './submodule';
import { syntaxForPath } from './syntax';

export const MAX_FILE_BYTES = 4 * 1024 * 1024;
/** An import reads a file once for each of its versions, which would take too long for a larger one. */
export const MAX_PAST_FILE_BYTES = 512 * 1024;
const MAX_CACHED_LINES = 200_000;

/** The current text of a file of the project; undefined if there is none. One too large to read counts as empty. */
export interface WorkingFiles {
  (path: string): CodeText | undefined;
  /** The work is being imported after the fact, so the files may have changed since. */
  isLater?: boolean;
  /** A version of the file that is nearer than today's to an edit made at this time. */
  afterEdit?(path: string, hunks: readonly Hunk[], at: number): CodeText | undefined;
}

function load(root: string, path: string, env?: Env): CodeText | undefined {
  if (!relativeTo(root, path)) return undefined;
  try {
    const stats = statSync(join(root, path), { throwIfNoEntry: false });
    const pointer = env && stats?.isDirectory() && submodulePointer(root, path, env);
    if (pointer) return new CodeText([pointer], syntaxForPath(path));
    if (!stats?.isFile()) return undefined;
    const lines = stats.size > MAX_FILE_BYTES ? [] : readFileSync(join(root, path), 'utf8').split('\n');
    return new CodeText(lines, syntaxForPath(path));
  } catch {
    return undefined;
  }
}

/**
 * Caches the files that it reads and never notices a change, so make a new one for each operation.
 * With `env` it may start git, and a submodule reads as the one line that a diff shows for it.
 */
export function workingFiles(root: string, env?: Env): WorkingFiles {
  const cache = new Map<string, CodeText | undefined>();
  let lines = 0;
  return (path) => {
    const known = cache.has(path);
    const text = known ? cache.get(path) : load(root, path, env);
    if (!known) lines += text?.lines.length ?? 0;
    cache.delete(path);
    for (const [oldest, old] of cache) {
      if (lines <= MAX_CACHED_LINES) break;
      lines -= old?.lines.length ?? 0;
      cache.delete(oldest);
    }
    cache.set(path, text);
    return text;
  };
}

/** For an import, which pins work that was done earlier. */
export const filesForImport = (root: string): WorkingFiles => Object.assign(workingFiles(root), { isLater: true });

export type CheckoutFiles = (checkout: Checkout) => WorkingFiles;

/** Opens each checkout once. For a worktree that is gone, its clone's files are the nearest that there is. */
export function checkoutFiles(openPast?: (root: string) => WorkingFiles): CheckoutFiles {
  const opened = new Map<string, WorkingFiles>();
  return (checkout) => {
    const { root, lost } = checkout;
    const files =
      opened.get(root) ??
      (lost ? (openPast ?? filesForImport)(cloneFolder(checkout)) : (openPast ?? workingFiles)(root));
    opened.set(root, files);
    return files;
  };
}
