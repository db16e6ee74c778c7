// The host sessions that take part in chat. Kept in the chat store, so that chat works when the memory store is broken.
import type { Checkout } from '../base/checkout';
import type { Database, SqlValue } from '../base/database';
import type { SessionKey } from '../base/events';
import { isRunning } from '../base/host-process';
import { skipHistory } from './cursors';
import { isRegistered } from './directory';
import type { InitialFollows } from './host-state';
import { inventName } from './names';
import { autoFollow, findParticipant, type Participant, saveParticipant } from './participant';
import { projectChannel } from './project-channel';
import { slugify } from './state-scope';
import { latestSeq } from './store';

type Flag = 0 | 1;

export interface Presence extends SessionKey {
  name: string;
  /** The project's channel. Chat also uses it as the project's id. */
  channel: string | null;
  root: string | null;
  branch: string | null;
  pid: number | null;
  pidSpace: string | null;
  headless: Flag;
  /** Whether its name comes from `GRPVN_AS` or `GRPVN_STATE`. */
  named: Flag;
  idle: Flag;
  ended: Flag;
  /**
   * How many turns chat has started or held since a human's prompt, counted along the chain of agents up to this one.
   */
  hops: number;
  /** Messages up to this `seq` can no longer hold a turn. */
  held: number;
  /** Messages up to this `seq` can no longer wake the session. */
  woken: number;
  /** The token of the one process that may wake it. */
  waiter: string | null;
  /** The latest `seq`, and the time, when the session was last told of unread messages in the middle of a turn. */
  nudged: number;
  nudgedAt: number;
  startedAt: number;
  seenAt: number;
}

const MINUTE = 60_000;
/** A session with an event this recent is live even if its `pid` is gone, which may have been that of a wrapper. */
const GRACE_MS = MINUTE;
/** How long a session stays live without an event, if its host's process cannot be checked. */
const UNCHECKED_TIMEOUT_MS = 30 * MINUTE;
/** After this long even a running `pid` proves nothing, since process ids are reused. */
export const MAX_IDLE_MS = 7 * 24 * 60 * MINUTE;

export function isLive(presence: Presence, now: number): boolean {
  if (presence.ended || now - presence.seenAt > MAX_IDLE_MS) return false;
  // The clock may have been set back.
  const silence = Math.abs(now - presence.seenAt);
  return silence < GRACE_MS || (isRunning(presence) ?? silence < UNCHECKED_TIMEOUT_MS);
}

export const findPresence = (db: Database, { host, session }: SessionKey): Presence | undefined =>
  db.get('SELECT * FROM grove_sessions WHERE host = ? AND session = ?', host, session);

/**
 * As `findPresence`, but a subagent's id finds its parent session. Codex gives a subagent's shell and tools no other.
 */
export function findSessionOrParent(db: Database, key: SessionKey): Presence | undefined {
  const parent = db.value<string>(
    'SELECT session FROM grove_subagents WHERE host = ? AND agent = ?',
    key.host,
    key.session,
  );
  return findPresence(db, { host: key.host, session: parent ?? key.session });
}

/** The latest open session of a host's process. */
export const findPresenceByPid = (db: Database, host: string, pid: number): Presence | undefined =>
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

/** When an agent's last session was last seen. Undefined if it has a live one, or never had any. */
export function goneSince(db: Database, name: string, now: number): number | undefined {
  const sessions = db.all<Presence>('SELECT * FROM grove_sessions WHERE name = ? ORDER BY seenAt DESC LIMIT 20', name);
  return sessions.some((presence) => isLive(presence, now)) ? undefined : sessions[0]?.seenAt;
}

function newParticipant(db: Database, host: string, seed?: InitialFollows): Participant {
  const name = inventName(slugify(host), (candidate) => isRegistered(db, candidate));
  for (const channel of seed?.follow ?? []) skipHistory(db, name, channel);
  return saveParticipant(db, { name, follow: [], overheard: [], ...seed });
}

/**
 * Adds a session to chat, or updates its checkout and channel. It speaks as `given`, if there is one. Otherwise it
 * keeps its name, or gets an unused one with the follows of `seed`.
 */
export function join(
  db: Database,
  key: SessionKey,
  checkout: Checkout | undefined,
  now: number,
  given?: Participant,
  seed?: InitialFollows,
): { presence: Presence; me: Participant } {
  return db.write(() => {
    const before = findPresence(db, key);
    let me = given ?? (before && findParticipant(db, before.name)) ?? newParticipant(db, key.host, seed);
    const channel = checkout ? projectChannel(db, checkout) : (before?.channel ?? null);
    // A participant with a state file is left to choose its own channels.
    if (channel && !me.file && (before?.channel !== channel || before.name !== me.name)) {
      const isChosen = me.defaultChannel && me.defaultChannel !== before?.channel;
      me = autoFollow(db, isChosen ? me : saveParticipant(db, { ...me, defaultChannel: channel }), channel);
    }
    const sql = `INSERT OR IGNORE INTO grove_sessions (host, session, name, woken, startedAt, seenAt)
      VALUES (?1, ?2, ?3, ?4, ?5, ?5)`;
    db.run(sql, key.host, key.session, me.name, latestSeq(db), now);
    const location = checkout && { root: checkout.root, branch: checkout.git?.branch ?? null };
    updatePresence(db, key, { name: me.name, channel, ...location, ended: 0, seenAt: now });
    return { presence: findPresence(db, key) as Presence, me };
  });
}

/** The session keeps its name and its unread messages, in case it is resumed. */
export function leave(db: Database, key: SessionKey, now: number): void {
  db.write(() => {
    updatePresence(db, key, { ended: 1, seenAt: now });
    db.run('DELETE FROM grove_subagents WHERE host = ? AND session = ?', key.host, key.session);
  });
}
