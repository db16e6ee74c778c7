import { isUtf8 } from 'node:buffer';
import { readFileSync, statSync } from 'node:fs';

const MAX_BYTES = 1024 * 1024;

/**
 * Reads a user's file of instructions or settings, with line endings changed to LF. Undefined if there is no such file.
 */
export function readSavedText(path: string): string | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (stats.isDirectory()) throw new Error(`${path} is a folder, not a file.`);
  if (stats.size > MAX_BYTES) throw new Error(`${path} is larger than 1 MB. Shorten it.`);
  const bytes = readFileSync(path);
  if (!isUtf8(bytes) || bytes.includes(0)) throw new Error(`${path} is not UTF-8 text. Save it as UTF-8.`);
  return new TextDecoder().decode(bytes).replace(/\r\n?/g, '\n').trimEnd();
}
