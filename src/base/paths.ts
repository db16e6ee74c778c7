import { homedir } from 'node:os';
import { isAbsolute, join, relative, resolve, sep } from 'node:path';

/** Always passed in, so that nothing below `cli/` reads the environment of the process. */
export type Env = Readonly<Record<string, string | undefined>>;

export const homeDir = (env: Env): string => (process.platform === 'win32' ? env.USERPROFILE : env.HOME) || homedir();

export const grovHome = (env: Env): string => resolve(env.GROV_HOME || join(homeDir(env), '.grov'));

/** A program of `src/cli/bin/`, as built. The programs are one folder above the chunks that hold this code. */
export const programPath = (name: string): string => join(__dirname, '..', `${name}.js`);

/** `path` relative to `root`, with forward slashes: empty for the root itself, undefined outside it. */
export function relativeTo(root: string, path: string): string | undefined {
  const inside = relative(root, resolve(root, path));
  if (inside === '..' || inside.startsWith(`..${sep}`) || isAbsolute(inside)) return undefined;
  return inside.split(sep).join('/');
}
