// What a member's machine does with entries of its team's log.
import type { Database } from '../base/database';
import { logFault } from '../base/fault-log';
import { asObject } from '../base/json';
import { noteTeammate, receiveMessages } from '../chat/team-inbox';
import { memoryById } from '../memory/memory-store';
import { isWithdrawn, listTeamCopies, listTeamShares, type Replica } from './links';
import { type Account, ENTRY, type EntryOf, type LogEntry, withLocalTime } from './protocol';
import { type IncomingMemory, storeMemories } from './store-memories';

/** Drops entries that are not valid. An unknown kind is dropped silently, since it comes from a newer server. */
export function validEntries({ env }: Replica, given: readonly unknown[]): LogEntry[] {
  return given.flatMap((entry) => {
    const { data, error } = ENTRY.safeParse(entry);
    const [issue] = error?.issues ?? [];
    if (issue && issue.path[0] !== 'kind')
      logFault(env, 'sync', `An entry (${asObject(entry).kind}) was left out: "${issue.path.join('.')}" is not valid.`);
    return data ?? [];
  });
}

/**
 * The team may not overwrite a private memory or one of another project. Nor one with an unsent local change, which is
 * newer, unless the team's is a correction and the local one is not.
 */
function mayOverwriteLocal(db: Database, team: string, { entry: { record }, project }: IncomingMemory): boolean {
  const stored = memoryById(db, record.id);
  if (stored?.project !== project || stored.visibility === 'private') return false;
  const waiting = `SELECT 1 FROM team_outbox WHERE id = ?1 AND team = ?2 AND refusal IS NULL
    UNION ALL SELECT 1 FROM team_set_aside WHERE id = ?1 AND team = ?2 AND queued`;
  return (record.corrected && stored.corrected_by === undefined) || !db.get(waiting, record.id, team);
}

function retract({ db, erase }: Replica, team: string, id: string): void {
  const memory = listTeamCopies(db, id).some((copy) => copy.team === team) && memoryById(db, id);
  if (!memory || memory.visibility === 'private' || isWithdrawn(db, team, id)) return;
  erase(memory);
}

/** Idempotent. Returns how many memories were new or changed. */
export function receiveMemories(replica: Replica, team: string, user: Account, entries: readonly LogEntry[]): number {
  const { db } = replica;
  return db.write(() => {
    const projects = new Map(listTeamShares(db, team).map(({ id, project }) => [id, project]));
    const memories = entries.filter((entry) => entry.kind === 'memory');
    const ids = JSON.stringify(memories.map(({ record }) => record.id));
    const known = db.all<{ id: string }>('SELECT id FROM memories WHERE id IN (SELECT value FROM json_each(?))', ids);
    const isKnown = new Set(known.map(({ id }) => id));
    const arrivals = memories.flatMap((entry) => {
      const project = projects.get(entry.project.id);
      return project && (!isKnown.has(entry.record.id) || mayOverwriteLocal(db, team, { entry, project }))
        ? { entry, project }
        : [];
    });
    const queued = db.value<number | null>('SELECT max(n) FROM team_outbox') ?? 0;
    const count = storeMemories(db, arrivals);
    const copies = arrivals.map(({ entry }) => ({
      id: entry.record.id,
      mine: entry.author_id === user.id,
      revision: entry.record.revision,
    }));
    const sql = `INSERT OR REPLACE INTO team_memories
      SELECT value ->> 'id', ?, value ->> 'mine', value ->> 'revision' FROM json_each(?)`;
    db.run(sql, team, JSON.stringify(copies));
    for (const entry of entries) if (entry.kind === 'retract') retract(replica, team, entry.id);
    // Storing them made the triggers queue these memories for the team that has just sent them.
    db.run('DELETE FROM team_outbox WHERE n > ? AND +team = ?', queued, team);
    return count;
  });
}

/** Idempotent. Returns how many messages were new. */
export function receiveChat(
  { chat }: Replica,
  team: string,
  user: Account,
  entries: readonly LogEntry[],
  skew: number,
): number {
  for (const entry of entries) if (entry.kind === 'member') noteTeammate(chat, team, entry.handle, entry.joined);
  const messages = entries.filter((entry): entry is EntryOf<'message'> => entry.kind === 'message');
  return receiveMessages(
    chat,
    user.handle,
    messages.map(({ from, message }) => ({ ...withLocalTime(message, skew), sender: `${from}/${message.sender}` })),
  );
}
