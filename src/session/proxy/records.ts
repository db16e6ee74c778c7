// The proxy's tables. They are declared here since the store, and those who erase from it, lie below the proxy.
import type { Database } from '../../base/database';
import { deleteInSteps, inSteps } from '../../base/in-steps';

const INJECTIONS_PER_STEP = 200;

export const proxySchema = `
  -- One row for each request of a conversation: digests and ids, no text.
  CREATE TABLE proxy_steps (
    id TEXT NOT NULL UNIQUE, at INTEGER NOT NULL, prefix TEXT NOT NULL, session TEXT NOT NULL, reply TEXT, step TEXT NOT NULL
  );
  CREATE INDEX proxy_steps_by_prefix ON proxy_steps (prefix);
  CREATE INDEX proxy_steps_by_session ON proxy_steps (session);
  CREATE INDEX proxy_steps_by_reply ON proxy_steps (reply) WHERE reply IS NOT NULL;

  -- Text that the proxy added after the item whose prefix is the anchor, and which then had that place in the list.
  CREATE TABLE proxy_injections (
    id INTEGER PRIMARY KEY AUTOINCREMENT, anchor TEXT NOT NULL, place INTEGER NOT NULL, text TEXT NOT NULL
  );

  -- Forgetting a memory outweighs the cache of a conversation that was told of it.
  CREATE TRIGGER proxy_forgets AFTER INSERT ON forgotten BEGIN
    DELETE FROM proxy_injections WHERE instr(text, ', id ' || substr(new.id, 1, iif(length(new.id) = 32, 10, 200)));
  END;`;

/** Deletes old steps, then the injections that no step needs, and says how many rows went. */
export async function expireProxyRecords(db: Database, before: number): Promise<number> {
  const steps = await deleteInSteps(db, 'proxy_steps', 'at < ?', before);
  if (steps === 0) return 0;
  const needed = "SELECT value FROM proxy_steps, json_each(step, '$.injections')";
  const unused = db.all<{ id: number }>(`SELECT id FROM proxy_injections WHERE id NOT IN (${needed})`);
  const count = unused.length;
  await inSteps(db, () => {
    for (const { id } of unused.splice(-INJECTIONS_PER_STEP)) db.run('DELETE FROM proxy_injections WHERE id = ?', id);
    return unused.length > 0;
  });
  return steps + count;
}
