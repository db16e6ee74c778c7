// The part of chat that crosses machines. A teammate's agent is called `handle/name` here.
import type { Database } from '../base/database';
import { type Message, messageAt } from './message';

/** A trigger fills the queue, so that what the Go grpvn writes is sent to the team too. */
export const TEAM_TABLES = `
  -- target: '#channel', or '@handle/' for all agents of one teammate.
  CREATE TABLE grove_shared (target TEXT NOT NULL, team TEXT NOT NULL, PRIMARY KEY (target, team)) WITHOUT ROWID;
  CREATE TABLE grove_outgoing (seq INTEGER PRIMARY KEY, team TEXT NOT NULL);
  CREATE TABLE grove_remote (seq INTEGER PRIMARY KEY);
  CREATE TABLE grove_reachable (agent TEXT PRIMARY KEY) WITHOUT ROWID;
  CREATE TRIGGER grove_queue AFTER INSERT ON messages BEGIN
    INSERT INTO grove_outgoing SELECT new.seq, team FROM grove_shared WHERE target =
      CASE substr(new.target, 1, 1) WHEN '@' THEN substr(new.target, 1, instr(new.target, '/')) ELSE new.target END LIMIT 1;
  END;`;

/** The team that a channel is shared with, or through which `@handle/name` is reached. */
export function findTargetTeam(db: Database, target: string): string | undefined {
  const key = target.startsWith('@') ? /^@[^/]+\/(?=.)/.exec(target)?.[0] : target;
  return key && db.value('SELECT team FROM grove_shared WHERE target = ?', key);
}

/** Whether an agent of this name has written from another machine. */
export const isRemoteName = (db: Database, name: string): boolean =>
  name.includes('/') && !!db.get('SELECT 1 FROM grove_remote JOIN messages USING (seq) WHERE sender = ?', name);

export const sharedChannels = (db: Database, team: string): string[] =>
  db
    .all<{ target: string }>(
      `SELECT target FROM grove_shared WHERE team = ? AND target LIKE '#%' ORDER BY target`,
      team,
    )
    .map(({ target }) => target);

/** Only messages that are stored after this are sent to the team. */
export function shareTarget(db: Database, target: string, team: string): void {
  db.run('INSERT OR IGNORE INTO grove_shared VALUES (?, ?)', target, team);
}

export function unshareTarget(db: Database, target: string, team: string): void {
  db.write(() => {
    db.run('DELETE FROM grove_shared WHERE target = ? AND team = ?', target, team);
    db.run('DELETE FROM grove_outgoing AS o WHERE (SELECT target FROM messages WHERE seq = o.seq) = ?', target);
  });
}

export function unshareAll(db: Database, team: string): void {
  db.run('DELETE FROM grove_shared WHERE team = ?', team);
  db.run(`DELETE FROM grove_outgoing WHERE team = ?1 OR team LIKE '% ' || ?1`, team);
}

/** Keeps the waiting messages from being sent under another account, and returns how many they are. */
export const setAsideOutgoing = (db: Database, account: string): number =>
  db.run(`UPDATE grove_outgoing SET team = ? || ' ' || team WHERE team IN (SELECT team FROM grove_shared)`, account)
    .changes;

export function restoreOutgoing(db: Database, account: string): void {
  const sql = `UPDATE grove_outgoing SET team = shared.team FROM grove_shared AS shared
    WHERE grove_outgoing.team = ? || ' ' || shared.team`;
  db.run(sql, account);
}

const OUTGOING = 'FROM grove_outgoing JOIN messages USING (seq) LEFT JOIN grove_hops USING (seq) WHERE team = ?';

export const countOutgoing = (db: Database, team: string): number => db.value(`SELECT count(*) ${OUTGOING}`, team) ?? 0;

export const outgoingMessages = (db: Database, team: string, limit: number): (Message & { hops: number | null })[] =>
  db
    .all<{ seq: number; hops: number | null }>(`SELECT seq, hops ${OUTGOING} ORDER BY seq LIMIT ?`, team, limit)
    .flatMap(({ seq, hops }) => {
      const message = messageAt(db, seq);
      return message ? { ...message, hops } : [];
    });

export function markSent(db: Database, team: string, upTo: number): void {
  db.run('DELETE FROM grove_outgoing WHERE team = ? AND seq <= ?', team, upTo);
}

export const isReachable = (db: Database, agent: string): boolean =>
  !!db.get('SELECT 1 FROM grove_reachable WHERE agent = ?', agent);

/** Whether messages from other machines may cost this agent a turn. */
export function setReachable(db: Database, agent: string, on: boolean): void {
  db.run(
    on ? 'INSERT OR IGNORE INTO grove_reachable VALUES (?)' : 'DELETE FROM grove_reachable WHERE agent = ?',
    agent,
  );
}

/** False for a message from another machine, unless the agent has opted in. Anyone may still read it. */
export const mayWake = (db: Database, agent: string, { seq }: Message): boolean =>
  !db.get('SELECT 1 FROM grove_remote WHERE seq = ?', seq) || isReachable(db, agent);
