// Records of the export format become memories, each in its own project.
import { isAbsolute } from 'node:path';
import { findCheckout } from '../../base/checkout';
import type { Database } from '../../base/database';
import { errorMessage } from '../../base/errors';
import { withPausesSync } from '../../base/in-steps';
import { asArray, asString, type JsonObject } from '../../base/json';
import { addProject, allProjects, projectById, projectByKey } from '../../base/project';
import { oneLine } from '../../base/text';
import { IMPORT_BATCH } from '../../memory/import/marks';
import { parseMemoryRecord } from '../../memory/import/record';
import type { Memory } from '../../memory/memory';
import { addMemories, memoryById, replaceMemory } from '../../memory/memory-store';
import type { Grove } from '../grove';
import { requirePlace, resolvePlace } from '../places';

interface RecordProject {
  project: string;
  root?: string;
}

/** `project` is an id as exported, the path of a folder, or a name. */
function findRecordProject(grove: Grove, row: JsonObject, cwd: string): RecordProject {
  const { db, env } = grove;
  const given = asString(row.project);
  if (!given) return requirePlace(grove, cwd);
  const checkout = isAbsolute(given) && findCheckout(given, env);
  if (checkout) return resolvePlace(grove, checkout, grove.settings());
  const keys = asArray(row.project_keys).flatMap((key) => asString(key) ?? []);
  // The same folder may hold another repository here, so it counts only for a project with no remote.
  const remotes = keys.filter((key) => key.startsWith('remote:'));
  const known =
    projectById(db, given) ??
    (remotes.length > 0 ? remotes : keys).map((key) => projectByKey(db, key)).find(Boolean) ??
    allProjects(db).find(({ name }) => name === given);
  return {
    project: (known ?? addProject(db, { id: given, name: oneLine(asString(row.project_name) ?? given) }, keys)).id,
  };
}

const SORTED_AT_ONCE = { memories: 5000, characters: 8_000_000 };

function replaceIfNewer(db: Database, memory: Memory): void {
  const stored = memoryById(db, memory.id);
  if (stored && stored.revision < memory.revision) replaceMemory(db, { ...memory, project: stored.project });
}

/** Oldest first, so that a batch changes few pages of the indexes by time. Returns those that were new. */
function saveInOrder(db: Database, memories: readonly Memory[]): Memory[] {
  const sorted = memories
    .map((memory) => ({ memory, time: Date.parse(memory.created_at) }))
    .sort((a, b) => a.time - b.time)
    .map(({ memory }) => memory);
  const added: Memory[] = [];
  for (let batch = sorted.splice(0, IMPORT_BATCH); batch.length > 0; batch = sorted.splice(0, IMPORT_BATCH)) {
    const revised = batch.filter(
      ({ id, revision }) => revision > 1 && (memoryById(db, id)?.revision ?? revision) < revision,
    );
    // One at a time, since taking a memory's old text out of the index is slow.
    withPausesSync(() => {
      const memory = revised.pop();
      if (memory) db.write(() => replaceIfNewer(db, memory));
      return revised.length > 0;
    });
    added.push(...addMemories(db, batch));
  }
  return added;
}

export interface RecordImport {
  /** The project of each memory that was added. */
  added: string[];
  /** Why each record that is not valid was left out. */
  refused: string[];
}

/** A record with no project joins that of `cwd`. `where` names a row in an error. */
export async function importRecords(
  grove: Grove,
  rows: AsyncIterable<{ row: JsonObject; where: string }> | Iterable<{ row: JsonObject; where: string }>,
  cwd: string,
): Promise<RecordImport> {
  const { db } = grove;
  const result: RecordImport = { added: [], refused: [] };
  const projects = new Map<unknown, RecordProject>();
  const waiting = new Map<string, Memory>();
  let characters = 0;
  const now = Date.now();
  const save = () => {
    for (const { project } of saveInOrder(db, [...waiting.values()])) result.added.push(project);
    waiting.clear();
    characters = 0;
  };
  for await (const { row, where } of rows) {
    const target = projects.get(row.project) ?? findRecordProject(grove, row, cwd);
    projects.set(row.project, target);
    try {
      const memory = await parseMemoryRecord(row, target.project, target.root, now);
      if ((waiting.get(memory.id)?.revision ?? 0) < memory.revision) waiting.set(memory.id, memory);
      characters += memory.reasoning_trace.reduce((sum, text) => sum + text.length, memory.goal.length);
    } catch (error) {
      result.refused.push(`${where}: ${errorMessage(error)}`);
    }
    if (waiting.size === SORTED_AT_ONCE.memories || characters > SORTED_AT_ONCE.characters) save();
  }
  save();
  return result;
}
