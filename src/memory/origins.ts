// Where each memory was made. That decides whether it follows a clone to a new remote, and whether it may be shared.
import { existsSync } from 'node:fs';
import type { Checkout } from '../base/checkout';
import { rereadCheckout } from '../base/clones';
import type { Database } from '../base/database';
import { cloneFolder } from '../base/project';

export const originsSchema = `
  -- moving_to: the project that the memory is about to be moved to.
  CREATE TABLE memory_origins (id TEXT PRIMARY KEY, folder TEXT, remote TEXT, moving_to TEXT) WITHOUT ROWID;
  CREATE INDEX memory_origins_moving ON memory_origins (moving_to) WHERE moving_to IS NOT NULL;
  CREATE TRIGGER delete_origin AFTER DELETE ON memories BEGIN DELETE FROM memory_origins WHERE id = old.id; END;`;

/** A teammate's memory has none, nor has a commit, or a memory of an older Grove. */
export interface MemoryOrigin {
  /** The clone's folder. Null if it is not known, or another clone has taken its place. */
  folder: string | null;
  /** The clone's remote at the time: empty if it had none, and null if that is not known. */
  remote: string | null;
}

export const findOrigin = (db: Database, id: string): MemoryOrigin | undefined =>
  db.get('SELECT folder, remote FROM memory_origins WHERE id = ?', id);

export function saveOrigin(db: Database, id: string, { folder, remote }: MemoryOrigin): void {
  const sql = `INSERT INTO memory_origins SELECT id, ?2, ?3, NULL FROM memories WHERE id = ?1
    ON CONFLICT DO UPDATE SET folder = ?2, remote = ?3`;
  db.run(sql, id, folder, remote);
}

/** Call it in the transaction that saves a memory. It reads the remote anew, since the turn may have changed it. */
export function noteOrigin(db: Database, id: string, madeIn: Checkout): void {
  const checkout = rereadCheckout(madeIn);
  if (!existsSync(checkout.root)) return;
  saveOrigin(db, id, { folder: cloneFolder(checkout), remote: checkout.git?.remote ?? '' });
}

/** For a clone that has moved, or with null, one that is gone. */
export function renameOriginFolder(db: Database, from: string, to: string | null): void {
  db.run('UPDATE memory_origins SET folder = ? WHERE folder = ?', to, from);
}

/**
 * Marks memories for another project, which `moveMarkedMemories` then takes a batch at a time. Those with no origin yet
 * get `origin`. A link between one that goes and one that stays is cut, or recall would follow it into the other project.
 */
export function markForMove(db: Database, ids: readonly string[], to: string, origin: MemoryOrigin): void {
  db.write(() => {
    const mark = `INSERT INTO memory_origins SELECT value, ?2, ?3, ?4 FROM json_each(?1) WHERE true
      ON CONFLICT DO UPDATE SET moving_to = ?4`;
    db.run(mark, JSON.stringify(ids.toSorted()), origin.folder, origin.remote, to);
    const endsUpThere = (id: string) => `(SELECT coalesce(moving_to, project) = ?1
      FROM memories AS m LEFT JOIN memory_origins USING (id) WHERE m.id = ${id})`;
    const cut = `UPDATE memories SET superseded_by = NULL WHERE superseded_by IS NOT NULL
      AND ${endsUpThere('memories.id')} != ${endsUpThere('memories.superseded_by')}`;
    db.run(cut, to);
  });
}
