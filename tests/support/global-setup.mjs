import { accessSync, constants, mkdirSync, mkdtempSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const RAM_DISK = '/dev/shm';
const NEEDED_BYTES = 2 ** 30;

/** Undefined unless the RAM disk is large enough and lets scripts run from it. In a container it often does neither. */
function folderInMemory() {
  let folder;
  try {
    const { bavail, bsize } = statfsSync(RAM_DISK);
    if (bavail * bsize < NEEDED_BYTES) return undefined;
    folder = mkdtempSync(join(RAM_DISK, 'grove-tests-'));
    writeFileSync(join(folder, 'script'), '', { mode: 0o700 });
    accessSync(join(folder, 'script'), constants.X_OK);
    return folder;
  } catch {
    if (folder) rmSync(folder, { recursive: true });
    return undefined;
  }
}

/** Makes the folders that setup.mjs gives each test process. The quick suite's are in memory, so no store waits for a disk. */
export default function setup(project) {
  const isQuick = project.name === 'quick';
  const root = (isQuick && folderInMemory()) || mkdtempSync(join(tmpdir(), 'grove-tests-'));
  const home = join(root, 'home');
  mkdirSync(home);
  // The full suite's outside programs are kept in the usual temporary folder, from one run to the next.
  project.provide('scratch', { home, temporary: isQuick ? root : tmpdir(), disk: tmpdir() });
  return () => rmSync(root, { recursive: true, force: true, maxRetries: 3 });
}
