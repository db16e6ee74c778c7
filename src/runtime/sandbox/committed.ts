// Tells what a checkout, a rebase or a reset brought from the user's own commits from what a command made up.
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { git, tryGit } from '../../base/git';
import type { Env } from '../../base/paths';
import { isWithin } from './access';
import { statsOf } from './protected-paths';

const GIT_MS = 5000;
const MAX_BYTES = 1 << 24;

/** The commits that a checkout's refs led to when the session began. The model's own come later. */
export interface History {
  root: string;
  tips: string[];
}

export const historyOf = (root: string, env: Env): History => ({
  root,
  tips: git(root, env, ['rev-list', '--no-walk', '--all'], GIT_MS).split('\n').filter(Boolean),
});

/** The path and all that is below it. No link is followed. */
export function treeAt(path: string): string[] {
  try {
    return statsOf(path)?.isDirectory()
      ? [path, ...readdirSync(path).flatMap((name) => treeAt(join(path, name)))]
      : [path];
  } catch {
    return [path];
  }
}

/** Whether each file at or below the path holds what one of those commits has there. A link could lead anywhere. */
export function isCommitted({ root, tips }: History, path: string, env: Env): boolean {
  const [tip] = tips;
  if (!tip || !isWithin(root, path)) return false;
  const format = ['--format=', '--raw', '-z', '-m', '--no-abbrev', '--no-renames', '--full-history'];
  const args = ['log', '--stdin', ...format, '--', relative(root, path)];
  const { output } = tryGit(root, env, args, { input: tips, timeout: GIT_MS });
  const versions = new Set(
    [...output.matchAll(/:\d+ 100\d+ \w+ (\w+) \w\0([^\0]*)\0/g)].map(([, id, name]) => `${id} ${name}`),
  );
  const isKnown = (file: string) => {
    const stats = statsOf(file);
    if (stats?.isDirectory()) return readdirSync(file).length > 0;
    if (!stats?.isFile() || stats.size > MAX_BYTES) return false;
    const bytes = readFileSync(file);
    const hash = createHash(tip.length === 40 ? 'sha1' : 'sha256');
    return versions.has(`${hash.update(`blob ${bytes.length}\0`).update(bytes).digest('hex')} ${relative(root, file)}`);
  };
  try {
    return treeAt(path).every(isKnown);
  } catch {
    // What cannot be read cannot be vouched for.
    return false;
  }
}
