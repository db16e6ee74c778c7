// A node's own copies of the teams' memories, for search. Each can be deleted while the node is down.
import { join } from 'node:path';
import { setImmediate as breathe } from 'node:timers/promises';
import type { Database } from '../../base/database';
import { errorMessage } from '../../base/errors';
import { addProject, projectById } from '../../base/project';
import { readMark, saveMark } from '../../memory/import/marks';
import { deleteMemory, listMemories, memoryById } from '../../memory/memory-store';
import { openStore } from '../../session/store';
import { type LogEntry, type Position, START } from '../../sync/protocol';
import { noteRetracted, scrubRetracted } from '../../sync/scrub';
import { storeMemories } from '../../sync/store-memories';
import type { Logger } from './engine';
import { readLog } from './log';
import { type Chore, sparingly } from './sparingly';
import type { TeamStore } from './store';

/** Changes that come within this time are indexed together, unless someone asks for the replica first. */
const SETTLE_MS = 500;
/** Word from other nodes may be lost, and a retraction must reach this node's files all the same. */
const RECHECK_MS = 60_000;
/** Entries between two turns of the event loop. */
const SLICE = 250;

interface ServerReplica {
  db: Database;
  scrubbing: Chore;
  /** The latest catching-up. Each waits for the one before. */
  work: Promise<unknown>;
}

const MARK = 'team log';

const positionOf = (db: Database): Position => JSON.parse(readMark(db, MARK) ?? 'null') ?? START;

function apply({ db, scrubbing }: ServerReplica, entries: readonly LogEntry[]): void {
  const arrivals = entries.filter((entry) => entry.kind === 'memory');
  for (const { project } of arrivals) if (!projectById(db, project.id)) addProject(db, project, []);
  storeMemories(
    db,
    arrivals.map((entry) => ({ entry, project: entry.project.id })),
  );
  for (const entry of entries) {
    if (entry.kind !== 'retract' || !memoryById(db, entry.id)) continue;
    deleteMemory(db, entry.id);
    noteRetracted(db);
    scrubbing.request();
  }
}

async function catchUp(store: TeamStore, team: string, replica: ServerReplica, stopping: AbortSignal): Promise<void> {
  const { db } = replica;
  for (let more = true; more && !stopping.aborted; await breathe()) {
    const from = positionOf(db);
    const page = await readLog(store.sql, team, from, undefined, SLICE);
    more = page.more;
    if (page.next === from) return;
    db[page.more ? 'writeBulk' : 'write'](() => {
      // Another node on this machine may have got there first.
      if (positionOf(db).seq !== from.seq) more = true;
      else {
        if (page.rewound) for (const { id } of listMemories(db, undefined, true)) deleteMemory(db, id);
        apply(
          replica,
          page.entries.map(({ body }) => JSON.parse(body)),
        );
        saveMark(db, MARK, JSON.stringify(page.next));
      }
    });
  }
}

/** Keeps a replica of every team up to date until `stopping` aborts. */
export function followTeams(store: TeamStore, folder: string, stopping: AbortSignal, log: Logger) {
  const replicas = new Map<string, ServerReplica>();
  const waiting = new Set<string | undefined>();
  const failed = (error: unknown) => log('error', 'replica', { message: errorMessage(error) });
  let timer: NodeJS.Timeout | undefined;

  function open(team: string): ServerReplica {
    const db = openStore({ GROV_HOME: join(folder, team) });
    const scrubbing = sparingly(() => scrubRetracted(db), failed);
    // The last run may have been killed with one due.
    scrubbing.request();
    return { db, scrubbing, work: Promise.resolve() };
  }

  async function replica(team: string): Promise<Database> {
    const own = replicas.get(team) ?? open(team);
    replicas.set(team, own);
    const work = own.work.then(() => catchUp(store, team, own, stopping));
    own.work = work.catch(() => {});
    await work;
    return own.db;
  }

  async function follow(): Promise<void> {
    const all = waiting.has(undefined) ? await store.sql.selectFrom('teams').select('id').execute() : [];
    const teams = new Set([...waiting, ...all.map(({ id }) => id)]);
    waiting.clear();
    for (const team of teams) if (team && !stopping.aborted) await replica(team).catch(failed);
  }

  function hear(team?: string): void {
    waiting.add(team);
    timer ??= setTimeout(async () => {
      await follow().catch(failed);
      timer = undefined;
      if (waiting.size > 0 && !stopping.aborted) hear([...waiting][0]);
    }, SETTLE_MS);
  }

  const stop = store.listen(hear);
  const recheck = setInterval(hear, RECHECK_MS);
  hear();
  return {
    replica,
    async close(): Promise<void> {
      stop();
      clearInterval(recheck);
      clearTimeout(timer);
      for (const { db, scrubbing, work } of replicas.values()) {
        await work;
        await scrubbing.finish();
        db.close();
      }
    },
  };
}
