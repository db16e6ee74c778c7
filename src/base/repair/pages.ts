// The pages of an SQLite file, read without SQLite, which stops at the first fault and cannot open a file that has lost
// its header.
import { fstatSync, readSync } from 'node:fs';
import { FILE_HEADER_BYTES, pageSizeIn } from '../sqlite-pages';

/** Open file descriptors. */
export interface StoreFiles {
  main: number;
  wal?: number;
}

export interface Pages {
  size: number;
  count: number;
  /** Undefined for a page that is not in the file, or that the disk cannot read. */
  read(number: number): Buffer | undefined;
  /** Undefined if the header is damaged. */
  header?: { userVersion: number; firstFreePage: number };
}

const MAGIC = 'SQLite format 3\0';
const DEFAULT_PAGE_BYTES = 4096;
const WAL_MAGIC = 0x377f0682;
const WAL_HEADER_BYTES = 32;
const FRAME_HEADER_BYTES = 24;

function readAt(fd: number, position: number, length: number): Buffer | undefined {
  const bytes = Buffer.alloc(length);
  try {
    return readSync(fd, bytes, 0, length, position) > 0 ? bytes : undefined;
  } catch {
    return undefined;
  }
}

/** Where the write-ahead log has the latest committed copy of each page. */
function readWal(fd: number) {
  const header = readAt(fd, 0, WAL_HEADER_BYTES);
  if (!header || header.readUInt32BE(0) >>> 1 !== WAL_MAGIC >>> 1) return undefined;
  const size = header.readUInt32BE(8);
  const word = header.readUInt32BE(0) & 1 ? 'readUInt32BE' : 'readUInt32LE';
  let [a, b] = [0, 0];
  const addToChecksum = (bytes: Buffer) => {
    for (let at = 0; at < bytes.length; at += 8) {
      a = (a + bytes[word](at) + b) >>> 0;
      b = (b + bytes[word](at + 4) + a) >>> 0;
    }
  };
  const isChecksumAt = (bytes: Buffer, at: number) => bytes.readUInt32BE(at) === a && bytes.readUInt32BE(at + 4) === b;
  addToChecksum(header.subarray(0, 24));
  if (!isChecksumAt(header, 24)) return undefined;

  const positions = new Map<number, number>();
  const uncommitted: [number, number][] = [];
  let count = 0;
  for (let at = WAL_HEADER_BYTES; ; at += FRAME_HEADER_BYTES + size) {
    const frame = readAt(fd, at, FRAME_HEADER_BYTES + size);
    if (!frame?.subarray(8, 16).equals(header.subarray(16, 24))) break;
    addToChecksum(frame.subarray(0, 8));
    addToChecksum(frame.subarray(FRAME_HEADER_BYTES));
    if (!isChecksumAt(frame, 16)) break;
    uncommitted.push([frame.readUInt32BE(0), at + FRAME_HEADER_BYTES]);
    if (frame.readUInt32BE(4) === 0) continue;
    count = frame.readUInt32BE(4);
    for (const [number, position] of uncommitted.splice(0)) positions.set(number, position);
  }
  return { fd, size, count, positions };
}

/** Undefined unless these bytes are a sound header. */
function statedPageSize(first: Buffer | undefined): number | undefined {
  if (first?.toString('latin1', 0, MAGIC.length) !== MAGIC) return undefined;
  const size = pageSizeIn(first);
  return size >= 512 && Number.isInteger(Math.log2(size)) && first.toString('latin1', 20, 24) === '\0@  '
    ? size
    : undefined;
}

export function openPages(files: StoreFiles): Pages {
  const wal = files.wal === undefined ? undefined : readWal(files.wal);
  const size = wal?.size ?? statedPageSize(readAt(files.main, 0, FILE_HEADER_BYTES)) ?? DEFAULT_PAGE_BYTES;
  const count = wal?.count || Math.ceil(fstatSync(files.main).size / size);
  function read(number: number): Buffer | undefined {
    if (number < 1 || number > count) return undefined;
    const position = wal?.positions.get(number);
    return wal && position ? readAt(wal.fd, position, size) : readAt(files.main, (number - 1) * size, size);
  }
  const first = read(1);
  const header =
    first && statedPageSize(first)
      ? { userVersion: first.readInt32BE(60), firstFreePage: first.readUInt32BE(32) }
      : undefined;
  return { size, count, read, header };
}

/** These may still hold rows that were deleted. */
export function freePages(pages: Pages): Set<number> {
  const free = new Set<number>();
  for (let trunk = pages.header?.firstFreePage ?? 0; !free.has(trunk); ) {
    const page = pages.read(trunk);
    const leaves = page?.readUInt32BE(4) ?? 0;
    if (!page || 8 + 4 * leaves > page.length) break;
    free.add(trunk);
    for (let at = 0; at < leaves; at++) free.add(page.readUInt32BE(8 + 4 * at));
    trunk = page.readUInt32BE(0);
  }
  return free;
}
