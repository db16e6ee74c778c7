// Installs the outside programs, then runs the tests where the only network is loopback, if this system allows that.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { CLIENTS, installClient } from '../tests/support/clients.mjs';
import { installCodeServer } from '../tests/support/code-server.mjs';
import { EVERYTHING_SERVER, FILE_SERVER } from '../tests/support/gro.mjs';
import { npm, root } from './npm.mjs';

for (const name of Object.keys(CLIENTS)) installClient(name);
installClient('files', FILE_SERVER);
installClient('everything', EVERYTHING_SERVER);

// The editor is large, so a run of other files does without it.
const filters = process.argv.slice(2).filter((arg, at, all) => !arg.startsWith('-') && !/^-[^=]+$/.test(all[at - 1]));
if (filters.length === 0 || filters.some((filter) => 'tests/full/editors/vscode.test.ts'.includes(filter))) {
  installCodeServer();
  npm('run', '-s', 'vsix');
}

const asRoot = process.getuid?.() === 0 ? [] : ['--map-root-user'];
// With mounts of their own, tests can make a small disk and fill it.
const loopbackUp = 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec env GROVE_OWN_MOUNTS=1 "$@"';
const offline = ['unshare', '--net', '--mount', ...asRoot, 'sh', '-c', loopbackUp, 'sh'];
const run = ([file, ...args], stdio) => spawnSync(file, args, { cwd: root, stdio }).status ?? 1;

const isolated = run([...offline, 'true'], 'ignore') === 0;
if (!isolated) console.error('No network namespace is available, so the tests run with the network open.');
const vitest = [process.execPath, join(root, 'node_modules/vitest/vitest.mjs'), 'run', ...process.argv.slice(2)];
process.exitCode = run([...(isolated ? offline : []), ...vitest], 'inherit');
