// The sandbox on Linux. Each command gets its own mounts and process ids, so that nothing it starts can outlive it.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import type { Env } from '../../base/paths';
import { type AccessRule, accessTo } from './access';
import { statsOf } from './protected-paths';

/** `rules` must be in order. `network` is a prefix from `openPrivateNetwork`, or says whether to leave the network on. */
export function bubblewrap(rules: readonly AccessRule[], scratch: string, network: boolean | string[]): string[] {
  const emptied: string[] = [];
  const mounts = rules.flatMap(({ path, access }, at) => {
    if (path === '/') return access === 'write' ? ['--bind', '/', '/'] : [];
    if (access !== 'hidden') return [access === 'write' ? '--bind-try' : '--ro-bind-try', path, path];
    const stats = statsOf(path);
    if (!stats || path === '/tmp') return [];
    const around = rules.slice(0, at).filter((rule) => rule.path !== '/tmp');
    if (accessTo(around, dirname(path)) === 'hidden') return [];
    if (!stats.isDirectory()) return ['--ro-bind', '/dev/null', path];
    // Programs expect to write in these.
    if (!['/var/tmp', '/dev/shm'].includes(path)) emptied.push(path);
    return ['--tmpfs', path];
  });
  // A link in a hidden folder is hidden with it, and has to be made again.
  const links = new Map(
    rules.flatMap(({ path, access, link }) =>
      link && access !== 'hidden' && accessTo(rules, link) === 'hidden' ? [[link, path]] : [],
    ),
  );
  const isUnderLink = (link: string) => [...links.keys()].some((other) => link.startsWith(`${other}/`));
  return [
    ...(Array.isArray(network) ? network : []),
    ...['bwrap', '--die-with-parent', '--unshare-pid', '--unshare-ipc', '--cap-drop', 'ALL'],
    ...(network === false ? ['--unshare-net'] : []),
    // These come before the rules, since a project can be in /dev/shm or /tmp.
    ...['--ro-bind', '/', '/', '--dev', '/dev', '--bind', scratch, '/tmp'],
    ...mounts,
    ...[...links].flatMap(([link, path]) =>
      isUnderLink(link) || !canLink(link, emptied) ? [] : ['--symlink', path, link],
    ),
    // Otherwise a write to a hidden folder would seem to work, and be lost.
    ...emptied.flatMap((path) => ['--remount-ro', path]),
    // A fresh /proc hides gro's own process, whose environment holds the API keys.
    ...['--proc', '/proc', '--'],
  ];
}

/** Only an emptied folder is new for each command, and so sure not to have the link already. */
const canLink = (link: string, emptied: readonly string[]) => emptied.some((path) => link.startsWith(`${path}/`));

/**
 * A network with only a loopback, which all of a session's commands join, so that one can reach another's server.
 * gro keeps the namespaces alive by holding them open. Undefined if they cannot be made.
 */
export async function openPrivateNetwork(env: Env): Promise<{ prefix: string[]; close(): void } | undefined> {
  // With no new /proc or process ids, the shell's `$$` is its id outside too. It speaks once the loopback is up.
  const args = ['--die-with-parent', '--unshare-net', '--dev-bind', '/', '/', '/bin/sh', '-c', 'echo $$; read -r _'];
  const holder = spawn('bwrap', args, { cwd: '/', env, stdio: ['pipe', 'pipe', 'ignore'], timeout: 10_000 });
  const held: number[] = [];
  const close = () => held.splice(0).forEach((file) => void closeSync(file));
  try {
    const [said] = await Promise.race([once(holder.stdout, 'data'), once(holder, 'close')]);
    if (!Buffer.isBuffer(said)) return undefined;
    const namespace = (kind: string) => `/proc/${Number(said.toString())}/ns/${kind}`;
    const kinds = ['user', 'net'].filter(
      (kind) => readlinkSync(namespace(kind)) !== readlinkSync(`/proc/self/ns/${kind}`),
    );
    if (!kinds.includes('net')) return undefined;
    for (const kind of kinds) held.push(openSync(namespace(kind), 'r'));
    const flags = kinds.map((kind, at) => `--${kind}=/proc/${process.pid}/fd/${held[at]}`);
    return { prefix: ['nsenter', '--preserve-credentials', ...flags, '--'], close };
  } catch {
    close();
    return undefined;
  } finally {
    holder.stdin?.destroy();
  }
}
