// What a repair of the server's SQLite database does once the readable rows are saved.
import type { StoreKind } from '../../base/repair/salvage';
import { FACTS_TABLE, MIGRATIONS } from './schema';

/** The log has all that the state of a memory holds. With `max`, SQLite takes the other columns from the same row. */
const STATES_FROM_LOG = `INSERT OR IGNORE INTO memories
  SELECT team, subject, topic, coalesce(body ->> 'author_id', user_id), max(seq), coalesce(body ->> '$.record.revision', 0),
    coalesce(body ->> '$.record.corrected', 0), kind = 'retract'
  FROM entries WHERE kind IN ('memory', 'retract') AND body IS NOT NULL GROUP BY team, subject;`;

/** Members who have not read a lost retraction must still get it. */
const RETRACTIONS_FROM_STATES = `INSERT OR IGNORE INTO entries
  SELECT team, seq, 0, 'retract', project, id, author, NULL, json_object('kind', 'retract', 'id', id)
  FROM memories WHERE retracted;`;

/** A client checks its position against the entry there, so the end of the log must be one. */
const LOG_ENDS = `
  UPDATE teams SET (head, head_at) = (SELECT max(seq), at FROM entries WHERE team = teams.id)
    WHERE head < (SELECT max(seq) FROM entries WHERE team = teams.id);
  INSERT OR IGNORE INTO entries SELECT id, head, head_at, 'memory', '', '', '', NULL, NULL FROM teams WHERE head > 0;
  UPDATE teams SET head_at = (SELECT at FROM entries WHERE team = teams.id AND seq = head) WHERE head > 0;`;

const NOTES: Readonly<Record<string, string>> = {
  teams: 'A team that was restored in part has its id for a name, and holds new memories for review.',
  members:
    'A membership that was restored in part is that of a plain member. `grov server invite --owner` makes an owner.',
  tokens: 'Some members must sign in again.',
};

export const TEAM_STORE: StoreKind = {
  migrations: MIGRATIONS.map((sql) => (db) => db.exec(`${FACTS_TABLE}; ${sql}`)),
  keepsOwnFormat: true,
  derived: /^(memories|facts)$/,
  json: { entries: 'body' },
  nouns: {
    entries: ['entry of a log', 'entries of logs'],
    users: ['account', 'accounts'],
    teams: ['team', 'teams'],
    members: ['membership', 'memberships'],
    tokens: ['sign-in', 'sign-ins'],
  },
  complete: {
    users: ({ handle = null }) => ({ name: handle }),
    teams: ({ id = null }) => ({ name: id, review: 1n, head: 0n, head_at: 0n }),
    members: () => ({ role: 'member', joined_at: 0n }),
    projects: ({ id = null }) => ({ name: id }),
  },
  rebuild(db, losses) {
    db.write(() => {
      db.exec(STATES_FROM_LOG + RETRACTIONS_FROM_STATES + LOG_ENDS);
      db.run("INSERT OR IGNORE INTO facts VALUES ('format', ?)", String(MIGRATIONS.length));
    });
    return Object.entries(NOTES).flatMap(([table, note]) => (losses.has(table) ? note : []));
  },
};
