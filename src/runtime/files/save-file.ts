// Replaces a file in one step, by renaming a changed copy over it, so that a kill leaves the old text or the new. Where
// the copy would lose something, such as a hard link or the owner, it writes into the file itself.
import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import {
  closeSync,
  constants,
  fchmodSync,
  fstatSync,
  fsyncSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  renameSync,
  rmSync,
  statSync,
  writeSync,
} from 'node:fs';
import { dirname, join } from 'node:path';

function writeRange(file: number, bytes: Buffer, from: number, to: number): void {
  for (let at = from; at < to; ) at += writeSync(file, bytes, at, to - at, at);
}

function overwrite(file: number, before: Buffer, after: Buffer): void {
  const shared = Math.min(before.length, after.length);
  try {
    // Growing the file first meets a full disk before any of the old content is touched.
    writeRange(file, after, shared, after.length);
    writeRange(file, after, 0, shared);
    ftruncateSync(file, after.length);
    fsyncSync(file);
  } catch (error) {
    ftruncateSync(file, before.length);
    writeRange(file, before, 0, before.length);
    throw error;
  }
}

function overwriteKeepingMode(file: number, before: Buffer, after: Buffer): void {
  const { mode } = fstatSync(file);
  overwrite(file, before, after);
  // Writing clears the set-user-id and set-group-id bits.
  if (fstatSync(file).mode !== mode) fchmodSync(file, mode);
}

/** False, with nothing changed, if no faithful copy can take the file's place. */
function replaceWithCopy(real: string, before: Buffer, after: Buffer): boolean {
  const { nlink, uid, gid, mode } = statSync(real);
  if (nlink > 1) return false;
  const draft = join(dirname(real), `.gro-${randomUUID()}`);
  let file: number | undefined;
  try {
    file = openSync(draft, 'wx', 0o600);
    // Node cannot copy access lists or extended attributes. The descriptor keeps a command from redirecting the copy.
    const { status } = spawnSync('/bin/cp', ['-a', real, '/dev/fd/3'], { stdio: ['ignore', 'ignore', 'ignore', file] });
    const copy = fstatSync(file);
    if (status !== 0 || copy.uid !== uid || copy.gid !== gid || copy.mode !== mode) return false;
    overwriteKeepingMode(file, before, after);
    renameSync(draft, real);
    return true;
  } catch {
    // The folder is read-only, the disk has no room for two, or the file is a mount point.
    return false;
  } finally {
    if (file !== undefined) {
      closeSync(file);
      rmSync(draft, { force: true });
    }
  }
}

/** `before` is what the file holds, or undefined if there is none. If writing fails, that is put back. */
export function saveFile(real: string, before: Buffer | undefined, after: Buffer): void {
  if (before && replaceWithCopy(real, before, after)) return;
  mkdirSync(dirname(real), { recursive: true });
  const file = openSync(real, before ? constants.O_WRONLY | constants.O_NOFOLLOW : 'wx');
  try {
    overwriteKeepingMode(file, before ?? Buffer.alloc(0), after);
  } catch (error) {
    if (!before) rmSync(real, { force: true });
    throw error;
  } finally {
    closeSync(file);
  }
}
