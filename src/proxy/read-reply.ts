import type { IncomingHttpHeaders } from 'node:http';
import { brotliDecompressSync, constants, unzipSync } from 'node:zlib';
import { createParser } from 'eventsource-parser';
import { Decompress } from 'fzstd';
import { isObject, tryParse } from '../base/json';
import type { WireFormat, WireReply } from './formats/format';
import { MAX_BODY_BYTES } from './relay';

const maxOutputLength = MAX_BODY_BYTES;

// The flush modes let a stream that was cut short give what it holds.
const unzip = (bytes: Buffer) => unzipSync(bytes, { maxOutputLength, finishFlush: constants.Z_SYNC_FLUSH });

function unzstd(bytes: Buffer): Buffer {
  const pieces: Uint8Array[] = [];
  let size = 0;
  new Decompress((piece) => {
    size += piece.length;
    if (size > maxOutputLength) throw new RangeError('a reply is too large to be metered');
    pieces.push(piece);
  }).push(bytes);
  return Buffer.concat(pieces);
}

const DECODERS = new Map<string | undefined, (bytes: Buffer) => Uint8Array>([
  ['gzip', unzip],
  ['deflate', unzip],
  ['br', (bytes) => brotliDecompressSync(bytes, { maxOutputLength, finishFlush: constants.BROTLI_OPERATION_FLUSH })],
  ['zstd', unzstd],
]);

/** Reads a copy of the bytes that the client got. */
export function readReply(format: WireFormat, headers: IncomingHttpHeaders, bytes: Buffer): WireReply {
  const text = new TextDecoder().decode(DECODERS.get(headers['content-encoding']?.toLowerCase())?.(bytes) ?? bytes);
  const events: unknown[] = [];
  if (headers['content-type']?.includes('json')) events.push(tryParse(text));
  else createParser({ onEvent: ({ data }) => events.push(tryParse(data)) }).feed(text);
  return format.readReply(events.filter(isObject));
}
