// Puts a repaired store in the place of a damaged one.
import { createReadStream, createWriteStream, existsSync, fstatSync, openSync, renameSync, rmSync } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { backup, DatabaseSync } from '@photostructure/sqlite';
import { Database } from '../database';
import { isDamaged } from '../store-error';
import { findDamage } from './find-damage';
import { keptCopyPath } from './kept-copies';
import { openPages, type StoreFiles } from './pages';
import { type Salvaged, type StoreKind, salvage } from './salvage';

const LOCK_TIMEOUT_MS = 20_000;
const SIDE_FILES = ['', '-wal', '-shm', '-journal'];

/** They stay open until the process ends, since closing any descriptor of a file drops the process's locks on it. */
const openFiles = (path: string): StoreFiles => ({
  main: openSync(path, 'r'),
  wal: existsSync(`${path}-wal`) ? openSync(`${path}-wal`, 'r') : undefined,
});

function removeStore(path: string): void {
  for (const ending of SIDE_FILES) rmSync(path + ending, { force: true });
}

async function withDraft<Result>(path: string, work: (draft: string) => Result | Promise<Result>): Promise<Result> {
  const draft = `${keptCopyPath(path)}-draft`;
  try {
    return await work(draft);
  } finally {
    removeStore(draft);
  }
}

/** What a repair would save and lose. Changes nothing. */
export const previewRepair = (path: string, kind: StoreKind): Promise<Salvaged> =>
  withDraft(path, (draft) => salvage(openPages(openFiles(path)), draft, kind));

/** A connection that holds the write lock, or undefined if the store is too damaged for SQLite to lock it. */
function lockStore(path: string): InstanceType<typeof DatabaseSync> | undefined {
  const db = new DatabaseSync(path, { timeout: LOCK_TIMEOUT_MS });
  try {
    db.exec('BEGIN IMMEDIATE');
    return db;
  } catch (error) {
    db.close();
    if (isDamaged(error)) return undefined;
    throw error;
  }
}

async function keepCopy({ main, wal }: StoreFiles, kept: string): Promise<void> {
  for (const [fd, to] of [[main, kept] as const, [wal, `${kept}-wal`] as const]) {
    if (fd === undefined || fstatSync(fd).size === 0) continue;
    const from = createReadStream('', { fd, start: 0, autoClose: false });
    await pipeline(from, createWriteStream(to, { flags: 'wx', mode: 0o600, flush: true }));
  }
}

export interface Repaired extends Salvaged {
  /** Where the damaged file is now. */
  kept: string;
  notes: string[];
}

async function rebuildDraft(draft: string, kind: StoreKind, { losses }: Salvaged): Promise<string[]> {
  const db = new Database(draft, kind.keepsOwnFormat ? [] : kind.migrations);
  try {
    const notes = await kind.rebuild(db, losses);
    db.exec('PRAGMA wal_checkpoint(TRUNCATE)');
    const damage = findDamage(draft, kind);
    if (damage) throw new Error(`the repaired store is not sound either (${damage})`);
    return notes;
  } finally {
    db.close();
  }
}

/** The damaged store is left as it is until its repaired copy is whole, and has passed the check. */
export async function repairStore(path: string, kind: StoreKind): Promise<Repaired> {
  // Sessions cannot write while this is held, so none of their work goes into the store that is about to be replaced.
  const lock = lockStore(path);
  const kept = keptCopyPath(path);
  try {
    return await withDraft(path, async (draft) => {
      const files = openFiles(path);
      const salvaged = salvage(openPages(files), draft, kind);
      const notes = await rebuildDraft(draft, kind, salvaged);
      if (!lock) {
        for (const ending of SIDE_FILES) if (existsSync(path + ending)) renameSync(path + ending, kept + ending);
        renameSync(draft, path);
        return { ...salvaged, kept, notes: [...notes, 'Restart the sessions that are open.'] };
      }
      await keepCopy(files, kept);
      // SQLite's backup replaces the contents in one transaction, so programs that have the store open can go on with it.
      const source = new DatabaseSync(draft);
      const replaced = backup(source, path, { rate: -1 });
      lock.exec('ROLLBACK');
      await replaced.finally(() => source.close());
      lock.exec('PRAGMA wal_checkpoint(TRUNCATE)');
      return { ...salvaged, kept, notes };
    });
  } finally {
    lock?.close();
  }
}
