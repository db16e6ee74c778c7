// The one declaration of a memory's shape. The type below, the import's validation (import/record.ts) and the team
// protocol (sync/protocol.ts) all derive from it. It is plain data, not a zod schema, because hooks load this file and
// the library's users get its types without zod.
import type { Fields, Shape } from './fields';

const FILE_USE_FIELDS = {
  path: { type: 'path' },
  action: { oneOf: ['changed', 'deleted', 'read'] },
  lines: { type: 'lineRanges' },
} as const satisfies Fields;

const DECISION_FIELDS = {
  choice: { type: 'text' },
  reason: { type: 'text' },
  /** The alternatives that were turned down. */
  rejected: { type: 'texts', optional: true },
} as const satisfies Fields;

const FAILED_COMMAND_FIELDS = {
  failed: { type: 'text' },
  error: { type: 'text' },
  worked: { type: 'text', optional: true },
} as const satisfies Fields;

/**
 * The names are those of the export format. A new field must be optional, since stored memories lack it. Do not reorder
 * these: an imported record that has no id gets one from a hash of its fields, in this order.
 */
export const MEMORY_FIELDS = {
  id: { type: 'id', shared: true },
  project: { type: 'id' },
  revision: { type: 'revision', shared: true },
  /** A private memory is never shared. */
  visibility: { oneOf: ['project', 'private'] },
  /** Captured from a session, written on purpose, or learned from git. */
  kind: { oneOf: ['turn', 'note', 'commit'], shared: true },
  /** The request in one line. */
  task: { type: 'text', shared: true },
  /** The whole request, with what follow-ups added; or a model's summary of it, and then `request` has the whole. */
  goal: { type: 'text' },
  request: { type: 'text', optional: true },
  status: { oneOf: ['complete', 'partial', 'question'], shared: true },
  reasoning_trace: { type: 'texts', shared: true },
  decisions: { listOf: DECISION_FIELDS, shared: true },
  constraints: { type: 'texts', shared: true },
  dead_ends: { type: 'texts', optional: true, shared: true },
  /** What someone might search for it by. */
  keywords: { type: 'texts', optional: true, shared: true },
  commands: { listOf: FAILED_COMMAND_FIELDS, shared: true },
  files_touched: { type: 'paths' },
  files: { listOf: FILE_USE_FIELDS, shared: true },
  pins: { type: 'pins', shared: true },
  author: { type: 'name' },
  host: { type: 'name', shared: true },
  session: { type: 'name', optional: true },
  branch: { type: 'branch', shared: true },
  commit: { type: 'name', optional: true },
  created_at: { type: 'time', shared: true },
  /** When the last turn in it began, or when it was corrected. */
  updated_at: { type: 'time', shared: true },
  /** The model that rewrote it. */
  written_by: { type: 'name', optional: true },
  /** That model found nothing worth keeping, so it is never offered unasked. */
  trivial: { type: 'flag', optional: true, shared: true },
  corrected_by: { type: 'name', optional: true },
  superseded_by: { type: 'id', optional: true },
  /** The id of the task, if that was asked in another project. Its memories in each project have the same text. */
  part_of: { type: 'id', optional: true },
  /** The keys of other projects that its text may tell of. It goes only to a team that all of them are shared with. */
  other_projects: { type: 'texts', optional: true },
} as const satisfies Fields;

/** What one task taught. */
export interface Memory extends Shape<typeof MEMORY_FIELDS> {}

export interface FileUse extends Shape<typeof FILE_USE_FIELDS> {}
export interface Decision extends Shape<typeof DECISION_FIELDS> {}
export interface FailedCommand extends Shape<typeof FAILED_COMMAND_FIELDS> {}

type Essentials = Pick<Memory, 'id' | 'project' | 'kind' | 'task' | 'created_at'>;

export function newMemory({ id, project, kind, task, ...fields }: Essentials & Partial<Memory>): Memory {
  return {
    id,
    project,
    revision: 1,
    visibility: 'project',
    kind,
    task,
    goal: task,
    status: 'complete',
    reasoning_trace: [],
    decisions: [],
    constraints: [],
    commands: [],
    files_touched: fields.files?.map(({ path }) => path) ?? [],
    files: [],
    pins: [],
    author: '',
    host: '',
    branch: null,
    updated_at: fields.created_at,
    ...fields,
  };
}

/** A generated id is shortened to its first ten characters. One that came with an imported record is shown whole. */
export const shortId = (id: string): string => (/^[\da-f]{32}$/.test(id) ? id.slice(0, 10) : id);

/** The files that a memory is about, without those that its agent merely looked through. */
export function subjectFiles({ files, files_touched, pins }: Memory): string[] {
  if (files.length === 0) return files_touched;
  const changed = files.filter(({ action }) => action !== 'read');
  return (changed.length > 0 ? changed : pins.length > 0 ? pins : files.slice(0, 8)).map(({ path }) => path);
}
