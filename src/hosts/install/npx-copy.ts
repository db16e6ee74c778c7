// npx and its like run a package from a cache that they may clear at any time, so hosts are given a copy.
import { cpSync, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readText } from '../../base/files';
import { type Env, grovHome, programPath } from '../../base/paths';

/** The cached folder with the package and its dependencies, and the rest of the path. */
const CACHED = /^(.*?[\\/](?:_npx|dlx|bunx-[^\\/]+)[\\/](?:.*?[\\/])??node_modules)([\\/].*)$/;

export const isRunFromCache = (): boolean => CACHED.test(programPath('cli'));

/** The folder from which hosts should run Grove. Unless `dryRun`, it exists and is this version afterwards. */
export function stableDistFolder(env: Env, dryRun: boolean): string {
  const dist = dirname(programPath('cli'));
  const [, modules, rest = ''] = CACHED.exec(dist) ?? [];
  if (!modules) return dist;
  const target = join(grovHome(env), 'package');
  const copy = join(target, 'node_modules', rest);
  const isSame = (file: string) => readText(join(dist, file)) === readText(join(copy, file));
  // Each program names the folder of its chunks, and that name is a hash of all the code.
  if (dryRun || ['../package.json', 'hook.js'].every(isSame)) return copy;

  mkdirSync(grovHome(env), { recursive: true, mode: 0o700 });
  const staging = mkdtempSync(`${target}-`);
  try {
    cpSync(modules, join(staging, 'new', 'node_modules'), { recursive: true, verbatimSymlinks: true });
    if (existsSync(target)) renameSync(target, join(staging, 'old'));
    renameSync(join(staging, 'new'), target);
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
  return copy;
}
