// Damages SQLite files as disks and other programs do, and reads what they hold.
import { closeSync, openSync, writeSync } from 'node:fs';
import { DatabaseSync } from '@photostructure/sqlite';

export const PAGE_BYTES = 4096;

/** Closing it moves the write-ahead log into the file, unless another process has the store open. */
export function rowsOf(path, sql, ...values) {
  const db = new DatabaseSync(path, { timeout: 10_000 });
  try {
    db.exec('PRAGMA wal_checkpoint(TRUNCATE)');
    return db.prepare(sql).all(...values);
  } finally {
    db.close();
  }
}

/** The pages of a table or an index, as `{ pageno, pagetype, ncell }`. */
export const pagesOf = (path, name) => rowsOf(path, 'SELECT * FROM dbstat WHERE name = ?', name);

export function overwrite(path, position, bytes) {
  const fd = openSync(path, 'r+');
  writeSync(fd, bytes, 0, bytes.length, position);
  closeSync(fd);
}

export const zeroPage = (path, page) => overwrite(path, (page - 1) * PAGE_BYTES, Buffer.alloc(PAGE_BYTES));
