// Where the code of a file may have gone. These are only candidates: the pins decide.
import { existsSync, readdirSync } from 'node:fs';
import { join, posix } from 'node:path';
import { findCheckout, indexBytes } from '../../base/checkout';
import { git } from '../../base/git';
import type { Env } from '../../base/paths';
import { type Ask, commitsByTime, history, uncommittedFiles } from './git-changes';

const MAX_CANDIDATES = 40;
const MAX_WALKED = 2000;
/** About 10,000 files. */
const LARGE_INDEX_BYTES = 1024 * 1024;
const DAY = 86_400_000;

export interface Relocations {
  candidates(path: string, since: number): string[];
  /** A file as it was last committed before a time: empty if it was not, and undefined if git ran out of time. */
  textBefore(path: string, time: number): string | undefined;
}

function walk(root: string): string[] {
  const files: string[] = [];
  const folders = existsSync(root) ? [''] : [];
  for (const folder of folders) {
    if (files.length + folders.length > MAX_WALKED) break;
    for (const entry of readdirSync(join(root, folder), { withFileTypes: true })) {
      if (/^(\.|node_modules$)/.test(entry.name)) continue;
      (entry.isDirectory() ? folders : files).push(posix.join(folder, entry.name));
    }
  }
  return files;
}

const isLarge = (root: string, env: Env): boolean =>
  (indexBytes(findCheckout(root, env)?.git?.commonDir ?? join(root, '.git')) ?? 0) > LARGE_INDEX_BYTES;

/** Git gets no time past `deadline`. Code that was not found by then counts as changed or gone, never as current. */
export function relocations(root: string, env: Env, deadline: number): Relocations {
  const inGit = existsSync(join(root, '.git'));
  const ask: Ask = (args, timeoutMs = 60_000) => {
    const left = Math.min(timeoutMs, deadline - Date.now());
    return left > 0 ? git(root, env, args, left) : '';
  };
  const [commitsWith, uncommitted] = inGit ? [history(ask), uncommittedFiles(ask, isLarge(root, env))] : [];
  const lastCommitBy = commitsByTime(ask);
  let walked: string[] | undefined;

  function textBefore(path: string, time: number): string | undefined {
    if (!inGit) return '';
    // Git counts in seconds, so a commit of the same second may be the move itself.
    const commit = lastCommitBy(time - 1000);
    const text = commit && ask(['cat-file', 'blob', `${commit}:${path}`]);
    return Date.now() < deadline ? text : undefined;
  }

  function candidates(path: string, since: number): string[] {
    const own = posix.parse(path);
    /** Those of the same name first, then those of the same kind. */
    const likeliest = (files: readonly string[], most: number) => {
      const named = files.filter((file) => posix.parse(file).name === own.name);
      return [...new Set([...named, ...files.filter((file) => file && posix.extname(file) === own.ext)])].slice(
        0,
        most,
      );
    };
    const committed: string[] = [];
    // Code that moves leaves one file and enters another in the same commit, and may have done so more than once.
    const trail = new Set([path]);
    for (const from of trail) {
      for (const file of likeliest(commitsWith?.(from, since - DAY).flat() ?? [], MAX_CANDIDATES)) {
        if (existsSync(join(root, file))) committed.push(file);
        else if (trail.size < 8) trail.add(file);
      }
    }
    if (!uncommitted) walked ??= walk(root);
    const found = [...likeliest(uncommitted?.([...trail]) ?? walked ?? [], MAX_CANDIDATES), ...committed];
    return likeliest(
      found.filter((file) => file !== path),
      2 * MAX_CANDIDATES,
    );
  }

  return { candidates, textBefore };
}
