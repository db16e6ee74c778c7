// Entries of a team's log become memories, in a member's store and in a server node's replica alike.
import type { Database } from '../base/database';
import { type Memory, newMemory } from '../memory/memory';
import { addMemories, memoryById, replaceMemory } from '../memory/memory-store';
import type { EntryOf } from './protocol';

export interface IncomingMemory {
  entry: EntryOf<'memory'>;
  /** The project's id in this store. */
  project: string;
}

function toMemory({ entry: { record, author, corrected_by }, project }: IncomingMemory): Memory {
  const { corrected, supersedes, ...fields } = record;
  const goal = (record.kind === 'note' && record.reasoning_trace[0]) || record.task;
  return newMemory({ ...fields, project, goal, author, corrected_by });
}

/**
 * Saves the stored text as the revision before a correction. The server assigns a correction's number, and this machine
 * may have local revisions at or above it that the team never accepted; those are dropped.
 */
function saveEarlierRevision(db: Database, stored: Memory, correction: number): void {
  db.run('DELETE FROM memory_revisions WHERE id = ? AND revision >= ?', stored.id, correction);
  if (stored.revision >= correction && stored.corrected_by !== undefined) return;
  const revision = Math.min(stored.revision, correction - 1);
  const record = JSON.stringify({ ...stored, revision });
  db.run('INSERT OR IGNORE INTO memory_revisions VALUES (?, ?, ?)', stored.id, revision, record);
}

/** Returns true if the revision changed. */
function revise(db: Database, stored: Memory, memory: Memory): boolean {
  const isCorrection = memory.corrected_by !== undefined;
  // Do not replace a local memory with its own shared copy, which lacks the prompt and other fields.
  if (!isCorrection && (stored.revision >= memory.revision || stored.corrected_by !== undefined)) return false;
  if (isCorrection) saveEarlierRevision(db, stored, memory.revision);
  const { project, session, author, superseded_by, task, goal, request } = stored;
  const asked = session && stored.kind === 'turn' && { task, goal, request };
  replaceMemory(db, { ...memory, ...asked, project, session, author, superseded_by });
  return stored.revision !== memory.revision;
}

/** `arrivals` must be in the order of the log. Idempotent. Returns how many memories were new or changed. */
export function storeMemories(db: Database, arrivals: readonly IncomingMemory[]): number {
  const memories = arrivals.map(toMemory);
  return db.write(() => {
    const changed = new Set(addMemories(db, memories));
    for (const memory of memories) {
      const stored = !changed.has(memory) && memoryById(db, memory.id);
      if (stored && revise(db, stored, memory)) changed.add(memory);
    }
    for (const { entry, project } of arrivals) {
      const sql = `UPDATE memories SET superseded_by = ?1 WHERE id = ?2 AND id != ?1 AND superseded_by IS NULL
        AND project = ?3 AND record ->> 'author' = ?4 AND EXISTS (SELECT 1 FROM memories WHERE id = ?1)`;
      for (const earlier of entry.record.supersedes) db.run(sql, entry.record.id, earlier, project, entry.author);
    }
    return changed.size;
  });
}
