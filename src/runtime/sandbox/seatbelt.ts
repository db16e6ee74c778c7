// The sandbox on macOS. The project's tests check the profile's text, but have never run it.
import { spawnSync } from 'node:child_process';
import { realPath } from '../../base/files';
import { type AccessRule, ancestors, inOrder } from './access';

/** Ways to have a program outside the sandbox act for a command, or give it a secret. */
const DENIED_SERVICES = [
  '(deny lsopen appleevent-send job-creation)',
  '(deny mach-lookup (global-name "com.apple.pasteboard.1") (global-name "com.apple.coreservices.appleevents"))',
];

/** macOS has one loopback, so this is the machine's own. Binding is allowed on any address, as `localhost` misses IPv6 sockets. */
const LOOPBACK_ONLY = [
  '(deny network*)',
  '(allow network-bind network-inbound (local ip "*:*"))',
  '(allow network-outbound (remote ip "localhost:*"))',
];

/** Docker's and ssh-agent's sockets stay closed with the network on. Names are resolved through this one. */
const INTERNET = [
  '(deny network*)',
  '(allow network-bind network-inbound (local ip "*:*"))',
  '(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))',
];

/** `xcrun`, `clang` and `mktemp` ask the system for these two folders, and ignore $TMPDIR. */
export function appleTemporaryFolders(): string[] {
  return ['DARWIN_USER_TEMP_DIR', 'DARWIN_USER_CACHE_DIR'].flatMap((name) => {
    const folder = spawnSync('/usr/bin/getconf', [name], { encoding: 'utf8' }).stdout?.trim();
    return folder ? realPath(folder) : [];
  });
}

/** In a profile the last rule that matches holds, so the order of `inOrder` serves here too. */
export function seatbelt(given: readonly AccessRule[], temporary: readonly string[], network: boolean): string[] {
  const quoted = (path: string) => `"${path.replace(/["\\]/g, '\\$&')}"`;
  const shared = ['/dev', '/private/tmp', ...temporary];
  const rules = inOrder([...given, ...shared.map((path) => ({ path, access: 'write' as const }))]);
  const fileRules = rules.flatMap(({ path, access }) => [
    `(${access === 'hidden' ? 'deny' : 'allow'} file-read* (subpath ${quoted(path)}))`,
    `(${access === 'write' ? 'allow' : 'deny'} file-write* (subpath ${quoted(path)}))`,
    // Other sessions' folders. The rules for this session's own are for longer paths, and so come later.
    ...(temporary.includes(path) ? [`(deny file-read* file-write* (prefix ${quoted(`${path}/gro-`)}))`] : []),
  ]);
  const open = given.filter(({ access }) => access !== 'hidden');
  // To resolve a path, a program looks at each folder and link on the way to it.
  const onTheWay = new Set(
    open.flatMap(({ path, link }) => [...ancestors(path), ...(link ? [link, ...ancestors(link)] : [])]),
  );
  const sockets = given
    .filter(({ access }) => access === 'write')
    .flatMap(({ path }) => [
      `(allow network-bind network-inbound (local unix-socket (subpath ${quoted(path)})))`,
      `(allow network-outbound (remote unix-socket (subpath ${quoted(path)})))`,
    ]);
  const profile = [
    '(version 1) (allow default) (deny file-write*)',
    ...fileRules,
    // As with a mount point, a folder that has a rule cannot be swapped for another.
    ...open.map(({ path }) => `(deny file-write-unlink (literal ${quoted(path)}))`),
    ...[...onTheWay].map((path) => `(allow file-read-metadata (literal ${quoted(path)}))`),
    ...DENIED_SERVICES,
    ...(network ? INTERNET : LOOPBACK_ONLY),
    ...sockets,
  ];
  return ['/usr/bin/sandbox-exec', '-p', profile.join('\n')];
}
