import type { Database } from '../base/database';
import { memoryById } from '../memory/memory-store';
import { findShare, isShareable, markStart, noteOffered } from './links';
import { isInScope, readScope } from './scope';

/** The project's queued memories that the next push would send for the first time, or again. */
export function listQueuedInScope(db: Database, project: string): { id: string; team: string }[] {
  const scope = readScope(db, project);
  const sql = 'SELECT id, team FROM team_outbox WHERE team = ?';
  return db.all<{ id: string; team: string }>(sql, scope.shares[0]?.team ?? null).filter(({ id }) => {
    const memory = memoryById(db, id);
    return memory?.project === project && isShareable(memory) && isInScope(db, scope, memory);
  });
}

/** Call this before memories are moved into a project. They stay local, as they do when sharing is turned on. */
export function keepEarlierLocal(db: Database, project: string): void {
  for (const { id, team } of listQueuedInScope(db, project)) noteOffered(db, team, id);
  for (const { key } of readScope(db, project).shares) markStart(db, key);
}

/** Call this before merging two projects. False if they must stay apart, because they are shared with different teams. */
export function prepareJoin(db: Database, projects: readonly string[]): boolean {
  const teams = projects.flatMap((project) => findShare(db, project)?.team ?? []);
  if (new Set(teams).size > 1) return false;
  for (const project of projects) keepEarlierLocal(db, project);
  return true;
}
