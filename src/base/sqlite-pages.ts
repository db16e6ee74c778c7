// What both the repair and the scrub must know of SQLite's pages. See https://sqlite.org/fileformat2.html.

/** The first page starts with the file's header, and its b-tree page follows. */
export const FILE_HEADER_BYTES = 100;

/** The kinds of b-tree page, by their first byte. An index has no rowids, nor has a table WITHOUT ROWID. */
export const PAGE_TYPES: ReadonlyMap<number | undefined, { hasRowids: boolean; isLeaf: boolean }> = new Map([
  [2, { hasRowids: false, isLeaf: false }],
  [5, { hasRowids: true, isLeaf: false }],
  [10, { hasRowids: false, isLeaf: true }],
  [13, { hasRowids: true, isLeaf: true }],
]);

export const pageSizeIn = (header: Buffer): number =>
  header.readUInt16BE(16) === 1 ? 65_536 : header.readUInt16BE(16);

/** How much of a record is on its b-tree's page. The rest is in a chain of overflow pages. */
export function localBytes(total: number, usableSize: number, hasRowids: boolean): number {
  const most = hasRowids ? usableSize - 35 : Math.floor(((usableSize - 12) * 64) / 255) - 23;
  if (total <= most) return total;
  const least = Math.floor(((usableSize - 12) * 32) / 255) - 23;
  const fitted = least + ((total - least) % (usableSize - 4));
  return fitted <= most ? fitted : least;
}
