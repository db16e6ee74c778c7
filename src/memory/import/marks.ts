import type { Database } from '../../base/database';

/** A mark is how far an automatic import has read its source. */
export const readMark = (db: Database, source: string): string | undefined =>
  db.value('SELECT mark FROM import_marks WHERE source = ?', source);

export function saveMark(db: Database, source: string, mark: string): void {
  db.run('INSERT OR REPLACE INTO import_marks VALUES (?, ?)', source, mark);
}

export function deleteMark(db: Database, source: string): void {
  db.run('DELETE FROM import_marks WHERE source = ?', source);
}

/** Imports write this many memories at a time, so that hooks never wait long for the write lock. */
export const IMPORT_BATCH = 100;
