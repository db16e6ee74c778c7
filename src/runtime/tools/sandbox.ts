// The shell's OS sandbox. A command may write to the workspace and a scratch folder, read all but the secrets, and
// use the network.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { realPath } from '../../base/files';
import { type Env, grovHome, homeDir, relativeTo } from '../../base/paths';
import type { Workspace } from './workspace';

export interface SandboxPolicy {
  writable: string[];
  /** Exceptions inside the writable folders: git's hooks and config, which git would later run outside the sandbox. */
  readOnly: string[];
  hidden: string[];
  home: string;
  scratch: string;
}

const SECRET_FOLDERS = ['.ssh', '.aws', '.gnupg', '.claude', '.codex', '.local/share/keyrings', 'Library/Keychains'];

export function sandboxPolicy({ roots, git }: Workspace, env: Env, scratch: string): SandboxPolicy {
  const home = realPath(homeDir(env));
  // /run/user/UID holds the D-Bus session socket, through which a command could read the keychain.
  const secrets = [grovHome(env), `/run/user/${process.getuid?.()}`, ...SECRET_FOLDERS.map((name) => join(home, name))];
  const holdsWorkspace = (folder: string) => roots.some((root) => relativeTo(folder, root) !== undefined);
  return {
    writable: git ? [...roots, git.commonDir] : roots,
    readOnly: git ? ['hooks', 'config'].map((name) => join(git.commonDir, name)).filter(existsSync) : [],
    hidden: secrets.map(realPath).filter((folder) => existsSync(folder) && !holdsWorkspace(folder)),
    home,
    scratch,
  };
}

function bubblewrap({ writable, readOnly, hidden, home, scratch }: SandboxPolicy): string[] {
  const mount = (flag: string, paths: string[]) => paths.flatMap((path) => [flag, path, path]);
  return [
    ...['bwrap', '--die-with-parent', '--unshare-pid', '--unshare-ipc', '--cap-drop', 'ALL'],
    ...['--ro-bind', '/', '/', '--bind', scratch, '/tmp'],
    ...mount('--ro-bind-try', home.startsWith('/tmp/') ? [home] : []),
    ...mount('--bind', [...writable, scratch]),
    ...mount('--ro-bind', readOnly),
    ...hidden.flatMap((path) => ['--tmpfs', path]),
    // A fresh /proc hides gro's own process, whose environment holds the API keys.
    ...['--dev', '/dev', '--proc', '/proc', '--'],
  ];
}

function seatbelt({ writable, readOnly, hidden, scratch }: SandboxPolicy): string[] {
  const rule = (action: string, paths: string[]) =>
    paths.map((path) => `(${action} (subpath ${JSON.stringify(path)}))`);
  const profile = [
    '(version 1) (allow default) (deny file-write*)',
    ...rule('allow file-write*', [...writable, scratch, '/dev', '/private/tmp']),
    ...rule('deny file-write*', readOnly),
    ...rule('deny file-read* file-write*', hidden),
  ];
  return ['/usr/bin/sandbox-exec', '-p', profile.join('\n')];
}

const SANDBOXES: Partial<Record<NodeJS.Platform, (policy: SandboxPolicy) => string[]>> = {
  linux: bubblewrap,
  darwin: seatbelt,
};

/** The arguments to put before a command to sandbox it. If a trial run fails they are empty, and `missing` says why. */
export function sandboxCommand(policy: SandboxPolicy, env: Env): { prefix: string[]; missing?: string } {
  const prefix = SANDBOXES[process.platform]?.(policy) ?? [];
  const [program, ...args] = prefix;
  if (!program) return { prefix, missing: 'this platform has none' };
  const trial = spawnSync(program, [...args, '/bin/sh', '-c', ':'], { env, encoding: 'utf8', timeout: 10_000 });
  if (trial.status === 0) return { prefix };
  return { prefix: [], missing: trial.stderr?.trim() || 'bubblewrap is not installed' };
}
