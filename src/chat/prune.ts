import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from '../base/database';
import { latestSeq } from './store';

const BATCH = 2000;
const SEQS = '(SELECT value FROM json_each(?))';
const IDS = `(SELECT id FROM messages WHERE seq IN ${SEQS})`;
const TABLES_BY_SEQ = [
  'grove_callouts',
  'grove_hops',
  'grove_claims',
  'grove_leases',
  'grove_outgoing',
  'grove_remote',
];

/**
 * Deletes the messages from before `cutoff`, in short transactions. Cursors stay right because a `seq` is never used
 * again, and sessions keep their names.
 */
export async function prune(
  db: Database,
  cutoff: number,
  progress?: (done: number, total: number) => void,
): Promise<{ messages: number; marks: number }> {
  const pruned = { messages: 0, marks: 0 };
  const head = latestSeq(db);
  const sql = `SELECT seq FROM messages WHERE seq > ? AND created_at < ? ORDER BY seq LIMIT ${BATCH}`;
  for (let after: number | undefined = 0; after !== undefined; await sleep(5)) {
    const batch: number[] = db.all<{ seq: number }>(sql, after, cutoff).map(({ seq }) => seq);
    const seqs = JSON.stringify(batch);
    db.write(() => {
      pruned.marks += db.run(`DELETE FROM marks WHERE message_id IN ${IDS}`, seqs).changes;
      db.run(`DELETE FROM grove_trigrams WHERE rowid IN ${SEQS}`, seqs);
      pruned.messages += db.run(`DELETE FROM messages WHERE seq IN ${SEQS}`, seqs).changes;
    });
    after = batch.at(-1);
    progress?.(after ?? head, head);
  }
  // Rows are matched against the messages that remain, which also cleans up after a `gc` of the Go grpvn.
  for (const table of TABLES_BY_SEQ)
    db.run(`DELETE FROM ${table} AS t WHERE NOT EXISTS (SELECT 1 FROM messages WHERE seq = t.seq)`);
  const indexedButGone = `SELECT id FROM grove_trigrams_docsize t
    WHERE NOT EXISTS (SELECT 1 FROM messages WHERE seq = t.id) LIMIT ${BATCH}`;
  while (db.run(`DELETE FROM grove_trigrams WHERE rowid IN (${indexedButGone})`).changes > 0) await sleep(5);
  db.run('DELETE FROM grove_questions AS t WHERE NOT EXISTS (SELECT 1 FROM messages WHERE id = t.id)');
  return pruned;
}

/** Gives the freed space back, and drops the traces of pruned text from the index. */
export function vacuum(db: Database): void {
  db.run(`INSERT INTO grove_trigrams (grove_trigrams) VALUES ('optimize')`);
  db.exec('VACUUM; PRAGMA wal_checkpoint(TRUNCATE)');
}
