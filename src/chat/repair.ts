// What a repair of the chat store does once the readable rows are saved.
import type { StoreKind } from '../base/repair/salvage';
import { COUNT_TOTALS, MIGRATIONS } from './schema';

export const CHAT_STORE: StoreKind = {
  migrations: MIGRATIONS,
  derived: /^grove_(totals|indexed)$|^schema_version$/,
  json: {},
  nouns: { messages: ['message', 'messages'], cursors: ['read position', 'read positions'] },
  rebuild(db, losses) {
    db.write(() => {
      db.exec(`
        DELETE FROM grove_totals;
        ${COUNT_TOTALS}
        DELETE FROM grove_indexed;
        INSERT INTO grove_indexed VALUES (0, 0);
        INSERT OR IGNORE INTO schema_version VALUES (2, unixepoch() * 1000);`);
      for (const table of ['grove_callouts', 'grove_outgoing'])
        db.run(`DELETE FROM ${table} WHERE seq NOT IN (SELECT seq FROM messages)`);
    });
    return losses.has('cursors') ? ['Some agents will find messages unread that they have read.'] : [];
  },
};
