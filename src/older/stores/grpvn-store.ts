// A chat store that the Go grpvn created, as Grove finds it the first time that it opens the file.
import { chmodSync, existsSync } from 'node:fs';
import type { Database } from '../../base/database';

const SCHEMA_1_COLUMNS = 'id, sender, target, body, chain_root, chain_depth, parent_id, correlation, created_at';

/** Schema 1 has no `seq` column. SQLite cannot add a primary key in place, so the tables are copied. */
function upgradeSchema1(db: Database, schema2: string): void {
  db.exec(`
    CREATE TABLE IF NOT EXISTS marks (agent_name, message_id, marked_at);
    CREATE TABLE old_marks AS SELECT * FROM marks;
    CREATE TABLE old_messages AS SELECT * FROM messages;
    DROP TABLE marks;
    DROP TABLE messages;
    ${schema2}
    INSERT INTO messages (${SCHEMA_1_COLUMNS}) SELECT ${SCHEMA_1_COLUMNS} FROM old_messages ORDER BY id;
    INSERT INTO marks SELECT agent_name, message_id, marked_at FROM old_marks WHERE message_id IN (SELECT id FROM messages);
    DROP TABLE old_marks;
    DROP TABLE old_messages;`);
}

/** Runs inside the store's first migration. `schema2` is the SQL that creates the tables which both programs use. */
export function adoptGrpvnStore(db: Database, schema2: string): void {
  // The Go program leaves SQLite's side files readable by everyone, and they hold direct messages too.
  for (const file of [`${db.path}-wal`, `${db.path}-shm`].filter(existsSync)) chmodSync(file, 0o600);
  const columns = db.all<{ name: string }>(`SELECT name FROM pragma_table_info('messages')`);
  if (columns.length > 0 && !columns.some(({ name }) => name === 'seq')) upgradeSchema1(db, schema2);
}
