// Derives a project's search index, and the text to embed, from its memories.
import type { Database } from '../base/database';
import { rebuildCollection } from '../search/rebuild';
import { IMPORT_BATCH } from './import/marks';
import { documentsAfter, memoryByKey, searchDocument } from './memory-store';

/** Returns how many memories the project has. */
export function reindexMemories(db: Database, project: string, progress?: (done: number) => void): Promise<number> {
  return rebuildCollection(db, project, (key) => documentsAfter(db, project, key, IMPORT_BATCH), { progress });
}

export function textToEmbed(db: Database, key: number): string | undefined {
  const memory = memoryByKey(db, key);
  const document = memory && searchDocument(key, memory);
  return document && [document.title, document.files.slice(0, 10).join(' '), document.body].join('\n');
}
