// Triggers queue a changed memory in the transaction that changes it, so no writer can forget to. Whether it may leave
// the machine is decided when it is pushed.
export const syncSchema = `
  -- seq, at: how far the team's log has been read. heard: the same for messages, which are never read twice.
  CREATE TABLE team_links (
    team TEXT PRIMARY KEY, name TEXT NOT NULL,
    seq INTEGER NOT NULL DEFAULT 0, at INTEGER NOT NULL DEFAULT 0, heard INTEGER NOT NULL DEFAULT 0,
    synced_at INTEGER, error TEXT
  ) WITHOUT ROWID;

  -- key: one of project_keys. id: what the team calls the project. Memories from before since stay here.
  CREATE TABLE team_projects (
    key TEXT PRIMARY KEY, team TEXT NOT NULL, id TEXT NOT NULL, since INTEGER NOT NULL
  ) WITHOUT ROWID;

  -- The memories that a team has or may have. revision: the last that is known to be there, or 0.
  CREATE TABLE team_memories (
    id TEXT NOT NULL, team TEXT NOT NULL, mine INTEGER NOT NULL, revision INTEGER NOT NULL, PRIMARY KEY (id, team)
  ) WITHOUT ROWID;

  CREATE TABLE team_outbox (
    n INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL, team TEXT NOT NULL, refusal TEXT, UNIQUE (id, team)
  );

  CREATE TABLE private_sessions (session TEXT PRIMARY KEY) WITHOUT ROWID;

  CREATE TRIGGER queue_memory AFTER INSERT ON memories
  WHEN new.kind != 'commit' AND EXISTS (SELECT 1 FROM team_links) BEGIN
    INSERT OR REPLACE INTO team_outbox (id, team)
      SELECT new.id, team FROM team_projects CROSS JOIN project_keys USING (key) WHERE project = new.project
      UNION ALL SELECT id, team FROM team_memories WHERE id = new.id;
  END;
  CREATE TRIGGER queue_forgotten AFTER INSERT ON forgotten BEGIN
    INSERT OR REPLACE INTO team_outbox (id, team) SELECT id, team FROM team_memories WHERE id = new.id;
  END;
  CREATE TRIGGER keep_private AFTER INSERT ON memories
  WHEN EXISTS (SELECT 1 FROM private_sessions) AND new.record ->> 'session' IN private_sessions BEGIN
    UPDATE memories SET record = json_set(record, '$.visibility', 'private') WHERE key = new.key;
  END;`;

export const accountsAndWithdrawalsSchema = `
  -- The rows of team_memories (mine) and team_outbox (queued) of an account that is no longer signed in.
  CREATE TABLE team_set_aside (
    account TEXT NOT NULL, id TEXT NOT NULL, team TEXT NOT NULL, mine INTEGER NOT NULL, queued INTEGER NOT NULL,
    PRIMARY KEY (id, team, account)
  ) WITHOUT ROWID;

  -- Memories that reached the wrong team. They are retracted there, and kept here.
  CREATE TABLE team_withdrawals (id TEXT NOT NULL, team TEXT NOT NULL, PRIMARY KEY (id, team)) WITHOUT ROWID;`;

export const MAKE_SESSION_PRIVATE = 'INSERT OR IGNORE INTO private_sessions VALUES (?)';
