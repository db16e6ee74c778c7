import { logFault } from '../base/fault-log';
import { homeDir } from '../base/paths';
import { projectByKey } from '../base/project';
import { markSent, outgoingMessages } from '../chat/team';
import { isForgotten, memoryById } from '../memory/memory-store';
import { requireQueueOwner } from './accounts';
import { teamPath } from './client';
import {
  countQueued,
  EARLIER_ACCOUNT,
  isShareable,
  isSinceSharing,
  isWithdrawn,
  listTeamCopies,
  listTeamShares,
  noteOffered,
  type Replica,
} from './links';
import { type Change, MAX_CHANGES, MAX_RECORD_BYTES, type PushOutcome, TOO_LARGE } from './protocol';
import type { SyncObserver, TeamConnection } from './pull';
import { receiveMemories, validEntries } from './receive';
import { findMemoryShare, readScope, type SharingScope } from './scope';
import { createExporter, createSanitizer, type Exporter } from './shared-record';
import { teamProjectOf } from './sharing';

interface OutboxRow {
  n: number;
  id: string;
}

/**
 * Below the default body limit of reverse proxies, and small enough to cross a slow line before the request times out.
 */
const REQUEST_BYTES = 1_000_000;
/**
 * After the clock is set back, memories may be created for a while before a push notices. Those of this last stretch
 * are shared.
 */
const CLOCK_CHANGE_SLACK_MS = 3_600_000;

/** The projects that are shared with a team, by their ids in this store. */
type SharedProjects = Map<string, SharingScope & { export: Exporter }>;

export function readSharedProjects(replica: Replica, team: string): SharedProjects {
  const projects = new Set(listTeamShares(replica.db, team).map(({ project }) => project));
  return new Map(
    Array.from(projects, (id) => [id, { ...readScope(replica.db, id), export: createExporter(replica, id) }]),
  );
}

/**
 * What the team must be told about a memory, if anything. No memory leaves the machine except through this function.
 */
export async function changeFor(
  { db }: Replica,
  team: string,
  projects: SharedProjects,
  id: string,
): Promise<Change | undefined> {
  const copies = listTeamCopies(db, id);
  const copy = copies.find((known) => known.team === team);
  const memory = memoryById(db, id);
  const isTakenBack = memory ? memory.visibility === 'private' || isWithdrawn(db, team, id) : isForgotten(db, id);
  if (!memory || isTakenBack) return isTakenBack && copy?.mine ? { kind: 'retract', id } : undefined;
  const project = projects.get(memory.project);
  if (!project || memory.revision <= (copy?.revision ?? 0)) return undefined;
  const isSharedToo = (key: string) => projects.get(projectByKey(db, key)?.id ?? '')?.otherRemotes.length === 0;
  if (memory.other_projects?.every(isSharedToo) === false) return undefined;
  const isCorrection = copy?.revision && memory.corrected_by !== undefined;
  const share = findMemoryShare(db, project, id) ?? (isCorrection ? project.shares[0] : undefined);
  if (!share) return undefined;
  const isOwnAndInScope =
    copies.every(({ mine }) => mine) && (copy ? copy.mine !== EARLIER_ACCOUNT : isSinceSharing(db, share, memory));
  const record = (isCorrection || (isOwnAndInScope && isShareable(memory))) && (await project.export(memory));
  return record ? { kind: 'memory', project: teamProjectOf(db, share), record } : undefined;
}

const encodedSize = (change: Change) => Buffer.byteLength(JSON.stringify(change)) + 1;

/** Sends as many of the changes as fit one request, and at least one. Returns their outcomes. */
async function send({ call }: TeamConnection, team: string, all: readonly Change[], signal?: AbortSignal) {
  let bytesLeft = REQUEST_BYTES;
  const changes = all.filter((change, at) => {
    bytesLeft -= encodedSize(change);
    return bytesLeft >= 0 || at === 0;
  });
  if (changes.length === 0) return [];
  const outcomes = await call<PushOutcome[]>('POST', teamPath(team, 'log'), { changes, now: Date.now() }, signal);
  if (outcomes.length !== changes.length) throw new Error('The server did not answer for each change.');
  return outcomes;
}

