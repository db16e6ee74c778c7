// Reads one record of the export format.
import { isAbsolute } from 'node:path';
import * as z from 'zod';
import type { JsonObject } from '../../base/json';
import { relativeTo } from '../../base/paths';
import { oneLine } from '../../base/text';
import { objectSchema, type SourceSchemas } from '../field-schemas';
import { MEMORY_FIELDS, type Memory, newMemory } from '../memory';
import { derivedId } from '../memory-id';
import { redactMemory } from '../redact-memory';

/** Any character but NUL can be part of a file's name. */
const path = z.string().transform((text) => text.toWellFormed().replaceAll('\0', ''));
const name = z.string().transform(oneLine);
const id = z
  .union([z.string(), z.int()])
  .transform(String)
  .pipe(z.string().regex(/^[^\p{C}]{1,200}$/u, 'must be 1 to 200 printable characters'));
const time = z
  .string()
  .transform((text) => text.replace(/^([\d-]{10}) /, '$1T').replace(/(T.*[+-]\d\d)(\d\d)$/, '$1:$2'))
  .pipe(z.union([z.iso.datetime({ offset: true, local: true }), z.iso.date()], 'must be an ISO 8601 time'));
const texts = z.union([z.array(z.string()), z.string().transform((text) => [text])], 'must be a list of strings');

const LENIENT: SourceSchemas = {
  id,
  revision: z.int().min(1),
  text: z.string(),
  texts,
  name,
  branch: name,
  time,
  path,
  paths: texts,
};

const decision = z.union([
  objectSchema(MEMORY_FIELDS.decisions.listOf, LENIENT).extend({ reason: z.string().default('') }),
  z.string().transform((choice) => ({ choice, reason: '' })),
]);

// Only `task` is required. The caller decides the project.
const RECORD = objectSchema(MEMORY_FIELDS, LENIENT)
  .omit({ project: true, task: true })
  .extend({ decisions: z.array(decision) })
  .partial()
  .extend({ task: z.string('must be text') })
  // A commit may have no message. Its record is still worth having if it holds anything else.
  .transform((record) => {
    const { task, goal = '', reasoning_trace = [], files_touched = [] } = record;
    return {
      ...record,
      task: [task, goal, ...reasoning_trace, files_touched.join(', ')].find((text) => text.trim()) ?? '',
    };
  })
  .refine(({ task }) => task, { path: ['task'], error: 'must not be empty' });

/** Throws an error that names the field, for a record that is not valid. Null stands for a missing field. */
export async function parseMemoryRecord(
  row: JsonObject,
  project: string,
  root: string | undefined,
  now: number,
): Promise<Memory> {
  const isMissing = (value: unknown) => value === null || value === undefined;
  const given = Object.values(row).some(isMissing)
    ? Object.fromEntries(Object.entries(row).filter(([, value]) => !isMissing(value)))
    : row;
  const { data: record, error } = RECORD.safeParse(given);
  if (!record) throw new Error(`"${error.issues[0]?.path.join('.')}": ${error.issues[0]?.message}`);
  const id = record.id ?? derivedId(project, JSON.stringify(record));
  const inProject = (file: string) => path.parse((root && isAbsolute(file) && relativeTo(root, file)) || file);
  return newMemory(
    Object.assign(await redactMemory(record), {
      id,
      project,
      kind: record.kind ?? 'turn',
      files_touched: (record.files_touched ?? record.files?.map(({ path }) => path) ?? []).map(inProject),
      created_at: record.created_at ?? new Date(now).toISOString(),
    }),
  );
}
