// Finds the bytes of a SQLite file that belong to no row and are not zero.
//
// `secure_delete` zeroes a deleted row, but not the copies that SQLite left behind when it moved the row between
// pages, nor what a program without that setting deleted. SQLite never reads such bytes.
import { readSync } from 'node:fs';
import { FILE_HEADER_BYTES, localBytes, PAGE_TYPES, pageSizeIn } from '../sqlite-pages';

/** Offsets in the file. The end is not included. */
export type ByteRange = [start: number, end: number];

/** What is needed to tell the kinds of page apart. It holds only while nobody writes. */
export interface FileLayout {
  fd: number;
  pageSize: number;
  /** The part of a page that SQLite uses. */
  usableSize: number;
  pageCount: number;
  hasPointerMaps: boolean;
  /** Each free page, with how many of its first bytes are part of the list of free pages. */
  free: Map<number, number>;
}

/** The page at this offset is never used. Its bytes are locked, and on Windows cannot even be read. */
const LOCK_BYTE = 0x40000000;
/** With more pages, the page number at the start of an overflow page could be taken for a b-tree page's type. */
const MAX_PAGES = 2 ** 25 - 1;
const SCAN_BYTES = 256 * 1024;
const ZEROS = Buffer.alloc(65_536);

export class DamagedPage extends Error {}

function check(isSound: boolean, page: number): void {
  if (!isSound) throw new DamagedPage(`Its page ${page} is damaged. Run \`grov repair\`.`);
}

function readBytes(fd: number, offset: number, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  readSync(fd, bytes, 0, length, offset);
  return bytes;
}

export const readPage = ({ fd, pageSize }: FileLayout, page: number): Buffer =>
  readBytes(fd, (page - 1) * pageSize, pageSize);

export function readLayout(fd: number): FileLayout {
  const header = readBytes(fd, 0, FILE_HEADER_BYTES);
  const pageSize = pageSizeIn(header);
  const usableSize = pageSize - header.readUInt8(20);
  const pageCount = header.readUInt32BE(28);
  if (pageCount > MAX_PAGES) throw new Error('It is too large to be scrubbed.');
  const free = new Map<number, number>();
  const layout = { fd, pageSize, usableSize, pageCount, hasPointerMaps: header.readUInt32BE(52) > 0, free };
  for (let trunk = header.readUInt32BE(32); trunk > 0; ) {
    check(trunk <= pageCount && !free.has(trunk), trunk);
    const bytes = readPage(layout, trunk);
    const listEnd = 8 + 4 * bytes.readUInt32BE(4);
    check(listEnd <= usableSize, trunk);
    free.set(trunk, listEnd);
    for (let at = 8; at < listEnd; at += 4) free.set(bytes.readUInt32BE(at), 0);
    trunk = bytes.readUInt32BE(0);
  }
  check(free.size === header.readUInt32BE(36), 1);
  return layout;
}

const lockPage = ({ pageSize }: FileLayout): number => LOCK_BYTE / pageSize + 1;

function isPointerMap(layout: FileLayout, page: number): boolean {
  if (!layout.hasPointerMaps || page < 2) return false;
  const map = page - ((page - 2) % (Math.floor(layout.usableSize / 5) + 1));
  return page === (map === lockPage(layout) ? map + 1 : map);
}

/** The part of a row's last overflow page that the row does not fill. */
function overflowTail(layout: FileLayout, first: number, bytes: number): ByteRange[] {
  const { fd, pageSize, usableSize, pageCount, free } = layout;
  for (let page = first, left = bytes; ; left -= usableSize - 4) {
    check(page > 1 && page <= pageCount && !free.has(page), page);
    const offset = (page - 1) * pageSize;
    const isLast = left <= usableSize - 4;
    const content = readBytes(fd, offset, isLast ? usableSize : 4);
    const next = content.readUInt32BE(0);
    check(isLast === (next === 0), page);
    if (isLast) return isZero(content, 4 + left, usableSize) ? [] : [[offset + 4 + left, offset + usableSize]];
    page = next;
  }
}

const isZero = (bytes: Buffer, start: number, end: number): boolean =>
  bytes.compare(ZEROS, 0, end - start, start, end) === 0;

