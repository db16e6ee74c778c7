import { createReadStream } from 'node:fs';
import { asString, isObject, type JsonObject, tryParse } from '../../base/json';
import { readLines } from '../../base/lines';
import type { TranscriptCursor } from '../../memory/capture/capture-turn';

export interface TranscriptRow {
  row: JsonObject;
  /** Counted from where the reading began. */
  line: number;
}

/**
 * The objects of a JSON Lines file, from the cursor on. A last line that is still being written is counted as torn,
 * and the cursor stays before it.
 */
export async function* readRows(path: string, cursor: TranscriptCursor): AsyncGenerator<TranscriptRow> {
  const start = cursor.offset;
  const decoder = new TextDecoder();
  let line = 0;
  // Codex compresses a session that has been idle for a week, and unpacks it before it goes on.
  const unpack = path.endsWith('.zst') && (await import('./decompress')).decompress;
  const file = createReadStream(path, { start, highWaterMark: 256 * 1024 });
  for await (const lines of readLines(unpack ? unpack(file) : file)) {
    for (const { bytes, end, whole } of lines) {
      line++;
      const text = bytes && decoder.decode(bytes);
      const row = text && tryParse(text);
      if (row === undefined && !/^\s*($|#|\/\/)/.test(text ?? '?')) {
        cursor.torn++;
        cursor.firstTorn ??= line;
      }
      if (whole || isObject(row)) cursor.offset = start + end;
      if (isObject(row)) yield { row, line };
    }
  }
}

/** When a row was written. A timestamp that is missing or has no four-digit year gives `otherwise`. */
export function rowTime({ timestamp }: JsonObject, otherwise = Date.now()): number {
  return Date.parse(/^\d{4}-.*/.exec(asString(timestamp) ?? '')?.[0] ?? '') || otherwise;
}
