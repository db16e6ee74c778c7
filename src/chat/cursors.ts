// How far each agent has read in each target, by commit order. A cursor only moves forward.
import type { Database } from '../base/database';
import { latestSeq } from './store';

export const readCursor = (db: Database, agent: string, target: string): number =>
  db.value<number>('SELECT position FROM cursors WHERE agent_name = ? AND target = ?', agent, target) ?? 0;

export function advanceCursor(db: Database, agent: string, target: string, seq: number): void {
  const sql = `INSERT INTO cursors (agent_name, target, position, updated_at) VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE
    SET position = excluded.position, updated_at = excluded.updated_at WHERE excluded.position > position`;
  db.run(sql, agent, target, seq, Date.now());
}

/** Hears a channel from now on. The skip is recorded, so that no receipt calls the earlier messages read. */
export function skipHistory(db: Database, agent: string, channel: string): void {
  const missed = db.value<number | null>(
    `SELECT min(c.seq) FROM grove_callouts c JOIN messages m USING (seq) WHERE agent = ? AND NOT seen AND target = ?`,
    agent,
    channel,
  );
  // A mention that is still unread stays so.
  const seq = missed ? missed - 1 : latestSeq(db);
  advanceCursor(db, agent, channel, seq);
  db.run('INSERT OR REPLACE INTO grove_skips VALUES (?, ?, ?)', agent, channel, seq);
}
