// A shell's temporary folder, and the clean-up that follows even if gro is killed.
import { spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { readText, realPath } from '../../base/files';
import { type Env, programPath } from '../../base/paths';
import type { AccessRule } from './access';
import { type Baseline, type Guarded, releaseCommonDir, sweep } from './guard';

export interface SessionFolder {
  /** What tools may do with each part. */
  rules: AccessRule[];
  /** Commands' $TMPDIR. */
  scratch: string;
  /** What commands may read but not write: their saved output, and the copies of the user's settings. */
  shared: string;
  /** Records the sweep that is due if gro dies now; with no argument, that none is. */
  setPendingSweep(pending?: { guarded: Guarded; baseline: Baseline }): void;
  remove(): void;
}

const pendingPath = (folder: string) => join(folder, 'pending-sweep.json');

/** Waits for a line from gro. If the pipe closes without one, gro was killed, and its commands are about to be. */
const JANITOR = 'read -r _ || { sleep 0.2; exec "$@"; }';

function removeFolder(folder: string): void {
  try {
    rmSync(folder, { recursive: true, force: true, maxRetries: 2 });
  } catch {
    // A command left a folder that is read-only. That is no reason to fail the session.
  }
}

export function openSessionFolder(env: Env): SessionFolder {
  const folder = realPath(mkdtempSync(join(env.TMPDIR || tmpdir(), 'gro-')));
  const [scratch, shared] = [join(folder, 'tmp'), join(folder, 'shared')];
  for (const path of [scratch, shared]) mkdirSync(path);
  const janitor = spawn('/bin/sh', ['-c', JANITOR, 'sh', process.execPath, programPath('after-gro'), folder], {
    cwd: '/',
    env: { PATH: env.PATH },
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  janitor.on('error', () => {}).unref();
  janitor.stdin.on('error', () => {});
  return {
    rules: [
      { path: folder, access: 'hidden' },
      { path: scratch, access: 'write' },
      { path: shared, access: 'read' },
    ],
    scratch,
    shared,
    setPendingSweep: (pending) =>
      pending
        ? writeFileSync(pendingPath(folder), JSON.stringify(pending))
        : rmSync(pendingPath(folder), { force: true }),
    remove() {
      removeFolder(folder);
      janitor.stdin.end('\n');
    },
  };
}

export function cleanUpAfterKill(folder: string, env: Env): void {
  if (!/[\\/]gro-\w{6}$/.test(folder)) throw new Error(`${folder} is not a session's folder.`);
  const text = readText(pendingPath(folder));
  if (text) {
    const { guarded, baseline } = JSON.parse(text);
    sweep(guarded, baseline, env);
    releaseCommonDir(guarded.project);
  }
  removeFolder(folder);
}
