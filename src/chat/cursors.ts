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

/** Moves a cursor past a channel's history. The skip is recorded, so that receipts do not call it read. */
export function skipHistory(db: Database, agent: string, channel: string): void {
  const firstMention = db.value<number | null>(
    `SELECT min(c.seq) FROM grove_callouts c JOIN messages m USING (seq) WHERE agent = ? AND NOT seen AND target = ?`,
    agent,
    channel,
  );
  // The cursor stops short of an unread mention of this agent.
  const seq = firstMention ? firstMention - 1 : latestSeq(db);
  advanceCursor(db, agent, channel, seq);
  db.run('INSERT OR REPLACE INTO grove_skips VALUES (?, ?, ?)', agent, channel, seq);
}
