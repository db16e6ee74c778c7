import type { Migration } from '../base/database';
import { adoptGrpvnStore } from '../older/stores/grpvn-store';
import { TEAM_TABLES } from './team';
import { WORKER_TABLES } from './workers';

/** Schema 2 of the Go grpvn, which may be using the same file. Nothing here may change. */
const SHARED = `
  CREATE TABLE IF NOT EXISTS messages (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    sender TEXT NOT NULL,
    target TEXT NOT NULL,
    body BLOB NOT NULL,
    chain_root TEXT NOT NULL,
    chain_depth INTEGER NOT NULL DEFAULT 0,
    parent_id TEXT,
    correlation TEXT,
    created_at INTEGER NOT NULL
  );
  CREATE INDEX IF NOT EXISTS idx_messages_target ON messages (target);
  CREATE INDEX IF NOT EXISTS idx_messages_chain_root ON messages (chain_root);
  CREATE INDEX IF NOT EXISTS idx_messages_correlation ON messages (correlation);
  CREATE INDEX IF NOT EXISTS idx_messages_parent ON messages (parent_id);
  CREATE TABLE IF NOT EXISTS marks (
    agent_name TEXT NOT NULL,
    message_id TEXT NOT NULL REFERENCES messages (id),
    marked_at INTEGER NOT NULL,
    PRIMARY KEY (agent_name, message_id)
  );
  CREATE TABLE IF NOT EXISTS cursors (
    agent_name TEXT NOT NULL,
    target TEXT NOT NULL,
    position INTEGER NOT NULL,
    updated_at INTEGER NOT NULL,
    PRIMARY KEY (agent_name, target)
  );
  CREATE TABLE IF NOT EXISTS schema_version (version INTEGER PRIMARY KEY, applied_at INTEGER NOT NULL);
  INSERT OR IGNORE INTO schema_version VALUES (2, unixepoch() * 1000);`;

export const COUNT_TOTALS = `
  INSERT INTO grove_totals SELECT target, count, (SELECT created_at FROM messages WHERE seq = last)
    FROM (SELECT target, count(*) AS count, max(seq) AS last FROM messages GROUP BY target);`;

// The triggers also fire in the Go grpvn's SQLite, so they use no extension and no recent syntax.
const DERIVED = `
  CREATE INDEX grove_unread ON messages (target, seq, sender);
  CREATE TABLE grove_totals (target TEXT PRIMARY KEY, count INTEGER NOT NULL, last_at INTEGER NOT NULL) WITHOUT ROWID;
  ${COUNT_TOTALS}
  CREATE TRIGGER grove_count_up AFTER INSERT ON messages BEGIN
    INSERT INTO grove_totals VALUES (new.target, 1, new.created_at)
      ON CONFLICT (target) DO UPDATE SET count = count + 1, last_at = max(last_at, excluded.last_at);
  END;
  CREATE TRIGGER grove_count_down AFTER DELETE ON messages BEGIN
    UPDATE grove_totals SET count = count - 1 WHERE target = old.target;
  END;
  CREATE VIRTUAL TABLE grove_trigrams USING fts5 (
    body, tokenize = 'trigram', detail = none, content = '', contentless_delete = 1
  );
  CREATE TABLE grove_indexed (seq INTEGER NOT NULL, busy_until INTEGER NOT NULL);
  INSERT INTO grove_indexed VALUES (0, 0);`;

// grove_callouts: a channel message that mentions or answers an agent, who gets it without following the channel.
// grove_skips: history that a cursor passed unread. grove_claims: which agent a channel's question has woken.
const OWN = `
  CREATE TABLE grove_agents (name TEXT PRIMARY KEY, state TEXT, state_file TEXT) WITHOUT ROWID;
  CREATE TABLE grove_skips (
    agent TEXT NOT NULL, target TEXT NOT NULL, seq INTEGER NOT NULL, PRIMARY KEY (agent, target)
  ) WITHOUT ROWID;
  CREATE TABLE grove_callouts (
    agent TEXT NOT NULL, seen INTEGER NOT NULL, seq INTEGER NOT NULL, PRIMARY KEY (agent, seen, seq)
  ) WITHOUT ROWID;
  CREATE TABLE grove_hops (seq INTEGER PRIMARY KEY, hops INTEGER NOT NULL);
  CREATE TABLE grove_claims (seq INTEGER PRIMARY KEY, agent TEXT NOT NULL);
  CREATE TABLE grove_questions (
    id TEXT PRIMARY KEY, cwd TEXT NOT NULL, kept INTEGER NOT NULL DEFAULT 0
  ) WITHOUT ROWID;
  CREATE TABLE grove_projects (key TEXT PRIMARY KEY, channel TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE grove_sessions (
    host TEXT NOT NULL,
    session TEXT NOT NULL,
    name TEXT NOT NULL,
    channel TEXT,
    root TEXT,
    branch TEXT,
    pid INTEGER,
    pidSpace TEXT,
    headless INTEGER NOT NULL DEFAULT 0,
    named INTEGER NOT NULL DEFAULT 0,
    idle INTEGER NOT NULL DEFAULT 0,
    ended INTEGER NOT NULL DEFAULT 0,
    hops INTEGER NOT NULL DEFAULT 0,
    held INTEGER NOT NULL DEFAULT 0,
    woken INTEGER NOT NULL DEFAULT 0,
    waiter TEXT,
    nudged INTEGER NOT NULL DEFAULT 0,
    nudgedAt INTEGER NOT NULL DEFAULT 0,
    startedAt INTEGER NOT NULL,
    seenAt INTEGER NOT NULL,
    PRIMARY KEY (host, session)
  ) WITHOUT ROWID;
  CREATE INDEX grove_sessions_name ON grove_sessions (name);
  CREATE INDEX grove_sessions_open ON grove_sessions (seenAt) WHERE NOT ended;
  CREATE TABLE grove_subagents (
    host TEXT NOT NULL, agent TEXT NOT NULL, session TEXT NOT NULL, PRIMARY KEY (host, agent)
  ) WITHOUT ROWID;
  CREATE TABLE grove_edits (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    host TEXT NOT NULL,
    session TEXT NOT NULL,
    project TEXT NOT NULL,
    root TEXT NOT NULL,
    path TEXT NOT NULL,
    lines TEXT NOT NULL,
    at INTEGER NOT NULL
  );
  CREATE INDEX grove_edits_path ON grove_edits (path);
  CREATE INDEX grove_edits_at ON grove_edits (at);
  CREATE TABLE grove_warnings (
    edit INTEGER NOT NULL REFERENCES grove_edits ON DELETE CASCADE,
    host TEXT NOT NULL,
    session TEXT NOT NULL,
    denied INTEGER NOT NULL,
    PRIMARY KEY (edit, host, session)
  ) WITHOUT ROWID;`;

export const MIGRATIONS: Migration[] = [
  (db) => {
    adoptGrpvnStore(db, SHARED);
    db.exec(SHARED + DERIVED + OWN + TEAM_TABLES + WORKER_TABLES);
  },
];
