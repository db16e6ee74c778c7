// Which teams this machine syncs with, and which projects it shares with each.
import type { Database } from '../base/database';
import type { Env } from '../base/paths';
import { sharedChannels } from '../chat/team';
import { readMark, saveMark } from '../memory/import/marks';
import type { Memory } from '../memory/memory';
import type { Position } from './protocol';

/** The local stores and settings that syncing works on. */
export interface Replica {
  env: Env;
  db: Database;
  chat: Database;
  /** The `exclude` setting. */
  exclude(): readonly string[];
  /** Whether a session is live. Its hooks wait only briefly for the store, so transactions must then be short. */
  isInUse(): boolean;
  /** Deletes a memory with every record that repeats it. */
  erase(memory: Memory): void;
}

export interface Link extends Position {
  team: string;
  name: string;
  heard: number;
  synced_at: number | null;
  error: string | null;
}

export interface Share {
  key: string;
  team: string;
  id: string;
  since: number;
  /** The last memory's key when sharing began. */
  after: number;
  /** The project's id in this store. */
  project: string;
}

export const allLinks = (db: Database): Link[] => db.all('SELECT * FROM team_links ORDER BY name');

export const findLink = (db: Database, team: string): Link | undefined =>
  db.get('SELECT * FROM team_links WHERE team = ?', team);

export function saveLink(db: Database, { id, name }: { id: string; name: string }): void {
  db.run('INSERT INTO team_links (team, name) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET name = ?2', id, name);
}

const startMark = (key: string) => `shared after ${key}`;

export const allShares = (db: Database): Share[] =>
  db
    .all<Share>('SELECT t.*, project FROM team_projects t CROSS JOIN project_keys USING (key) ORDER BY key')
    .map((share) => ({ ...share, after: Number(readMark(db, startMark(share.key))) }));

export const findShare = (db: Database, project: string): Share | undefined =>
  allShares(db).find((share) => share.project === project);

/**
 * Records the newest memory's key, so that existing memories stay unshared even if their timestamps lie in the future.
 */
export function markStart(db: Database, key: string): void {
  saveMark(db, startMark(key), String(db.value('SELECT max(key) FROM memories') ?? 0));
}

/** True for a note that a person saved, and for finished work that is pinned to code. */
export function isShareable({ visibility, kind, status, host, pins }: Memory): boolean {
  if (visibility === 'private' || kind === 'commit' || status === 'partial') return false;
  return pins.length > 0 || (kind === 'note' && host === 'grov');
}

/** True if the memory was both stored and created since sharing began. An import of older work is not. */
export const isSinceSharing = (db: Database, { since, after }: Share, { id, created_at }: Memory): boolean =>
  Date.parse(created_at) >= since && !!db.get('SELECT 1 FROM memories WHERE id = ? AND key > ?', id, after);

export const listTeamShares = (db: Database, team: string): Share[] =>
  allShares(db).filter((share) => share.team === team);

/** The projects and channels to read from a team's log. With none, this machine does not poll the team. */
export const listTopics = ({ db, chat }: Pick<Replica, 'db' | 'chat'>, team: string): string[] => [
  ...new Set(listTeamShares(db, team).map(({ id }) => id)),
  ...sharedChannels(chat, team),
];

export function queueMemory(db: Database, team: string, id: string): void {
  db.run('INSERT OR REPLACE INTO team_outbox (id, team) VALUES (?, ?)', id, team);
}

export const countQueued = (db: Database, team: string): number =>
  db.value('SELECT count(*) FROM team_outbox WHERE team = ? AND refusal IS NULL', team) ?? 0;

/** Call this before a memory is first sent, so that it can be retracted even if the server's answer is lost. */
export function noteOffered(db: Database, team: string, id: string): void {
  db.run('INSERT OR IGNORE INTO team_memories VALUES (?, ?, 1, 0)', id, team);
}

/** The value of `mine` for a memory that this machine sent under an account that is no longer signed in. */
export const EARLIER_ACCOUNT = 2;

export interface TeamCopy {
  team: string;
  /** 0 for a teammate's, 1 for the user's, or `EARLIER_ACCOUNT`. */
  mine: number;
  revision: number;
}

export const listTeamCopies = (db: Database, id: string): TeamCopy[] =>
  db.all('SELECT team, mine, revision FROM team_memories WHERE id = ?', id);

export const isWithdrawn = (db: Database, team: string, id: string): boolean =>
  !!db.get('SELECT 1 FROM team_withdrawals WHERE id = ? AND team = ?', id, team);

export function noteError(db: Database, team: string, error: string): void {
  db.run('UPDATE team_links SET error = ? WHERE team = ?', error, team);
}
