// One schema for SQLite and PostgreSQL. Times are milliseconds, and a column called `hash` holds a secret's SHA-256.
import type { Role } from '../../sync/protocol';

type EntryKind = 'memory' | 'proposal' | 'review' | 'retract' | 'message' | 'member';
export type TokenKind = 'command' | 'browser' | 'link';

export interface Tables {
  facts: { name: string; value: string };
  users: { id: string; name: string; handle: string; github_id: string | null };
  tokens: {
    id: string;
    hash: string;
    user_id: string;
    kind: TokenKind;
    label: string;
    created_at: number;
    expires_at: number | null;
  };
  devices: { hash: string; code: string; label: string; user_id: string | null; expires_at: number };
  teams: { id: string; name: string; review: number; head: number; head_at: number };
  members: { team: string; user_id: string; role: Role; joined_at: number };
  invitations: {
    id: string;
    hash: string;
    team: string;
    role: Role;
    created_by: string | null;
    /** The existing account that it signs in. */
    user_id: string | null;
    expires_at: number;
  };
  projects: { team: string; id: string; name: string };
  entries: {
    team: string;
    seq: number;
    at: number;
    kind: EntryKind;
    /** Which clients receive it: a project's id, `#channel`, `@` and a user's id, `*` for all, or empty for none. */
    topic: string;
    /** The id of the memory or message. */
    subject: string;
    user_id: string;
    /** A hash of the change, by which a repeated push is recognised. */
    digest: string | null;
    /** Null once erased. */
    body: string | null;
  };
  memories: {
    team: string;
    id: string;
    project: string;
    author: string;
    /** The log entry with the current revision; 0 while there is none. */
    seq: number;
    revision: number;
    corrected: number;
    retracted: number;
  };
  /** Unanswered questions to a channel. */
  claims: { team: string; question: string; asker: string; holder: string; expires_at: number };
}

/** Holds the format, so it comes before any migration. */
export const FACTS_TABLE = 'CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, value TEXT NOT NULL)';

/** Each takes the database from format N, its place in the list, to N + 1. */
export const MIGRATIONS: readonly string[] = [
  `CREATE TABLE users (id TEXT PRIMARY KEY, name TEXT NOT NULL, handle TEXT NOT NULL UNIQUE, github_id TEXT UNIQUE);
  CREATE TABLE tokens (
    id TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, user_id TEXT NOT NULL, kind TEXT NOT NULL, label TEXT NOT NULL,
    created_at BIGINT NOT NULL, expires_at BIGINT
  );
  CREATE INDEX tokens_by_user ON tokens (user_id);
  CREATE TABLE devices (
    hash TEXT PRIMARY KEY, code TEXT NOT NULL UNIQUE, label TEXT NOT NULL, user_id TEXT, expires_at BIGINT NOT NULL
  );
  CREATE TABLE teams (
    id TEXT PRIMARY KEY, name TEXT NOT NULL, review INTEGER NOT NULL, head BIGINT NOT NULL, head_at BIGINT NOT NULL
  );
  CREATE UNIQUE INDEX teams_by_name ON teams (lower(name));
  CREATE TABLE members (
    team TEXT NOT NULL, user_id TEXT NOT NULL, role TEXT NOT NULL, joined_at BIGINT NOT NULL, PRIMARY KEY (team, user_id)
  );
  CREATE INDEX members_by_user ON members (user_id);
  CREATE TABLE invitations (
    id TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, team TEXT NOT NULL, role TEXT NOT NULL, created_by TEXT,
    user_id TEXT, expires_at BIGINT NOT NULL
  );
  CREATE TABLE projects (team TEXT NOT NULL, id TEXT NOT NULL, name TEXT NOT NULL, PRIMARY KEY (team, id));
  CREATE TABLE entries (
    team TEXT NOT NULL, seq BIGINT NOT NULL, at BIGINT NOT NULL, kind TEXT NOT NULL, topic TEXT NOT NULL,
    subject TEXT NOT NULL, user_id TEXT NOT NULL, digest TEXT, body TEXT, PRIMARY KEY (team, seq)
  );
  CREATE INDEX entries_by_subject ON entries (team, subject, seq);
  CREATE INDEX entries_to_review ON entries (team, seq) WHERE kind = 'proposal' AND body IS NOT NULL;
  CREATE TABLE memories (
    team TEXT NOT NULL, id TEXT NOT NULL, project TEXT NOT NULL, author TEXT NOT NULL, seq BIGINT NOT NULL,
    revision INTEGER NOT NULL, corrected INTEGER NOT NULL, retracted INTEGER NOT NULL, PRIMARY KEY (team, id)
  );
  CREATE TABLE claims (
    team TEXT NOT NULL, question TEXT NOT NULL, asker TEXT NOT NULL, holder TEXT NOT NULL, expires_at BIGINT NOT NULL,
    PRIMARY KEY (team, question)
  )`,
];
