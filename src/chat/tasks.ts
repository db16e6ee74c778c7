// Which messages are tasks for a worker, and the order in which it takes them.
import type { Database } from '../base/database';
import { isRegistered } from './directory';
import { isAnswered, type TaskLease, takeLease } from './leases';
import { isQuestion, type Message, messageAt, messageWithId } from './message';
import { isChannel, mentionsIn } from './names';
import { MAX_DEPTH, MAX_HOPS } from './send';
import { latestSeq } from './store';
import { findTargetTeam } from './team';

/** A worker ignores what was asked more than this long before it started. */
const BACKLOG_MS = 24 * 60 * 60_000;

export const countHops = (db: Database, { seq }: Message): number =>
  db.value<number>('SELECT hops FROM grove_hops WHERE seq = ?', seq) ?? 0;

/** The messages that lead to this one, oldest first. */
export function threadAbove(db: Database, message: Message, most = MAX_DEPTH): Message[] {
  const parent = most > 0 && messageWithId(db, message.parent_id);
  return parent ? [...threadAbove(db, parent, most - 1), parent] : [];
}

/** A plain reply is never a task, or two workers would answer each other's answers. */
function isTaskFor(db: Database, name: string, channels: readonly string[], message: Message): boolean {
  const { body, target, parent_id, chain_depth } = message;
  if (chain_depth >= MAX_DEPTH || countHops(db, message) >= MAX_HOPS) return false;
  const isAddressed = !isChannel(target) || mentionsIn(body).has(name);
  if (!isQuestion(message)) return isAddressed && !parent_id;
  if (isAddressed) return true;
  const parent = messageWithId(db, parent_id);
  if (parent && parent.sender !== message.sender) return parent.sender === name;
  const addressees = [...mentionsIn(/^\s*@\S+/.exec(body)?.[0] ?? '')];
  return (
    channels.includes(target) && !addressees.some((other) => isRegistered(db, other) || findTargetTeam(db, `@${other}`))
  );
}

const UNANSWERED = `SELECT seq FROM messages m WHERE seq IN (
    SELECT seq FROM messages INDEXED BY grove_unread WHERE target IN (SELECT value FROM json_each(?1)) AND seq > ?3
    UNION ALL SELECT seq FROM grove_callouts WHERE agent = ?2 AND seen IN (0, 1) AND seq > ?3
  ) AND seq <= ?4 AND sender != ?2 AND created_at > ?5
    AND NOT EXISTS (SELECT 1 FROM messages WHERE parent_id = m.id AND sender != m.sender)
  ORDER BY seq`;

export interface TaskQueue {
  /** Leases the oldest task that is free and that the worker `accepts`. */
  take(now: number, ms: number, accepts: (task: Message) => boolean): TaskLease | undefined;
  /** Drops a task that is finished although its answer is not in this store, as when a teammate's worker had it. */
  forget(task: Message): void;
}

export function openTaskQueue(db: Database, name: string, channels: readonly string[], began: number): TaskQueue {
  const targets = JSON.stringify([...channels, `@${name}`]);
  const open = new Set<number>();
  let scanned = 0;

  function scan(now: number): void {
    const head = latestSeq(db);
    if (head === scanned) return;
    // The clock may have been set back since the worker began.
    const since = Math.min(began, now) - BACKLOG_MS;
    for (const { seq } of db.all<{ seq: number }>(UNANSWERED, targets, name, scanned, head, since)) {
      const message = messageAt(db, seq);
      if (message && isTaskFor(db, name, channels, message)) open.add(seq);
    }
    scanned = head;
  }

  return {
    forget: ({ seq }) => void open.delete(seq),
    take(now, ms, accepts) {
      scan(now);
      for (const seq of open) {
        const task = messageAt(db, seq);
        if (!task || isAnswered(db, task)) open.delete(seq);
        const lease = task && open.has(seq) && accepts(task) && takeLease(db, task, name, now, ms);
        if (lease) return lease;
      }
      return undefined;
    },
  };
}
