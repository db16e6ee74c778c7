// Hosts run Grove through a script at a fixed path, so that their configs (and Codex's trust in them) outlast any
// change of Node or of the package's location. `LAUNCHER hook HOST` runs the hook; anything else goes to `grov`.
import { mkdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { readText } from '../../base/files';
import { type Env, grovHome } from '../../base/paths';
import { quoteWord } from '../../base/shell/quote';
import { batchScript, FALLBACK_SERVER, shellScript } from './launcher-scripts';
import { stableDistFolder } from './npx-copy';

export const LAUNCHER_NAME = 'grove-launch';

const WINDOWS = process.platform === 'win32';

export const launcherPath = (env: Env): string => join(grovHome(env), 'bin', LAUNCHER_NAME + (WINDOWS ? '.cmd' : ''));

/** For a host that starts a program itself. */
export const launchProgram = (env: Env, ...args: string[]): { command: string; args: string[] } =>
  WINDOWS ? { command: 'cmd', args: ['/d', '/c', launcherPath(env), ...args] } : { command: launcherPath(env), args };

/** For a host that hands a line to a shell. On Windows that may be Git Bash, which would eat backslashes. */
export function launchLine(env: Env): string {
  const path = launcherPath(env);
  return WINDOWS ? path.replaceAll('\\', '/').replace(/^.*[ &()'].*$/, '"$&"') : quoteWord(path);
}

/** Whether the launcher was missing or out of date. */
export function writeLauncher(env: Env, dryRun: boolean): boolean {
  const path = launcherPath(env);
  const paths = { node: process.execPath, dist: stableDistFolder(env, dryRun), home: grovHome(env) };
  const files = new Map([
    [join(dirname(path), 'stand-in.cjs'), FALLBACK_SERVER],
    [path, (WINDOWS ? batchScript : shellScript)(paths)],
  ]);
  const isCurrent = [...files].every(([file, text]) => readText(file) === text);
  if (isCurrent && (WINDOWS || statSync(path).mode & 0o100)) return false;
  if (dryRun) return true;
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  for (const [file, text] of files) writeFileAtomic.sync(file, text, { mode: file === path ? 0o700 : 0o600 });
  return true;
}