/** Faster than `readUInt16BE`, which matters for millions of cells. */
const uint16 = (bytes: Buffer, at: number): number => ((bytes[at] as number) << 8) | (bytes[at + 1] as number);

/** Throws for a page that makes no sense, since its rows may lie anywhere in it. `bytes` is the page. */
export function staleRanges(layout: FileLayout, page: number, bytes: Buffer): ByteRange[] {
  const { pageSize, usableSize } = layout;
  const ranges: ByteRange[] = [];
  const offset = (page - 1) * pageSize;
  function addUnused(start: number, end: number): void {
    if (!isZero(bytes, start, end)) ranges.push([offset + start, offset + end]);
  }

  const listEnd = layout.free.get(page);
  if (listEnd !== undefined) addUnused(listEnd, usableSize);
  const header = page === 1 ? FILE_HEADER_BYTES : 0;
  const type = PAGE_TYPES.get(bytes[header]);
  if (listEnd !== undefined || !type || isPointerMap(layout, page)) return ranges;
  const { isLeaf, hasRowids } = type;

  const pointers = header + (isLeaf ? 8 : 12);
  const pointersEnd = pointers + 2 * uint16(bytes, header + 3);
  const content = uint16(bytes, header + 5) || 65_536;
  check(pointersEnd <= content && content <= usableSize, page);
  // Most pages have only old cell pointers in their gap. Those tell nothing, and leaving them saves most of the writes.
  let gap = pointersEnd;
  while (gap + 2 <= content && uint16(bytes, gap) > 0 && uint16(bytes, gap) < 4096) gap += 2;
  if (!isZero(bytes, gap, content)) addUnused(pointersEnd, content);

  for (let block = uint16(bytes, header + 1), from = content; block > 0; block = uint16(bytes, block)) {
    const end = block + uint16(bytes, block + 2);
    check(from <= block && block + 4 <= end && end <= usableSize, page);
    addUnused(block + 4, end);
    from = end;
  }

  const inPage = ranges.length;
  for (let pointer = pointers; pointer < pointersEnd; pointer += 2) {
    let at = uint16(bytes, pointer);
    check(content <= at && at < usableSize, page);
    for (let index = 0; index < inPage; index++) {
      const [start, end] = ranges[index] as ByteRange;
      check(offset + at < start || end <= offset + at, page);
    }
    if (hasRowids && !isLeaf) continue;
    if (!isLeaf) at += 4;
    // The row's size is a varint, and in a table so is the rowid after it.
    let payload = 0;
    do payload = payload * 128 + ((bytes[at] as number) & 127);
    while ((bytes[at++] as number) > 127);
    const spilled = payload - localBytes(payload, usableSize, hasRowids);
    if (spilled === 0) continue;
    if (hasRowids) for (let length = 1; (bytes[at++] as number) > 127 && length < 9; length++);
    const link = at + payload - spilled;
    check(link + 4 <= usableSize && spilled < layout.pageCount * pageSize, page);
    ranges.push(...overflowTail(layout, bytes.readUInt32BE(link), spilled));
  }
  return ranges;
}

/**
 * Reads the whole file for pages that may have stale bytes. Others may write meanwhile, so it is only a guess. But a
 * page that is clean here cannot get back a row that was deleted before.
 */
export function findSuspectPages(layout: FileLayout): number[] {
  const { fd, pageSize, pageCount } = layout;
  const chunk = Buffer.alloc(SCAN_BYTES);
  const suspects: number[] = [];
  for (let first = 1; first <= pageCount; first += SCAN_BYTES / pageSize) {
    const skipped = first === lockPage(layout) ? pageSize : 0;
    const end = skipped + readSync(fd, chunk, skipped, SCAN_BYTES - skipped, (first - 1) * pageSize + skipped);
    for (let at = skipped; at + pageSize <= end; at += pageSize) {
      const page = first + at / pageSize;
      try {
        if (staleRanges(layout, page, chunk.subarray(at, at + pageSize)).length > 0) suspects.push(page);
      } catch (error) {
        if (!(error instanceof DamagedPage)) throw error;
        suspects.push(page);
      }
    }
  }
  return suspects;
}