/** If the clock was set back, sharing seems to begin in the future, and nothing would be shared until then. */
function rewindFutureShareStarts({ db }: Replica, team: string): void {
  for (const { key, since } of listTeamShares(db, team))
    if (since > Date.now())
      db.run('UPDATE team_projects SET since = ? WHERE key = ?', Date.now() - CLOCK_CHANGE_SLACK_MS, key);
}

function applyOutcome(
  { replica, user }: TeamConnection,
  team: string,
  { n, id }: OutboxRow,
  change: Change,
  outcome: PushOutcome,
): void {
  const { db } = replica;
  if (outcome.status === 'refused') {
    db.run('UPDATE team_outbox SET refusal = ? WHERE n = ?', outcome.reason ?? '', n);
    return;
  }
  db.run('DELETE FROM team_outbox WHERE n = ?', n);
  if (change.kind === 'memory')
    db.run('UPDATE team_memories SET revision = ? WHERE id = ? AND team = ?', change.record.revision, id, team);
  if (outcome.current) receiveMemories(replica, team, user, validEntries(replica, [outcome.current]));
}

/** Empties the team's queue of memories, and returns the outcomes. What is not acknowledged stays queued. */
export async function pushMemories(connection: TeamConnection, team: string, { signal, progress }: SyncObserver = {}) {
  const { replica } = connection;
  const { db } = replica;
  const all: PushOutcome[] = [];
  const total = countQueued(db, team);
  rewindFutureShareStarts(replica, team);
  const sql = `SELECT n, id FROM team_outbox WHERE team = ? AND refusal IS NULL ORDER BY n LIMIT ${MAX_CHANGES}`;
  for (let queue = db.all<OutboxRow>(sql, team); queue.length > 0; queue = db.all(sql, team)) {
    const projects = readSharedProjects(replica, team);
    const prepared: { queued: OutboxRow; change?: Change }[] = [];
    for (const queued of queue) prepared.push({ queued, change: await changeFor(replica, team, projects, queued.id) });
    const ready = db.write(() => {
      requireQueueOwner(db, connection.user.id);
      return prepared.flatMap(({ queued, change }) => {
        // It may have been forgotten or made private while the batch was prepared.
        const isCurrent = memoryById(db, queued.id)?.visibility === 'project' || change?.kind === 'retract';
        if (!change || !isCurrent) db.run('DELETE FROM team_outbox WHERE n = ?', queued.n);
        else if (change.kind === 'memory' && Buffer.byteLength(JSON.stringify(change.record)) > MAX_RECORD_BYTES) {
          const outcome = { status: 'refused', reason: TOO_LARGE } as const;
          applyOutcome(connection, team, queued, change, outcome);
          all.push(outcome);
        } else {
          noteOffered(db, team, queued.id);
          return { queued, change };
        }
        return [];
      });
    });
    const outcomes = await send(
      connection,
      team,
      ready.map(({ change }) => change),
      signal,
    );
    db.write(() => {
      for (const [at, { queued, change }] of ready.entries()) {
        const outcome = outcomes[at];
        if (outcome) applyOutcome(connection, team, queued, change, outcome);
      }
    });
    all.push(...outcomes);
    progress?.(total - countQueued(db, team), total);
  }
  return all;
}

/** Sends the messages that wait for the team, in order, and returns how many. */
export async function pushMessages(connection: TeamConnection, team: string, signal?: AbortSignal): Promise<number> {
  const { db, chat, env } = connection.replica;
  for (let count = 0; ; ) {
    const queue = outgoingMessages(chat, team, MAX_CHANGES);
    if (queue.length === 0) return count;
    requireQueueOwner(db, connection.user.id);
    const roots = chat.all<{ root: string }>(
      'SELECT DISTINCT root FROM grove_sessions WHERE root IS NOT NULL AND NOT ended',
    );
    const sanitize = createSanitizer(
      roots.map(({ root }) => root),
      homeDir(env),
    );
    const changes: Change[] = [];
    for (const { seq, correlation, body, hops, ...message } of queue) {
      const fields = { body: await sanitize(body), question: correlation === message.id, hops: hops ?? undefined };
      changes.push({ kind: 'message', message: { ...message, ...fields } });
    }
    const outcomes = await send(connection, team, changes, signal);
    for (const { reason } of outcomes) if (reason) logFault(env, 'sync', `A message was not delivered. ${reason}`);
    markSent(chat, team, queue[outcomes.length - 1]?.seq ?? 0);
    count += outcomes.length;
  }
}
