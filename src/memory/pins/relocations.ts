// Where the code of a file may have gone. These are only candidates, which the verifier checks against the pins.
import { existsSync, readdirSync } from 'node:fs';
import { join, posix } from 'node:path';
import { findCheckout, indexBytes } from '../../base/checkout';
import { git } from '../../base/git';
import type { Env } from '../../base/paths';
import { commitsByTime, history, type RunGit, uncommittedFiles } from './git-changes';

const MAX_CANDIDATES = 40;
const MAX_WALKED = 2000;
/** About 10,000 files. */
const LARGE_INDEX_BYTES = 1024 * 1024;
const DAY = 86_400_000;

export interface Relocations {
  candidates(path: string, since: number): string[];
  /** A file as it was last committed before a time: empty if it was not, and undefined if git cannot tell in time. */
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

/** Git is stopped at `deadline`. Code that was not found by then counts as changed or gone, never as current. */
export function relocations(root: string, env: Env, deadline: number): Relocations {
  const inGit = existsSync(join(root, '.git'));
  const runGit: RunGit = (args, timeoutMs = 60_000) => {
    const left = Math.min(timeoutMs, deadline - Date.now());
    return left > 0 ? git(root, env, args, left) : '';
  };
  const commitsWith = inGit ? history(runGit) : undefined;
  const uncommitted = inGit ? uncommittedFiles(runGit, isLarge(root, env)) : undefined;
  const lastCommitBy = commitsByTime(runGit);
  let walked: string[] | undefined;

  function textBefore(path: string, time: number): string | undefined {
    if (!inGit) return '';
    // Git counts in seconds, so a commit of the same second may be the move itself.
    const commit = lastCommitBy(time - 1000);
    const blob = commit && / blob (\w+)\t/.exec(runGit(['ls-tree', commit, '--', path]))?.[1];
    const text = blob ? runGit(['cat-file', 'blob', blob]) : '';
    const isMissing = blob && !text && !runGit(['cat-file', '-s', blob]);
    return Date.now() < deadline && !isMissing ? text : undefined;
  }

  function candidates(path: string, since: number): string[] {
    const own = posix.parse(path);
    /** Files with the same name first, then those with the same extension. */
    const likeliest = (files: readonly string[], limit: number) => {
      const named = files.filter((file) => posix.parse(file).name === own.name);
      const sameType = files.filter((file) => file && posix.extname(file) === own.ext);
      return [...new Set([...named, ...sameType])].slice(0, limit);
    };
    const committed: string[] = [];
    // Code that moves leaves one file and enters another in the same commit, and may have done so more than once.
    const formerPaths = new Set([path]);
    for (const from of formerPaths) {
      for (const file of likeliest(commitsWith?.(from, since - DAY).flat() ?? [], MAX_CANDIDATES)) {
        if (existsSync(join(root, file))) committed.push(file);
        else if (formerPaths.size < 8) formerPaths.add(file);
      }
    }
    if (!uncommitted) walked ??= walk(root);
    const found = [...likeliest(uncommitted?.([...formerPaths]) ?? walked ?? [], MAX_CANDIDATES), ...committed];
    return likeliest(
      found.filter((file) => file !== path),
      2 * MAX_CANDIDATES,
    );
  }

  return { candidates, textBefore };
}
