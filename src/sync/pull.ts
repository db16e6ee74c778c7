import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from '../base/database';
import { pauseAfter } from '../base/in-steps';
import { asObject, asString } from '../base/json';
import { type ApiCall, teamPath } from './client';
import { findLink, listTopics, type Replica } from './links';
import { type Account, clockSkew, type Page } from './protocol';
import { receiveChat, receiveMemories, validEntries } from './receive';

/** A replica, signed in to its server. */
export interface TeamConnection {
  replica: Replica;
  call: ApiCall;
  user: Account;
}

/** New entries in one transaction: while hooks may need the store, and otherwise, since larger ones are quicker. */
const BATCH = { inUse: 100, idle: 200 };
const IDLE_PAUSE_MS = 5;
/** Taking a memory's text out of the index costs about as much as adding this many. */
const REMOVAL_COST = 25;

/** How many of the entries fit in one transaction. They are not validated yet. */
function batchLength(db: Database, entries: Page['entries'], limit: number): number {
  let cost = 0;
  const length = entries.findIndex(([, given]) => {
    if (cost >= limit) return true;
    const { id, record } = asObject(given);
    const subject = asString(id ?? asObject(record).id) ?? '';
    cost += db.get('SELECT 1 FROM memories WHERE id = ?', subject) ? REMOVAL_COST : 1;
    return false;
  });
  return length < 0 ? entries.length : length;
}

/** Lets a caller show the progress of long work, and cancel it. */
export interface SyncObserver {
  signal?: AbortSignal;
  progress?(done: number, total: number): void;
}

export interface PullOptions extends SyncObserver {
  /** How many seconds the server may wait for a first entry. */
  wait?: number;
}

type TimedPage = Page & { skew: number };

/** The server's log was restored from a backup: read it anew, and send again all that this user wrote or retracted. */
function resetAfterRestore({ db }: Replica, team: string): void {
  db.run('UPDATE team_links SET heard = 0 WHERE team = ?', team);
  db.run('UPDATE team_memories SET revision = 0 WHERE team = ? AND mine', team);
  db.run(
    'INSERT OR REPLACE INTO team_outbox (id, team) SELECT id, team FROM team_memories WHERE team = ? AND mine',
    team,
  );
}

/**
 * Reads the team's log to its end, and returns how many memories and messages were new. Several processes may pull at
 * the same time.
 */
export async function pull({ replica, call, user }: TeamConnection, team: string, options: PullOptions = {}) {
  const { db } = replica;
  let received = 0;
  const readState = () => {
    const link = findLink(db, team);
    return { seq: link?.seq ?? 0, at: link?.at ?? 0, topics: listTopics(replica, team) };
  };
  type PullState = ReturnType<typeof readState>;

  function fetchPage({ seq, at, topics }: PullState, wait = 0): Promise<TimedPage> {
    const query = [`seq=${seq}&at=${at}&wait=${wait}`, ...topics.map((topic) => `topic=${encodeURIComponent(topic)}`)];
    const page = call<Page>('GET', `${teamPath(team, 'log')}?${query.join('&')}`, undefined, options.signal).then(
      (answer) => ({ ...answer, skew: clockSkew(answer.now) }),
    );
    // A prefetched page may never be awaited, and its failure must not be an unhandled rejection.
    page.catch(() => {});
    return page;
  }

  /**
   * Returns false if another process has advanced the position, or what is shared has changed, since the page was
   * requested.
   */
  async function storePage(from: PullState, { entries, next, rewound, skew }: TimedPage): Promise<boolean> {
    const isCurrent = () => JSON.stringify(readState()) === JSON.stringify(from);
    const limit = entries.length > BATCH.inUse && !replica.isInUse() ? BATCH.idle : BATCH.inUse;
    for (let start = 0; ; ) {
      const began = performance.now();
      const heard = findLink(db, team)?.heard ?? 0;
      const length = db.read(() => batchLength(db, entries.slice(start), limit));
      const batch = entries.slice(start, start + length);
      start += length;
      const valid = validEntries(
        replica,
        batch.flatMap(([seq, entry]) =>
          seq <= heard && (entry as { kind?: unknown }).kind === 'message' ? [] : [entry],
        ),
      );
      const isStored = db.write(() => {
        if (!isCurrent()) return false;
        received += receiveChat(replica, team, user, valid, skew) + receiveMemories(replica, team, user, valid);
        if (start < entries.length) return true;
        const sql = `UPDATE team_links SET seq = ?1, at = ?2, heard = max(heard, ?1), synced_at = ?3, error = NULL`;
        db.run(`${sql} WHERE team = ?4`, next.seq, next.at, Date.now(), team);
        if (rewound) resetAfterRestore(replica, team);
        return true;
      });
      if (!isStored || start === entries.length) return isStored;
      await sleep(limit === BATCH.idle ? IDLE_PAUSE_MS : pauseAfter(began));
    }
  }

  let from = readState();
  const first = from.seq;
  for (let nextPage: Promise<TimedPage> | undefined = fetchPage(from, options.wait); nextPage; ) {
    const page: TimedPage = await nextPage;
    const next = { ...from, seq: page.next.seq, at: page.next.at };
    // The server prepares the next page while this one is stored.
    nextPage = page.more ? fetchPage(next) : undefined;
    const isStored = await storePage(from, page);
    from = isStored ? next : readState();
    if (!isStored) nextPage = fetchPage(from);
    if (page.more && page.head) options.progress?.(Math.max(0, from.seq - first), page.head - first);
  }
  return received;
}
