// What was queued under one account is sent under no other. It is set aside until that account signs in again.
import type { Database } from '../base/database';
import { restoreOutgoing, setAsideOutgoing } from '../chat/team';
import { readMark, saveMark } from '../memory/import/marks';
import { listQueuedInScope } from './joining';
import { allShares, EARLIER_ACCOUNT, markStart, type Replica } from './links';

const MARK = 'team account';

/** For a store that an older Grove signed out of, which kept no record of the account. */
export const UNKNOWN_ACCOUNT = 'unknown';

/** The account whose changes are in the outbox. */
export const queueOwner = (db: Database): string | undefined => readMark(db, MARK);

const IS_RETRACTION = `NOT EXISTS (SELECT 1 FROM memories WHERE memories.id = team_outbox.id
  AND record ->> 'visibility' != 'private' AND memories.id NOT IN (SELECT id FROM team_withdrawals))`;

/** Returns how many changes were waiting. */
function setAside({ db, chat }: Replica, account: string): number {
  const shares = allShares(db);
  const unsent = [...new Set(shares.map(({ project }) => project))].flatMap((id) => listQueuedInScope(db, id));
  const known = `SELECT id, team FROM team_outbox JOIN team_memories USING (id, team) WHERE NOT (${IS_RETRACTION})`;
  const waiting = new Set([...unsent, ...db.all<{ id: string }>(known)].map(({ id }) => id));
  for (const { key } of shares) markStart(db, key);
  if (account === UNKNOWN_ACCOUNT) {
    // It is most likely the same person, who must still be able to retract what they sent.
    db.run(`DELETE FROM team_outbox WHERE NOT (${IS_RETRACTION})`);
    db.run(
      'DELETE FROM team_memories WHERE revision = 0 AND id IN (SELECT value FROM json_each(?))',
      JSON.stringify([...waiting]),
    );
  } else {
    const save = 'INSERT OR IGNORE INTO team_set_aside';
    const queued = 'EXISTS (SELECT 1 FROM team_outbox AS o WHERE o.id = t.id AND o.team = t.team)';
    db.run(
      `${save} SELECT ?, id, team, mine = 1, ${queued} FROM team_memories AS t WHERE mine = 1 OR ${queued}`,
      account,
    );
    for (const { id, team } of unsent) db.run(`${save} VALUES (?, ?, ?, 1, 1)`, account, id, team);
    db.run('UPDATE team_memories SET mine = ? WHERE mine', EARLIER_ACCOUNT);
    db.run('DELETE FROM team_outbox');
  }
  return waiting.size + setAsideOutgoing(chat, account);
}

function restore({ db, chat }: Replica, account: string): void {
  const own = 'FROM team_set_aside WHERE account = ?';
  db.run(`INSERT INTO team_memories SELECT id, team, 1, 0 ${own} AND mine ON CONFLICT DO UPDATE SET mine = 1`, account);
  // The other account could not retract what was taken back meanwhile, nor resend what a restored server has lost.
  const hasChanged = `id IN forgotten OR id IN (SELECT id FROM team_withdrawals)
    OR id IN (SELECT id FROM team_memories JOIN memories USING (id) WHERE revision = 0 OR record ->> 'visibility' = 'private')`;
  db.run(
    `INSERT OR REPLACE INTO team_outbox (id, team) SELECT id, team ${own} AND (queued OR mine AND (${hasChanged}))`,
    account,
  );
  db.run(`DELETE ${own}`, account);
  restoreOutgoing(chat, account);
}

/**
 * Makes the outbox that of `account`. In a store with no owner on record, it is taken to be `earlier`'s so far. Returns
 * how many changes of another account were set aside.
 */
export function switchAccount(replica: Replica, account: string, earlier = account): number {
  const { db } = replica;
  if (queueOwner(db) === account) return 0;
  return db.write(() => {
    const owner = queueOwner(db) ?? earlier;
    saveMark(db, MARK, account);
    if (owner === account) return 0;
    const count = setAside(replica, owner);
    restore(replica, account);
    return count;
  });
}

/** A process that connected before another account signed in must not send that account's changes. */
export function requireQueueOwner(db: Database, account: string): void {
  if ((queueOwner(db) ?? account) !== account) throw new Error('Another account has signed in meanwhile.');
}
