// The `tasks` table of the older grov, which kept it in the file that is now Grove's memory store.
import type { Database } from '../../base/database';

export const hasOlderTaskTable = (db: Database): boolean =>
  !!db.get(`SELECT 1 FROM pragma_table_info('tasks') WHERE name = 'original_query'`);

/** Blanks the text of a task. The row stays, since the older grov's other tables refer to it. */
export function eraseOlderTask(db: Database, id: string): void {
  if (!hasOlderTaskTable(db)) return;
  const textColumns = `SELECT name FROM pragma_table_info('tasks')
    WHERE name IN ('original_query', 'goal', 'summary', 'reasoning_trace', 'decisions', 'constraints', 'tags')`;
  const blanks = db.all<{ name: string }>(textColumns).map(({ name }) => `${name} = ''`);
  db.run(`UPDATE tasks SET ${blanks.join(', ')} WHERE id = ?`, id);
}
