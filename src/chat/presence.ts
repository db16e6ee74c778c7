// The host sessions that take part in chat. Kept in the chat store, so that chat works whatever the state of memory.
import { basename } from 'node:path';
import type { Checkout } from '../base/checkout';
import type { Database, SqlValue } from '../base/database';
import { isRunning } from '../base/host-process';
import { cloneFolder } from '../base/project';
import { skipHistory } from './cursors';
import { isRegistered } from './directory';
import type { Seed } from './host-state';
import { inventName } from './names';
import { findParticipant, overhear, type Participant, saveParticipant } from './participant';
import { slugify } from './state-scope';
import { latestSeq } from './store';

export interface SessionKey {
  host: string;
  session: string;
}

type Flag = 0 | 1;

export interface Presence extends SessionKey {
  name: string;
  /** The project's channel, which also stands for the project. */
  channel: string | null;
  root: string | null;
  branch: string | null;
  pid: number | null;
  pidSpace: string | null;
  headless: Flag;
  /** Whether it was given its identity on purpose. */
  named: Flag;
  idle: Flag;
  ended: Flag;
  /** How many turns in a row chat has started or held, here and in the agents that led here, since a human's. */
  hops: number;
  /** The places in the log up to which messages have had their chance to hold a turn, and to wake the session. */
  held: number;
  woken: number;
  /** The token of the one process that may wake it. */
  waiter: string | null;
  /** The place in the log, and the time, of the last nudge. */
  nudged: number;
  nudgedAt: number;
  startedAt: number;
  seenAt: number;
}

const MINUTE = 60_000;
/** A session that spoke this lately is live, whatever became of the process that was taken for its host. */
const GRACE_MS = MINUTE;
/** For a host whose process cannot be checked. */
const SILENCE_MS = 30 * MINUTE;
/** Process ids are reused in the end. */
export const MAX_IDLE_MS = 7 * 24 * 60 * MINUTE;

export function isLive(presence: Presence, now: number): boolean {
  if (presence.ended || now - presence.seenAt > MAX_IDLE_MS) return false;
  // The clock may have been set back.
  const silence = Math.abs(now - presence.seenAt);
  return silence < GRACE_MS || (isRunning(presence) ?? silence < SILENCE_MS);
}

export const findPresence = (db: Database, { host, session }: SessionKey): Presence | undefined =>
  db.get('SELECT * FROM grove_sessions WHERE host = ? AND session = ?', host, session);

/** Also takes a subagent's id, which is all that Codex tells a subagent's shell and tools. */
export function presenceAround(db: Database, key: SessionKey): Presence | undefined {
  const parent = db.value<string>(
    'SELECT session FROM grove_subagents WHERE host = ? AND agent = ?',
    key.host,
    key.session,
  );
  return findPresence(db, { host: key.host, session: parent ?? key.session });
}

/** The latest open session of a host's process. */
export const presenceRunBy = (db: Database, host: string, pid: number): Presence | undefined =>
  db.get('SELECT * FROM grove_sessions WHERE NOT ended AND host = ? AND pid = ? ORDER BY seenAt DESC', host, pid);

export function noteSubagent(db: Database, { host, session }: SessionKey, agent: string): void {
  if (agent === session || db.get('SELECT 1 FROM grove_subagents WHERE host = ? AND agent = ?', host, agent)) return;
  db.writeSoon(() => db.run('INSERT OR IGNORE INTO grove_subagents VALUES (?, ?, ?)', host, agent, session));
}

export function updatePresence(db: Database, { host, session }: SessionKey, changes: Partial<Presence>): void {
  const columns = Object.keys(changes).map((column) => `${column} = ?`);
  if (columns.length === 0) return;
  const sql = `UPDATE grove_sessions SET ${columns.join(', ')} WHERE host = ? AND session = ?`;
  db.run(sql, ...(Object.values(changes) as SqlValue[]), host, session);
}

export function livePresences(db: Database, now: number): Presence[] {
  const sql = 'SELECT * FROM grove_sessions WHERE NOT ended AND seenAt > ? ORDER BY startedAt';
  return db.all<Presence>(sql, now - MAX_IDLE_MS).filter((presence) => isLive(presence, now));
}

/** When an agent was last seen, if it was only ever a session and that session is over. */
export function goneSince(db: Database, name: string, now: number): number | undefined {
  const sessions = db.all<Presence>('SELECT * FROM grove_sessions WHERE name = ? ORDER BY seenAt DESC LIMIT 20', name);
  return sessions.some((presence) => isLive(presence, now)) ? undefined : sessions[0]?.seenAt;
}

/** One channel for all clones and worktrees of a repository, and another for a different one of the same name. */
function projectChannel(db: Database, checkout: Checkout): string {
  const { root, git } = checkout;
  const keys = [git?.commonDir ?? root, ...(git?.remote ? [git.remote] : [])];
  let channel = keys
    .map((key) => db.value<string>('SELECT channel FROM grove_projects WHERE key = ?', key))
    .find(Boolean);
  const stem = `#${slugify(basename(git?.remote ?? cloneFolder(checkout)))}`;
  for (let number = 1; !channel; number++) {
    const candidate = number > 1 ? `${stem}-${number}` : stem;
    if (!db.get('SELECT 1 FROM grove_projects WHERE channel = ?', candidate)) channel = candidate;
  }
  for (const key of keys) db.run('INSERT OR IGNORE INTO grove_projects VALUES (?, ?)', key, channel);
  return channel;
}

function newParticipant(db: Database, host: string, seed?: Seed): Participant {
  const name = inventName(slugify(host), (candidate) => isRegistered(db, candidate));
  for (const channel of seed?.follow ?? []) skipHistory(db, name, channel);
  return saveParticipant(db, { name, follow: [], overheard: [], ...seed });
}

/**
 * Makes a session a participant, or brings its place up to date. It becomes `given` if there is one; otherwise it keeps
 * its name, or gets one that nobody ever had, with the follows of `seed`.
 */
export function join(
  db: Database,
  key: SessionKey,
  checkout: Checkout | undefined,
  now: number,
  given?: Participant,
  seed?: Seed,
): { presence: Presence; me: Participant } {
  return db.write(() => {
    const before = findPresence(db, key);
    let me = given ?? (before && findParticipant(db, before.name)) ?? newParticipant(db, key.host, seed);
    const channel = checkout ? projectChannel(db, checkout) : (before?.channel ?? null);
    // A state file says for itself what it follows.
    if (channel && !me.file && (before?.channel !== channel || before.name !== me.name)) {
      const isChosen = me.defaultChannel && me.defaultChannel !== before?.channel;
      me = overhear(db, isChosen ? me : saveParticipant(db, { ...me, defaultChannel: channel }), channel);
    }
    const sql = `INSERT OR IGNORE INTO grove_sessions (host, session, name, woken, startedAt, seenAt)
      VALUES (?1, ?2, ?3, ?4, ?5, ?5)`;
    db.run(sql, key.host, key.session, me.name, latestSeq(db), now);
    const place = checkout && { root: checkout.root, branch: checkout.git?.branch ?? null };
    updatePresence(db, key, { name: me.name, channel, ...place, ended: 0, seenAt: now });
    return { presence: findPresence(db, key) as Presence, me };
  });
}

/** The session keeps its name and its mail, in case it is resumed. */
export function leave(db: Database, key: SessionKey, now: number): void {
  db.write(() => {
    updatePresence(db, key, { ended: 1, seenAt: now });
    db.run('DELETE FROM grove_subagents WHERE host = ? AND session = ?', key.host, key.session);
  });
}
