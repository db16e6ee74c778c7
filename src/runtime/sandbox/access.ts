// What gro's tools may do with each path. The shell's sandbox and the file tools both work from these rules.
import { existsSync, readdirSync } from 'node:fs';
import { userInfo } from 'node:os';
import { dirname, isAbsolute, join, sep } from 'node:path';
import { realPath } from '../../base/files';
import { type Env, grovHome, homeDir } from '../../base/paths';
import type { Settings } from '../../base/settings';
import { credentialsIn, toolchainPaths } from './toolchains';

export type Access = 'write' | 'read' | 'hidden';

/** Holds for a real path and all below it, until a rule for a longer path says otherwise. */
export interface AccessRule {
  path: string;
  access: Access;
  /** The symbolic link by which the user knows the path, if there is one. */
  link?: string;
}

/** Other people's homes, other programs' temporary files, and the sockets of services such as Docker and D-Bus. */
const PRIVATE_FOLDERS = ['/home', '/root', '/Users', '/mnt/c/Users', '/mnt/wsl', '/tmp', '/var/tmp', '/run'];
/** System files that may lie in one of those. */
const SYSTEM_PATHS = ['/etc/resolv.conf', '/run/current-system', '/run/opengl-driver', '/home/linuxbrew/.linuxbrew'];
/** These stay hidden when the user opens a folder around them. */
const SECRETS = ['.config/gh', '.config/gcloud', '.local/share/keyrings', 'Library/Keychains'];

/** Both paths must be absolute and normalised. */
export const isWithin = (folder: string, path: string): boolean =>
  path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);

export const ancestors = (path: string): string[] =>
  path === dirname(path) ? [] : [dirname(path), ...ancestors(dirname(path))];

/** Puts each rule after those for the folders around it. Of two rules for one path, the later holds. */
export const inOrder = (rules: readonly AccessRule[]): AccessRule[] =>
  [...new Map(rules.map((rule) => [rule.path, rule])).values()].sort((a, b) => a.path.length - b.path.length);

/** `rules` must be in order. Undefined for the rest of the system, which a command can read but not write. */
export const accessTo = (rules: readonly AccessRule[], real: string): Access | undefined =>
  rules.findLast(({ path }) => isWithin(path, real))?.access;

/** A path that is to be hidden need not exist yet. */
export function rulesFor(access: Access, paths: readonly string[]): AccessRule[] {
  return paths
    .filter((path) => access === 'hidden' || existsSync(path))
    .map((given) => {
      const path = realPath(given);
      return path === given ? { path, access } : { path, access, link: given };
    });
}

/** The account's home, which need not be $HOME. */
function accountHome(): string[] {
  try {
    return [userInfo().homedir];
  } catch {
    // A container's user may have no entry in /etc/passwd.
    return [];
  }
}

function settingPaths(settings: Settings, name: `sandbox.${'read' | 'write' | 'hide'}`, home: string): string[] {
  return settings[name].map((typed) => {
    const path = typed.replace(/^~(?=$|[\\/])/, () => home);
    if (isAbsolute(path)) return join(path, '.');
    throw new Error(`The setting ${name} takes paths that start with / or ~/, not "${typed}".`);
  });
}

/** `writable` holds real paths: the project, the added folders, and git's folder. */
export function accessRules(writable: readonly string[], env: Env, settings: Settings): AccessRule[] {
  const home = realPath(homeDir(env));
  const given = (name: 'read' | 'write' | 'hide') => settingPaths(settings, `sandbox.${name}`, home);
  const writes = rulesFor('write', [...writable, ...given('write')]);
  const isWritable = (path: string) => writes.some((rule) => isWithin(rule.path, path));
  const opened = [...rulesFor('read', given('read')).filter(({ path }) => !isWritable(path)), ...writes];

  const isHomeOpen = opened.some(({ path }) => path === home);
  const dotfiles = isHomeOpen ? readdirSync(home).filter((name) => name[0] === '.' || name === 'Library') : [];
  const inHome = [...dotfiles, ...SECRETS].map((name) => join(home, name));
  const hidden = rulesFor('hidden', [
    ...[
      ...PRIVATE_FOLDERS,
      ...accountHome(),
      home,
      grovHome(env),
      ...inHome,
      ...(env.GRPVN_DB ? [`${env.GRPVN_DB}-wal`] : []),
    ],
    ...[env.TMPDIR, env.XDG_RUNTIME_DIR, env.XDG_CONFIG_HOME, env.XDG_DATA_HOME, env.GRPVN_DB].flatMap((path) =>
      // A dotfiles repository is a project like any other.
      path && isAbsolute(path) && !writable.some((root) => root !== home && isWithin(root, realPath(path))) ? path : [],
    ),
  ]).filter(({ path }) => path !== dirname(path) && !isSystemHome(path));

  const closed = inOrder([...hidden, ...opened]);
  const isInProject = (path: string) => accessTo(closed, path) === 'write';
  // A link in the project, such as one on the PATH, must not be able to open what it points to.
  const toolchains = rulesFor(
    'read',
    [...SYSTEM_PATHS, ...toolchainPaths(env, home)].filter((path) => !isInProject(path)),
  ).filter(
    ({ path, link = path }) =>
      [path, link].some((name) => accessTo(closed, name) === 'hidden') &&
      !isInProject(path) &&
      ![home, ...writable].some((folder) => isWithin(path, folder)),
  );
  const credentials = rulesFor(
    'hidden',
    credentialsIn(
      toolchains.map(({ path }) => path),
      env,
    ),
  );
  const rules = inOrder([...hidden, ...toolchains, ...credentials, ...opened, ...rulesFor('hidden', given('hide'))]);
  // A folder with a rule of its own cannot be renamed, which would take a hidden file in it out from under its rule.
  const around = rules.flatMap(({ path, access }) => (access === 'hidden' ? ancestors(path) : []));
  return inOrder([
    ...rulesFor(
      'write',
      around.filter((path) => accessTo(rules, path) === 'write'),
    ),
    ...rules,
  ]);
}

/** Service accounts have homes such as /usr/sbin, without which no command would start. */
const isSystemHome = (path: string): boolean => /^\/(usr(\/s?bin)?|s?bin|dev(\/null)?|etc)$/.test(path);
