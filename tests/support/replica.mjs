// A member's machine in the test's own process, for tests of sync that a command would only slow.
import { onTestFinished } from 'vitest';
import { addProject } from '../../src/base/project';
import { newMemory } from '../../src/memory/memory';
import { addMemories, listMemories } from '../../src/memory/memory-store';
import { openGrove } from '../../src/session/grove';
import { openReplica } from '../../src/session/replica';
import { createClient } from '../../src/sync/client';
import { saveLink } from '../../src/sync/links';
import { shareProject, toTeamProject } from '../../src/sync/sharing';
import { syncAll } from '../../src/sync/sync';
import { sandbox } from './test-sandbox.mjs';

export const SHOP_KEY = 'remote:git.example.com/acme/shop';
export const SHOP = toTeamProject(SHOP_KEY);

/** `person` is one of `join`. The project `shop` is shared. */
export function machine(server, person) {
  const box = sandbox();
  const grove = openGrove(box.env);
  onTestFinished(grove.close);
  const { db } = grove;
  const connection = {
    replica: openReplica(grove),
    user: person,
    call: createClient({ server: server.url, ...person }),
  };
  function share(now = Date.now()) {
    saveLink(db, { id: person.team, name: 'acme' });
    shareProject(db, person.team, SHOP_KEY, now);
  }
  addProject(db, { id: 'shop', name: 'shop' }, [SHOP_KEY]);
  share();
  return {
    box,
    grove,
    db,
    connection,
    share,
    sync: async () => (await syncAll(connection))[0],
    tasks: () => [...listMemories(db, undefined, false)].map(({ task }) => task).sort(),
    note(task, fields) {
      const usual = { id: crypto.randomUUID(), project: 'shop', kind: 'note', host: 'grov', reasoning_trace: [task] };
      return addMemories(db, [newMemory({ ...usual, task, created_at: new Date().toISOString(), ...fields })])[0];
    },
  };
}
