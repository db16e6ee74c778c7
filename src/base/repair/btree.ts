// Reads the rows of SQLite's b-trees, and goes on past each page or row that is damaged.
import type { SqlValue } from '../database';
import { FILE_HEADER_BYTES, localBytes, PAGE_TYPES } from '../sqlite-pages';
import { freePages, type Pages } from './pages';

/** `rowid` is missing in an index, and in a table WITHOUT ROWID. */
export interface Entry {
  rowid?: bigint;
  values: SqlValue[];
}

interface TreePage {
  bytes: Buffer;
  hasRowids: boolean;
  /** Empty for a leaf. */
  children: number[];
  /** Where each entry starts. */
  cells: number[];
}

/** Undefined for a page that is no part of a tree. */
function readTreePage(pages: Pages, number: number): TreePage | undefined {
  const bytes = pages.read(number);
  const start = number === 1 ? FILE_HEADER_BYTES : 0;
  const type = bytes && PAGE_TYPES.get(bytes.readUInt8(start));
  if (!bytes || !type) return undefined;
  const { hasRowids, isLeaf } = type;
  const pointers = start + (isLeaf ? 8 : 12);
  const length = bytes.readUInt16BE(start + 3);
  // Each cell takes four bytes at least, and two for its pointer.
  if (pointers + 6 * length > bytes.length) return undefined;
  const cells = Array.from({ length }, (_, index) => bytes.readUInt16BE(pointers + 2 * index));
  if (isLeaf) return { bytes, hasRowids, children: [], cells };
  const children = [...cells, start + 8].map((at) => (at > 0 && at + 4 <= bytes.length ? bytes.readUInt32BE(at) : 0));
  return { bytes, hasRowids, children, cells: hasRowids ? [] : cells.map((at) => at + 4) };
}

/** Reads on from `at`. Throws at the end of the bytes. */
function varintReader(bytes: Buffer, at: number) {
  const reader = {
    at,
    next(): bigint {
      let value = 0n;
      for (let count = 1; count < 9; count++) {
        const byte = bytes.readUInt8(reader.at++);
        value = (value << 7n) | BigInt(byte & 127);
        if (byte < 128) return value;
      }
      return BigInt.asIntN(64, (value << 8n) | BigInt(bytes.readUInt8(reader.at++)));
    },
  };
  return reader;
}

const NUMBER_BYTES = [0, 1, 2, 3, 4, 6, 8, 8, 0, 0];

function decodeValue(type: number, bytes: Buffer): SqlValue {
  if (type >= 12) return type % 2 ? bytes.toString() : bytes;
  if (type === 0) return null;
  if (type === 7) return bytes.readDoubleBE();
  if (type >= 8) return BigInt(type - 8);
  return type === 6 ? bytes.readBigInt64BE() : BigInt(bytes.readIntBE(0, bytes.length));
}

/** Undefined unless the sizes in its header add up. */
function decodeRecord(record: Buffer): SqlValue[] | undefined {
  const header = varintReader(record, 0);
  const headerBytes = Number(header.next());
  const values: SqlValue[] = [];
  let at = headerBytes;
  while (header.at < headerBytes && at <= record.length) {
    const type = Number(header.next());
    const length = type >= 12 ? Math.floor((type - 12) / 2) : (NUMBER_BYTES[type] ?? Number.NaN);
    values.push(decodeValue(type, record.subarray(at, at + length)));
    at += length;
  }
  return at === record.length && values.length > 0 ? values : undefined;
}

function readEntry(pages: Pages, page: TreePage, cell: number): Entry | undefined {
  try {
    const reader = varintReader(page.bytes, cell);
    const total = Number(reader.next());
    const rowid = page.hasRowids ? reader.next() : undefined;
    if (cell < 8 || total > pages.count * pages.size) return undefined;
    const end = reader.at + localBytes(total, pages.size, page.hasRowids);
    if (end > page.bytes.length) return undefined;
    const parts = [page.bytes.subarray(reader.at, end)];
    let left = total - (end - reader.at);
    let next = left > 0 ? page.bytes.readUInt32BE(end) : 0;
    for (; left > 0; left -= pages.size - 4) {
      const overflow = pages.read(next);
      if (!overflow) return undefined;
      parts.push(overflow.subarray(4, 4 + left));
      next = overflow.readUInt32BE(0);
    }
    const values = next === 0 ? decodeRecord(Buffer.concat(parts)) : undefined;
    return values && { rowid, values };
  } catch (error) {
    // A damaged size or pointer leads past the end of the bytes.
    if (error instanceof RangeError) return undefined;
    throw error;
  }
}

/** The pages under `root`, with undefined for each that is unreadable. `hasRowids` says what kind of tree is expected. */
function* treePages(pages: Pages, root: number, hasRowids: boolean): Generator<[number, TreePage | undefined]> {
  const seen = new Set<number>();
  const waiting = [root];
  for (let number = waiting.pop(); number !== undefined; number = waiting.pop()) {
    const page = seen.has(number) ? undefined : readTreePage(pages, number);
    seen.add(number);
    if (page?.hasRowids === hasRowids) waiting.push(...page.children.toReversed());
    yield [number, page?.hasRowids === hasRowids ? page : undefined];
  }
}

export interface Tree {
  root: number;
  hasRowids: boolean;
}

/** Undefined stands for an entry, or a page of them, that cannot be read. */
export function* treeEntries(pages: Pages, { root, hasRowids }: Tree): Generator<Entry | undefined> {
  for (const [, page] of treePages(pages, root, hasRowids)) {
    if (page) for (const cell of page.cells) yield readEntry(pages, page, cell);
    else yield undefined;
  }
}

/** Which of the trees have an unreadable page, and the parts that such pages have cut off from them. */
export function surveyTrees<Known extends Tree>(pages: Pages, trees: readonly Known[]) {
  const accounted = freePages(pages);
  const broken = new Set<Known>();
  for (const tree of trees) {
    for (const [number, page] of treePages(pages, tree.root, tree.hasRowids)) {
      if (page) accounted.add(number);
      else broken.add(tree);
    }
  }
  const loose: Tree[] = [];
  const children = new Set<number>();
  for (let root = 2; broken.size > 0 && root <= pages.count; root++) {
    const page = accounted.has(root) ? undefined : readTreePage(pages, root);
    if (page) loose.push({ root, hasRowids: page.hasRowids });
    for (const child of page?.children ?? []) children.add(child);
  }
  return { broken, cutOff: loose.filter(({ root }) => !children.has(root)) };
}
