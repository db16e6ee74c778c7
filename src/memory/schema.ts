/** As format 1 of the store has it. */
export const memorySchema = `
  CREATE TABLE memories (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL,
    kind TEXT NOT NULL,
    author TEXT NOT NULL,
    commit_hash TEXT,
    created_at INTEGER NOT NULL,
    superseded_by TEXT,
    record TEXT NOT NULL
  );
  CREATE INDEX memories_by_age ON memories (project, kind = 'commit', created_at);
  -- These two hold all that browsing filters by, so that it reads only the records that it shows.
  CREATE INDEX memories_by_time ON memories (created_at, key, project, kind, author);
  CREATE INDEX memories_by_author ON memories (project, author, kind, created_at);
  CREATE INDEX memories_by_commit ON memories (project, commit_hash) WHERE commit_hash IS NOT NULL;
  CREATE INDEX memories_by_successor ON memories (superseded_by) WHERE superseded_by IS NOT NULL;

  -- advises: the memory holds a decision or constraint, to be told to whoever touches the file.
  CREATE TABLE memory_files (
    project TEXT NOT NULL, path TEXT NOT NULL, advises INTEGER NOT NULL, memory INTEGER NOT NULL,
    PRIMARY KEY (project, path, advises, memory)
  ) WITHOUT ROWID;

  CREATE TABLE memory_revisions (id TEXT NOT NULL, revision INTEGER NOT NULL, record TEXT NOT NULL, PRIMARY KEY (id, revision));

  CREATE TABLE rewrites (id TEXT PRIMARY KEY, state TEXT NOT NULL);

  -- Paths and commands that drifted from their task.
  CREATE TABLE strays (
    host TEXT NOT NULL, session TEXT NOT NULL, subject TEXT NOT NULL, turn TEXT NOT NULL, at INTEGER NOT NULL,
    PRIMARY KEY (host, session, subject, turn)
  );

  -- Ids and commit hashes that no import may bring back.
  CREATE TABLE forgotten (id TEXT PRIMARY KEY) WITHOUT ROWID;

  -- How far each automatic import has read its source.
  CREATE TABLE import_marks (source TEXT PRIMARY KEY, mark TEXT NOT NULL) WITHOUT ROWID;

  CREATE TABLE turn_steps (
    id INTEGER PRIMARY KEY AUTOINCREMENT, host TEXT NOT NULL, session TEXT NOT NULL, at INTEGER NOT NULL, step TEXT NOT NULL
  );
  CREATE INDEX turn_steps_by_session ON turn_steps (host, session, id);

  CREATE TABLE captures (
    host TEXT NOT NULL, session TEXT NOT NULL, at INTEGER NOT NULL,
    last_step INTEGER NOT NULL DEFAULT 0, transcript TEXT, transcript_offset INTEGER NOT NULL DEFAULT 0,
    tasks TEXT NOT NULL DEFAULT '[]',
    PRIMARY KEY (host, session)
  );

  -- What sessions were told. A row with no text marks a compaction, after which the session knows none of it.
  CREATE TABLE briefings (
    id INTEGER PRIMARY KEY AUTOINCREMENT, host TEXT NOT NULL, session TEXT NOT NULL, agent TEXT NOT NULL, turn TEXT,
    at INTEGER NOT NULL, file TEXT, memories TEXT NOT NULL, text TEXT
  );
  CREATE INDEX briefings_by_session ON briefings (host, session, agent, id);`;

/** A query uses this index only if it spells the expression the same way, as `memoriesBySession` does. */
export const sessionIndex = `
  CREATE INDEX memories_by_session ON memories (record ->> 'session') WHERE record ->> 'session' IS NOT NULL;`;
