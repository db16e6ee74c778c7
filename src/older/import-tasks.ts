// Turns the tasks that the older grov stored into memories.
import { asArray, asString, type JsonObject, tryParse } from '../base/json';
import { readMark, saveMark } from '../memory/import/marks';
import type { Grove } from '../session/grove';
import type { RecordImport } from '../session/import/records';
import { hasOlderTaskTable } from './stores/grov-tasks';

/** The name of the import's mark, and of the project for tasks that name none. */
const SOURCE = 'older grov';

const parseList = (json: unknown) => asArray(tryParse(asString(json) ?? ''));
const toText = (item: unknown) => (typeof item === 'string' ? item : Object.values(item ?? {}).join(': '));

/** Any column may be missing, since the table differs between releases of the older grov. */
const toExportRecord = (task: JsonObject): JsonObject => ({
  id: task.id,
  project: task.project_path || SOURCE,
  task: asString(task.original_query) ?? task.goal,
  goal: task.goal,
  status: task.status === 'abandoned' ? 'partial' : task.status,
  reasoning_trace: [task.summary, ...parseList(task.reasoning_trace)].map(toText).filter(Boolean),
  files_touched: parseList(task.files_touched).map(toText),
  decisions: parseList(task.decisions),
  constraints: parseList(task.constraints).map(toText),
  author: task.user,
  created_at: task.created_at,
});

/** Undefined if the store has no such tasks, or they have been imported before. */
export async function importOlderTasks(grove: Grove): Promise<RecordImport | undefined> {
  const { db } = grove;
  if (readMark(db, SOURCE) || !hasOlderTaskTable(db)) return undefined;
  // Every command passes through here, so the importer is loaded only when there is work for it.
  const { importRecords } = await import('../session/import/records');
  const rows = db
    .all<JsonObject>('SELECT * FROM tasks')
    .map((task) => ({ row: toExportRecord(task), where: `task ${task.id}` }));
  const result = await importRecords(grove, rows, '');
  saveMark(db, SOURCE, 'imported');
  return result;
}
