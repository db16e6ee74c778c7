// Keeping memories and sessions on this machine.
import type { Database } from '../base/database';
import { type Memory, shortId } from '../memory/memory';
import { memoriesBySession, otherParts } from '../memory/memory-store';
import type { Note } from '../memory/remember';
import { listTeamCopies, queueMemory } from './links';
import { MAKE_SESSION_PRIVATE } from './schema';

/** Returns whether a team may have had it. */
function markPrivate(db: Database, { id }: Memory): boolean {
  const copies = listTeamCopies(db, id);
  if (copies.some(({ mine }) => !mine))
    throw new Error(`${shortId(id)} is a teammate's. \`grov forget\` removes it from this machine.`);
  // Its text is the same, so it keeps its place in the index. That is far quicker than replacing it.
  db.run(`UPDATE memories SET record = json_set(record, '$.visibility', 'private') WHERE id = ?`, id);
  for (const { team } of copies) queueMemory(db, team, id);
  return copies.length > 0;
}

/** Keeps a memory on this machine, and retracts it from any team. Returns whether a team may have had it. */
export function makePrivate(db: Database, memory: Memory): boolean {
  return db.write(() => {
    const wasShared = markPrivate(db, memory);
    for (const part of otherParts(db, memory)) if (part.visibility !== 'private') markPrivate(db, part);
    return wasShared;
  });
}

/** Applies to the session's memories so far, which it returns, and to those that it makes later. */
export function makeSessionPrivate(db: Database, session: string): Memory[] {
  return db.write(() => {
    db.run(MAKE_SESSION_PRIVATE, session);
    const memories = memoriesBySession(db, session);
    for (const memory of memories) markPrivate(db, memory);
    return memories;
  });
}

/** Call before a correction. One from a private session makes the memory private, or is refused if a team has it. */
export function guardCorrection(db: Database, memory: Memory, note: Pick<Note, 'private' | 'session'>): void {
  const isPrivate = note.private || db.get('SELECT 1 FROM private_sessions WHERE session = ?', note.session ?? null);
  if (!isPrivate || memory.visibility === 'private') return;
  if (listTeamCopies(db, memory.id).length > 0)
    throw new Error(
      `This session is private, and a correction of ${shortId(memory.id)} would reach the team. Record a new note instead.`,
    );
  makePrivate(db, memory);
}
