// Reads and replaces a file that belongs to a host, which may be writing it too.
import { isUtf8 } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import {
  accessSync,
  chmodSync,
  chownSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, resolve } from 'node:path';
import { errorCode } from '../../base/errors';
import { realPath } from '../../base/files';

/** Claude Code keeps histories in its config, which can run to megabytes. */
const MAX_BYTES = 32 * 1024 * 1024;

/** The text with its byte-order mark. Bytes that are not UTF-8 are an error, since they could not be written back. */
export function readConfig(path: string): string | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (!stats.isFile()) throw new Error('it is not a regular file');
  if (stats.size > MAX_BYTES) throw new Error('it is over 32 MB');
  const bytes = readFileSync(path);
  if (!isUtf8(bytes)) throw new Error('it is not saved as UTF-8');
  return bytes.toString();
}

/** Follows links, also to a file that does not exist yet. */
function resolveLinks(path: string): string {
  const real = realPath(path);
  const dangles = lstatSync(real, { throwIfNoEntry: false })?.isSymbolicLink();
  return dangles ? resolveLinks(resolve(dirname(real), readlinkSync(real))) : real;
}

/** Replacing by rename would succeed on a read-only file, so the mode is checked first. */
export function assertWritable(path: string): void {
  if (!existsSync(path)) return;
  if (!(statSync(path).mode & 0o200)) throw new Error('it is read-only');
  accessSync(path, constants.W_OK);
}

function moveIntoPlace(tempFile: string, target: string): void {
  try {
    renameSync(tempFile, target);
  } catch (error) {
    // A file that is mounted by itself, as containers often have `.claude.json`, can only be written in place.
    if (errorCode(error) !== 'EBUSY') throw error;
    writeFileSync(target, readFileSync(tempFile), { flush: true });
  }
}

/** Atomic. Undefined stands for no file. Returns false, and changes nothing, if the file no longer holds `before`. */
export function replaceConfig(path: string, before: string | undefined, after: string | undefined): boolean {
  const target = resolveLinks(path);
  const tempFile = `${target}.${randomUUID()}.tmp`;
  try {
    if (after !== undefined) {
      mkdirSync(dirname(target), { recursive: true, mode: 0o700 });
      writeFileSync(tempFile, after, { mode: 0o600, flush: true });
      const old = statSync(target, { throwIfNoEntry: false });
      if (old) chmodSync(tempFile, old.mode);
      if (old && process.getuid?.() === 0) chownSync(tempFile, old.uid, old.gid);
    }
    if (readConfig(target) !== before) return false;
    if (after === undefined) rmSync(target, { force: true });
    else moveIntoPlace(tempFile, target);
    return true;
  } finally {
    rmSync(tempFile, { force: true });
  }
}
