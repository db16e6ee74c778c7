import { existsSync, lstatSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { type Env, grovHome, homeDir, relativeTo } from '../../base/paths';
import { keptCopies } from '../../base/repair/kept-copies';
import { chatHome, chatPath } from '../../chat/store';
import { listSpool, spoolLockPath, spoolPath } from '../../session/spool/files';
import { storePath } from '../../session/store';
import { launcherPath } from './launcher';

const withSideFiles = (store: string): string[] => [
  ...['', '-wal', '-shm', '-bell'].map((ending) => store + ending),
  ...keptCopies(store),
];

const isRealFolder = (path: string): boolean => !!lstatSync(path, { throwIfNoEntry: false })?.isDirectory();

/**
 * What `grov uninstall` deletes, and what is `left`. If GROV_HOME or a symbolic link points elsewhere, that folder may
 * hold the user's own files, so only the stores and the launcher go. `serverData` belongs to a team, and always stays.
 */
export function listDataToDelete(env: Env, serverData: string): { paths: string[]; left: string[] } {
  const home = grovHome(env);
  const isOwn = home === join(homeDir(env), '.grov') && isRealFolder(home);
  const hasServer = existsSync(serverData);
  const inHome = isOwn && hasServer ? readdirSync(home).map((name) => join(home, name)) : [home];
  const whole = [
    ...(isOwn ? inHome.filter((path) => path !== serverData) : []),
    ...[chatHome(env)].filter(isRealFolder),
  ];
  const single = [
    ...[storePath(env), join(home, 'runs.db'), chatPath(env)].flatMap(withSideFiles),
    launcherPath(env),
    ...listSpool(env).map(({ name }) => spoolPath(env, name)),
    spoolLockPath(env),
  ];
  const isCovered = (path: string) => whole.some((folder) => relativeTo(folder, path) !== undefined);
  return {
    paths: [...whole, ...single.filter((path) => existsSync(path) && !isCovered(path))],
    left: [isOwn ? serverData : home, chatHome(env)].filter((path) => existsSync(path) && !isCovered(path)),
  };
}
