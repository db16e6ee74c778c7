// Empties the spool, with the captures that a hook leaves alone.
import { existsSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Backoff, backoffDelay } from '../base/backoff';
import { logFault } from '../base/fault-log';
import { takeFileLock } from '../base/file-lock';
import type { Env } from '../base/paths';
import { isStoreError } from '../base/store-error';
import { DIALECTS } from '../hosts/dialects/dialects';
import type { Grove } from '../session/grove';
import { captureSpooledTurn } from '../session/memory/capture';
import { queueEmbedding } from '../session/memory/queue-embedding';
import {
  listSpool,
  readEntry,
  removeDrafts,
  removeEntry,
  type SpoolFile,
  spoolLockPath,
  spoolPath,
} from '../session/spool/files';
import { replayWrites } from '../session/spool/replay';
import { withRealProjects } from '../session/spool/stand-in';
import type { WriteContext } from '../session/spool/write';

/** Many workers may wait, and their polling must not take the processor from the one that captures. */
const POLL: Backoff = { firstMs: 20, maxMs: 500, jitter: 0.5 };
const MAX_WAIT_FOR_CAPTURE_MS = 120_000;

/** A second capture of a turn could run into the next turn's steps, so only one process captures at a time. */
async function takeCaptureLock(env: Env): Promise<() => void> {
  const path = spoolLockPath(env);
  // Opening and closing the file would release a lock that this process holds.
  if (!existsSync(path)) writeFileSync(path, '', { flag: 'a', mode: 0o600 });
  const deadline = performance.now() + MAX_WAIT_FOR_CAPTURE_MS;
  for (let attempt = 1; ; await sleep(backoffDelay(POLL, attempt++))) {
    const release = takeFileLock(path);
    if (release) return release;
    if (performance.now() > deadline) throw new Error(`Another process holds ${path}. \`lsof\` names it.`);
  }
}

/** Returns the turn's project. A capture that is killed is made again, which changes nothing if it had been saved. */
async function captureEntry(context: WriteContext, file: SpoolFile): Promise<string | undefined> {
  const { db, env } = context.grove;
  const release = await takeCaptureLock(env);
  try {
    const { event, place: spooled, turnEnd } = readEntry(env, file) ?? {};
    const place = spooled && withRealProjects(db, spooled);
    if (event && place && turnEnd) {
      const transcripts = DIALECTS.get(event.host)?.transcripts;
      await captureSpooledTurn({ ...context, place, transcripts }, event, turnEnd).catch((error) => {
        if (isStoreError(error)) throw error;
        // Its steps stay in the log for the session's next capture, and must not block what follows them.
        logFault(env, 'late capture', error);
      });
    }
    removeEntry(env, file);
    return place?.project;
  } finally {
    release();
  }
}

/** For another session's events, whose text must not be sent with this process's keys. */
function withoutModels(grove: Grove): WriteContext {
  const settings = { ...grove.settings(), 'drift.model': 'none', 'extract.model': 'none', 'memory.embedModel': '' };
  return { grove: Object.create(grove, { settings: { value: () => settings } }), settings };
}

export interface ReplayOptions {
  /** The tag of the session whose environment this process has. Only its memories are sent to a model. */
  own?: string;
  /** Leaves the other sessions to their own workers. */
  isOwnOnly?: boolean;
  /** How long to wait for the store. By default, as long as its connection does. */
  lockTimeoutMs?: number;
}

/** Throws if the store stays locked or cannot be used, and then the rest stays in the spool. */
export async function replaySpool(grove: Grove, { own, isOwnOnly, lockTimeoutMs }: ReplayOptions = {}): Promise<void> {
  const { env } = grove;
  removeDrafts(env);
  const waiting = () => listSpool(env, isOwnOnly ? own : undefined);
  // The second round is for events that were queued behind those of the first. Later ones have their own sessions.
  for (let round = 0; round < 2; round++) {
    for (const file of waiting()) {
      if (!existsSync(spoolPath(env, file.name))) continue;
      const context = file.tag === own ? { grove, settings: grove.settings() } : withoutModels(grove);
      const write = () => replayWrites(context, file);
      if (lockTimeoutMs === undefined) write();
      else grove.db.withLockTimeout(lockTimeoutMs, write);
      const project = file.kind === 'turn' && (await captureEntry(context, file));
      if (project) await queueEmbedding(context.grove, [project]);
    }
  }
}
