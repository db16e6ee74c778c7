// Reads the start or the end of a transcript, since a hook has no time to read all of it.
import { closeSync, openSync, readSync, statSync } from 'node:fs';
import { isObject, type JsonObject, tryParse } from '../../base/json';

const HEAD_BYTES = 4096;
const TAIL_BYTES = 512 * 1024;

/** Opening anything but a regular file might never return. */
function readEnd(path: string | undefined, end: 'head' | 'tail', maxBytes: number): string {
  const stats = path ? statSync(path, { throwIfNoEntry: false }) : undefined;
  if (!path || !stats?.isFile()) return '';
  const descriptor = openSync(path, 'r');
  const bytes = Buffer.allocUnsafe(Math.min(stats.size, maxBytes));
  try {
    const position = end === 'head' ? 0 : stats.size - bytes.length;
    return bytes.toString('utf8', 0, readSync(descriptor, bytes, { position }));
  } finally {
    closeSync(descriptor);
  }
}

export const readTranscriptHead = (path: string | undefined): string => readEnd(path, 'head', HEAD_BYTES);

/** The rows at the end of a transcript in JSON Lines, without any that are cut or half written. */
export const lastRows = (path: string | undefined): JsonObject[] =>
  readEnd(path, 'tail', TAIL_BYTES).split('\n').map(tryParse).filter(isObject);
