// Writes into the file itself. Renaming a new file over it would lose its hard links, owner, access lists and extended
// attributes.
import {
  closeSync,
  constants,
  fchmodSync,
  fstatSync,
  fsyncSync,
  ftruncateSync,
  mkdirSync,
  openSync,
  rmSync,
  writeSync,
} from 'node:fs';
import { dirname } from 'node:path';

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

/** `before` is what the file holds, or undefined if there is none. If writing fails, that is put back. */
export function saveFile(real: string, before: Buffer | undefined, after: Buffer): void {
  mkdirSync(dirname(real), { recursive: true });
  const file = openSync(real, before ? constants.O_WRONLY | constants.O_NOFOLLOW : 'wx');
  try {
    const { mode } = fstatSync(file);
    overwrite(file, before ?? Buffer.alloc(0), after);
    // Writing clears the set-user-id and set-group-id bits.
    if (fstatSync(file).mode !== mode) fchmodSync(file, mode);
  } catch (error) {
    if (!before) rmSync(real, { force: true });
    throw error;
  } finally {
    closeSync(file);
  }
}
