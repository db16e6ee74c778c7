// A node's own copies of the teams' memories, for search. Each can be deleted while the node is down.
import { join } from 'node:path';
import { setImmediate as yieldToEventLoop } from 'node:timers/promises';
import type { Database } from '../../base/database';
import { errorMessage } from '../../base/errors';
import { addProject, projectById } from '../../base/project';
import { scrubFile } from '../../base/scrub/scrub-file';
import { readMark, saveMark } from '../../memory/import/marks';
import { deleteMemory, listMemories, memoryById } from '../../memory/memory-store';
import { openStore } from '../../session/store';
import { type LogEntry, type Position, START } from '../../sync/protocol';
import { markScrubDue, pendingScrub } from '../../sync/scrub';
import { storeMemories } from '../../sync/store-memories';
import { type Logger, SCRUB_TIMEOUT_MS, type Sql } from './engine';
import { readLog, retractedAfter } from './log';
import { type SerialQueue, serialQueue } from './serial-queue';
import type { TeamStore } from './store';

/** Changes that come within this time are indexed together, unless someone asks for the replica first. */
const DEBOUNCE_MS = 500;
/** A notification from another node may be lost, and a retraction must reach this node's files all the same. */
const RECHECK_MS = 60_000;
/** Entries between two turns of the event loop. */
const PAGE_ENTRIES = 250;
const POSITION_MARK = 'team log';

interface SearchReplica {
  team: string;
  db: Database;
  /** Every change goes through this, so a page that was read before a retraction is never stored after its erasure. */
  enqueue: SerialQueue;
}

const readPosition = (db: Database): Position => JSON.parse(readMark(db, POSITION_MARK) ?? 'null') ?? START;

function eraseMemory(db: Database, id: string): void {
  if (!memoryById(db, id)) return;
  db.write(() => {
    deleteMemory(db, id);
    markScrubDue(db);
  });
}

function applyEntries(db: Database, entries: readonly LogEntry[]): void {
  const arrivals = entries.filter((entry) => entry.kind === 'memory');
  for (const { project } of arrivals) if (!projectById(db, project.id)) addProject(db, project, []);
  storeMemories(
    db,
    arrivals.map((entry) => ({ entry, project: entry.project.id })),
  );
  for (const entry of entries) if (entry.kind === 'retract') eraseMemory(db, entry.id);
}

/** Returns whether the log has more. */
async function applyNextPage(sql: Sql, { team, db }: SearchReplica): Promise<boolean> {
  const from = readPosition(db);
  const page = await readLog(sql, team, from, undefined, PAGE_ENTRIES);
  if (page.next === from) return false;
  return db.write(() => {
    // Another node on this machine may have got there first.
    if (readPosition(db).seq !== from.seq) return true;
    if (page.rewound) for (const { id } of listMemories(db, undefined, true)) eraseMemory(db, id);
    applyEntries(
      db,
      page.entries.map(({ body }) => JSON.parse(body)),
    );
    saveMark(db, POSITION_MARK, JSON.stringify(page.next));
    return page.more;
  });
}

/** Removes the text of every retracted memory from the replica's files, without waiting for it to index the whole log. */
async function eraseRetracted(sql: Sql, replica: SearchReplica): Promise<void> {
  const { team, db } = replica;
  // Reading a page also finds out whether the log was restored from a backup, which makes the position meaningless.
  if (await applyNextPage(sql, replica))
    for (const id of await retractedAfter(sql, team, readPosition(db).seq)) eraseMemory(db, id);
  const markDone = pendingScrub(db);
  if (!markDone) return;
  await scrubFile(db.path, SCRUB_TIMEOUT_MS);
  markDone();
}

/** Keeps a replica of every team up to date until `stopping` aborts. */
export function followTeams(store: TeamStore, folder: string, stopping: AbortSignal, log: Logger) {
  const replicas = new Map<string, SearchReplica>();
  /** Undefined stands for all teams. */
  const changedTeams = new Set<string | undefined>();
  const logFailure = (error: unknown) => log('error', 'replica', { message: errorMessage(error) });
  const enqueueUpdate = serialQueue();
  let timer: NodeJS.Timeout | undefined;

  function open(team: string): SearchReplica {
    const replica = replicas.get(team) ?? {
      team,
      db: openStore({ GROV_HOME: join(folder, team) }),
      enqueue: serialQueue(),
    };
    replicas.set(team, replica);
    return replica;
  }

  async function catchUp(team: string): Promise<Database> {
    const replica = open(team);
    while (!stopping.aborted && (await replica.enqueue(() => applyNextPage(store.sql, replica))))
      await yieldToEventLoop();
    return replica.db;
  }

  async function finishErasures(team: string): Promise<void> {
    const replica = open(team);
    await replica.enqueue(() => eraseRetracted(store.sql, replica));
  }

  /** Erasures come first: those of other nodes, and those that an earlier run of this one was killed in. */
  async function updateChangedTeams(): Promise<void> {
    timer = undefined;
    const all = changedTeams.has(undefined) ? await store.sql.selectFrom('teams').select('id').execute() : [];
    const teams = new Set([...changedTeams, ...all.map(({ id }) => id)].flatMap((team) => team ?? []));
    changedTeams.clear();
    for (const team of teams) await finishErasures(team).catch(logFailure);
    for (const team of teams) await catchUp(team).catch(logFailure);
  }

  const update = () => enqueueUpdate(updateChangedTeams).catch(logFailure);

  function onChange(team?: string): void {
    changedTeams.add(team);
    timer ??= setTimeout(update, DEBOUNCE_MS);
  }

  const stopListening = store.listen(onChange);
  const recheck = setInterval(onChange, RECHECK_MS);
  onChange();
  return {
    catchUp,
    finishErasures,
    /** Call it after `stopping` has aborted. It leaves no retracted text behind, unless the database is out of reach. */
    async close(): Promise<void> {
      stopListening();
      clearInterval(recheck);
      clearTimeout(timer);
      changedTeams.add(undefined);
      await update();
      for (const { db, enqueue } of replicas.values()) await enqueue(() => db.close());
    },
  };
}
