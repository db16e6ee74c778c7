import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { SqliteDialect } from 'kysely';
import type { SqlValue } from '../../base/database';
import { scrubFile } from '../../base/scrub/scrub-file';
import { type Engine, SCRUB_TIMEOUT_MS } from './engine';

export function sqliteEngine(path: string): Engine {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  writeFileSync(path, '', { flag: 'a', mode: 0o600 });
  const connection = new DatabaseSync(path, { timeout: 20_000 });
  // A client drops what the server has acknowledged from its queue, so a commit must survive a power cut.
  connection.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON');
  const prepare = (text: string) => {
    // A deferred transaction fails at its first write, without waiting, if another process (`grov server invite`) has
    // written.
    const asked = text === 'begin' ? 'BEGIN IMMEDIATE' : text;
    // On a full disk SQLite rolls back by itself, and the failure of a second rollback would hide the cause.
    const statement = connection.prepare(text === 'rollback' && !connection.isTransaction ? 'SELECT 1' : asked);
    return {
      reader: true,
      all: (values: readonly unknown[]) => statement.all(...(values as SqlValue[])),
      run: (values: readonly unknown[]) => statement.run(...(values as SqlValue[])),
      iterate: (values: readonly unknown[]) => statement.iterate(...(values as SqlValue[])),
    };
  };
  return {
    name: 'sqlite',
    dialect: new SqliteDialect({ database: { prepare, close: () => connection.close() } }),
    scrub: () => scrubFile(path, SCRUB_TIMEOUT_MS),
  };
}
