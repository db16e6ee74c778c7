import { accessSync, constants, existsSync, statfsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { type Database, isLocked } from '../../base/database';
import { errorMessage } from '../../base/errors';
import { dueJob, failedJobs, needsWorker } from '../../base/job-queue';
import { type Env, programPath } from '../../base/paths';
import { findDamage } from '../../base/repair/find-damage';
import { keptCopies } from '../../base/repair/kept-copies';
import type { StoreKind } from '../../base/repair/salvage';
import { loadSettings } from '../../base/settings';
import { quoteWord } from '../../base/shell/quote';
import { isDamaged } from '../../base/store-error';
import { plural } from '../../base/text';
import { CHAT_STORE } from '../../chat/repair';
import { chatPath, openChat } from '../../chat/store';
import { spentToday } from '../../models/daily-cap';
import { dollars } from '../../models/usage';
import { MEMORY_STORE } from '../../session/repair';
import { openStore, storePath } from '../../session/store';
import { chatFindings } from './chat';
import type { DoctorCheck, DoctorFinding } from './check';

interface CheckedStore {
  name: string;
  path(env: Env): string;
  kind: StoreKind;
  open?(env: Env, lockTimeoutMs: number): Database;
  /** Looks at the contents of a store that has passed the integrity check. */
  inspect?(db: Database, env: Env): Iterable<DoctorFinding | string>;
}

const TIMEOUT_MS = 3000;
/** Past this size every page is still read, but the indexes are not matched against their tables row by row. */
const THOROUGH_BYTES = 100e6;

const STUCK_MS = 60 * 60_000;

/** Only the main queue. The jobs of other queues belong to one session, and expire with it. */
function* stuckJobs(db: Database): Iterable<DoctorFinding> {
  const now = Date.now();
  const job = dueJob(db, now);
  if (!job || job.run_at > now - STUCK_MS || !needsWorker(db, now)) return;
  yield {
    problem: `A job (${job.kind}) has been due for over an hour, and no worker is running.${job.error ? ` It last failed with: ${job.error}` : ''}`,
    fix: `Start a session, or run \`node ${quoteWord(programPath('worker'))}\`.`,
  };
}

function* spentCap(db: Database, env: Env): Iterable<DoctorFinding> {
  const spent = spentToday(db, Date.now());
  const cap = spent > 0 ? loadSettings(env).dailyCap : Infinity;
  if (spent < cap) return;
  yield {
    problem: `Grove's own calls have spent today's cap of ${dollars(cap)}, so there are no drift scores or written memories.`,
    fix: 'Wait for midnight, or raise it: `grov config dailyCap DOLLARS`.',
  };
}

function* failedJobFindings(db: Database): Iterable<DoctorFinding> {
  const jobs = failedJobs(db);
  for (const kind of new Set(jobs.map((job) => job.kind))) {
    const sameKind = jobs.filter((job) => job.kind === kind);
    yield {
      problem: `${plural(sameKind.length, `${kind} job`)} failed for good: ${sameKind.at(-1)?.error ?? 'the worker was killed'}`,
      fix: 'Remove the cause. `grov gc` clears failed jobs.',
    };
  }
}

const memoryFindings = (db: Database, env: Env) => [...failedJobFindings(db), ...stuckJobs(db), ...spentCap(db, env)];

const STORES: CheckedStore[] = [
  { name: 'Memory store', path: storePath, kind: MEMORY_STORE, open: openStore, inspect: memoryFindings },
  { name: 'Chat store', path: chatPath, kind: CHAT_STORE, open: openChat, inspect: chatFindings },
];

function isWritable(path: string): boolean {
  try {
    accessSync(path, constants.R_OK | constants.W_OK);
    return (statSync(path).mode & 0o200) !== 0;
  } catch {
    return false;
  }
}

function* permissionFindings(path: string): Iterable<DoctorFinding> {
  for (const file of [dirname(path), path, `${path}-wal`, `${path}-shm`].filter(existsSync)) {
    const fix = `Run \`chmod ${file === dirname(path) ? 700 : 600} ${quoteWord(file)}\`.`;
    if (!isWritable(file)) yield { problem: `${file} cannot be written.`, fix };
    else if (process.platform !== 'win32' && file !== dirname(path) && statSync(file).mode & 0o077) {
      yield { problem: `${file} is open to other users.`, fix };
    }
  }
}

/** With less than this, saving one turn may fail. */
const MIN_FREE_BYTES = 1024 * 1024;

function fullDiskFinding(folder: string): DoctorFinding | undefined {
  const disk = existsSync(folder) ? statfsSync(folder) : undefined;
  // Some network file systems report no size.
  if (!disk?.blocks || disk.bavail * disk.bsize >= MIN_FREE_BYTES) return undefined;
  return { problem: `The disk that holds ${folder} is full, so nothing is saved.`, fix: 'Free some space.' };
}

const REPAIR = 'Run `grov repair`. It keeps the old file, and saves all that can be read.';

function suggestFix(path: string, error: unknown): string {
  if (/newer Grove/.test(errorMessage(error))) return 'Upgrade Grove: `npm install -g grove-agents`.';
  if (isLocked(error)) return `End the program that holds it; \`lsof ${quoteWord(path)}\` names it.`;
  return isDamaged(error) ? REPAIR : 'Check its permissions and the free disk space.';
}

export const storeCheck = ({ name, path: storeFile, kind, open, inspect }: CheckedStore): DoctorCheck => ({
  name,
  fix: 'Check the permissions of its folder.',
  *run(env) {
    const path = storeFile(env);
    yield* permissionFindings(path);
    const fullDisk = fullDiskFinding(dirname(path));
    if (fullDisk) return yield fullDisk;
    if (!existsSync(path)) return yield 'Not created yet.';
    if (!isWritable(path)) return;
    let db: Database | undefined;
    try {
      const damage = findDamage(path, kind, statSync(path).size > THOROUGH_BYTES);
      if (damage) return yield { problem: `Cannot use ${path}: it is damaged (${damage}).`, fix: REPAIR };
      db = open?.(env, TIMEOUT_MS);
      db?.write(() => {});
      yield `${path}, ${(statSync(path).size / 1e6).toFixed(1)} MB`;
      for (const copy of keptCopies(path)) yield `A repair kept ${copy}. Delete it when you no longer need it.`;
      if (db && inspect) yield* inspect(db, env);
    } catch (error) {
      const cause = (error as Error).cause ?? error;
      yield { problem: `Cannot use ${path}: ${errorMessage(cause)}.`, fix: suggestFix(path, cause) };
    } finally {
      db?.close();
    }
  },
});

export const STORE_CHECKS = STORES.map(storeCheck);
