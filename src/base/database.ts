import { chmodSync, existsSync, mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { deferredWrites } from './deferred-writes';
import { cannotOpen, explainStoreError, isDiskFull, isLocked } from './store-error';

export { isLocked };

export type SqlValue = string | number | bigint | Uint8Array | null;

/** The migration at index N of a store's list upgrades it from format N to N + 1. */
export type Migration = (db: Database) => void;

type Connection = InstanceType<typeof DatabaseSync>;
type Statement = ReturnType<Connection['prepare']>;

/** How long a hook may wait for another process's write. */
export const HOOK_LOCK_TIMEOUT_MS = 50;
const DEFAULT_LOCK_TIMEOUT_MS = 20_000;
const LARGE_WAL_BYTES = 256 * 1024;

/** In place of a path, for a store that is never saved. */
export const IN_MEMORY = ':memory:';

export interface OpenOptions {
  /** For a process that exits within moments. It can then read a store on a full disk, by locking others out until then. */
  isShortLived?: boolean;
  /** Lets `shrink` work in short steps. It has an effect only when the store is created. */
  canShrink?: boolean;
}

function connect(path: string, timeout: number, pragmas = ''): Connection {
  const connection = new DatabaseSync(path, { timeout });
  try {
    // With secure_delete, text that is replaced or forgotten does not linger in free pages.
    connection.exec(`${pragmas} PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON`);
    return connection;
  } catch (error) {
    connection.close();
    throw error;
  }
}

/** One SQLite store. All changes go through `write`, which is what keeps an older Grove out of a newer store. */
export class Database {
  readonly #connection: Connection;
  readonly #statements = new Map<string, Statement>();
  readonly #format: number;
  readonly #deferred: ReturnType<typeof deferredWrites>;
  #lockTimeoutMs: number;
  #writing = false;

  constructor(
    readonly path: string,
    migrations: readonly Migration[],
    lockTimeoutMs = DEFAULT_LOCK_TIMEOUT_MS,
    { isShortLived, canShrink }: OpenOptions = {},
  ) {
    this.#format = migrations.length;
    this.#lockTimeoutMs = lockTimeoutMs;
    this.#deferred = deferredWrites(path, (change, waitForLock) =>
      this.withLockTimeout(waitForLock ? this.#lockTimeoutMs : 0, () => this.write(change)),
    );
    let connection: Connection | undefined;
    try {
      if (path !== IN_MEMORY && !existsSync(path)) {
        mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
        writeFileSync(path, '', { flag: 'a', mode: 0o600 });
      }
      try {
        connection = connect(path, lockTimeoutMs);
      } catch (error) {
        if (!isShortLived || !isDiskFull(error)) throw error;
        // Even a reader must create the -shm file, unless it is exclusive: then SQLite keeps that index in memory.
        connection = connect(path, lockTimeoutMs, 'PRAGMA locking_mode = EXCLUSIVE;');
      }
      this.#connection = connection;
      if (this.#checkFormat() < this.#format) this.#migrate(migrations, canShrink);
    } catch (cause) {
      // A server tries to open the store again at every call, and would leak a file descriptor each time.
      connection?.close();
      throw cannotOpen(path, cause);
    }
  }

  get<Row>(sql: string, ...values: SqlValue[]): Row | undefined {
    return this.#execute('get', sql, values) as Row | undefined;
  }

  all<Row>(sql: string, ...values: SqlValue[]): Row[] {
    return this.#execute('all', sql, values) as Row[];
  }

  /** The first column of the first row. */
  value<Value>(sql: string, ...values: SqlValue[]): Value | undefined {
    const row = this.get<Record<string, Value>>(sql, ...values);
    return row && Object.values(row)[0];
  }

  /** Runs one statement that writes, in the current transaction or else in its own. */
  run(sql: string, ...values: SqlValue[]): { changes: number; rowid: number } {
    const { changes, lastInsertRowid } = this.write(() => this.#execute('run', sql, values));
    return { changes: Number(changes), rowid: Number(lastInsertRowid) };
  }

  /** For schemas and pragmas. */
  exec(sql: string): void {
    try {
      this.#connection.exec(sql);
    } catch (error) {
      throw explainStoreError(this.path, error);
    }
  }

  /** Runs `change` as one transaction. A nested call joins the outer one. */
  write<Result>(change: () => Result): Result {
    if (this.#writing) {
      // SQLite rolls back by itself on a full disk. If that error was caught, the rest must not be stored alone.
      if (!this.#connection.isTransaction) throw new Error(`A change to ${this.path} failed halfway, and was undone.`);
      return change();
    }
    this.#execute('run', 'BEGIN IMMEDIATE');
    this.#writing = true;
    try {
      this.#checkFormat();
      const result = change();
      this.#execute('run', 'COMMIT');
      return result;
    } catch (error) {
      if (this.#connection.isTransaction) this.exec('ROLLBACK');
      throw error;
    } finally {
      this.#writing = false;
    }
  }

  /** Runs `query` on one snapshot of the store, whatever other processes write meanwhile. It must not write. */
  read<Result>(query: () => Result): Result {
    if (this.#connection.isTransaction) return query();
    this.#execute('run', 'BEGIN');
    try {
      return query();
    } finally {
      if (this.#connection.isTransaction) this.#execute('run', 'COMMIT');
    }
  }

  /** A write that never blocks: it is made at once if it can be, and queued while the store is locked or the disk full. */
  writeSoon(change: () => void): void {
    this.#deferred.add(change);
  }

  /** As `writeSoon`, but for a caller with a better place than memory to wait: false if the store stays locked. */
  writeUnlessLocked(change: () => void, lockTimeoutMs: number): boolean {
    if (lockTimeoutMs === 0) return this.#deferred.addUnlessLocked(change, false);
    return this.withLockTimeout(lockTimeoutMs, () => this.#deferred.addUnlessLocked(change, true));
  }

  /** Makes the writes that `writeSoon` has queued, waiting for the lock as `write` does. */
  flush(): void {
    this.#deferred.flush();
  }

  withLockTimeout<Result>(lockTimeoutMs: number, work: () => Result): Result {
    const previous = this.#lockTimeoutMs;
    this.#setLockTimeout(lockTimeoutMs);
    try {
      return work();
    } finally {
      this.#setLockTimeout(previous);
    }
  }

  close(): void {
    try {
      this.flush();
      this.#emptyLargeWal();
    } finally {
      this.#deferred.abandon();
      this.#connection.close();
    }
  }

  /**
   * Use this instead of `close` in a command or hook, whose process is about to end. It leaves the -wal and -shm files
   * in place. The last connection to close would delete them, under an exclusive lock that lasts for two disk syncs and
   * can time out another session's hook. And on a full disk nobody could create them again, not even to read.
   */
  leaveOpenUntilExit(): void {
    this.flush();
    this.#emptyLargeWal();
    // The driver closes its connections when Node ends by itself, but not on `process.exit`.
    process.once('beforeExit', () => this.#connection.isOpen && process.exit());
  }

  /**
   * The last connection to close copies the write-ahead log into the store under an exclusive lock, for longer than a
   * hook would wait if the log is large. A passive checkpoint does that copying first, and locks nobody out. It also keeps
   * the log that commands leave behind small, since each must read all of it.
   */
  #emptyLargeWal(): void {
    if ((statSync(`${this.path}-wal`, { throwIfNoEntry: false })?.size ?? 0) > LARGE_WAL_BYTES) this.emptyWal();
  }

  /** Waits for nobody, so the log stays as it is while another process reads it. */
  emptyWal(): void {
    try {
      const pages = this.get<{ log: number; checkpointed: number }>('PRAGMA wal_checkpoint(PASSIVE)');
      // While a server has the store open the file would stay large, and every command would checkpoint it again.
      if (pages?.log === pages?.checkpointed)
        this.withLockTimeout(0, () => this.get('PRAGMA wal_checkpoint(TRUNCATE)'));
    } catch {
      // The store is read-only or its disk is full. What was written is safe in the log.
    }
  }

  #setLockTimeout(lockTimeoutMs: number): void {
    if (lockTimeoutMs !== this.#lockTimeoutMs) this.exec(`PRAGMA busy_timeout = ${Math.round(lockTimeoutMs)}`);
    this.#lockTimeoutMs = lockTimeoutMs;
  }

  #execute<Method extends 'get' | 'all' | 'run'>(method: Method, sql: string, values: SqlValue[] = []) {
    try {
      const statement = this.#statements.get(sql) ?? this.#connection.prepare(sql);
      this.#statements.set(sql, statement);
      return statement[method](...values) as ReturnType<Statement[Method]>;
    } catch (error) {
      throw explainStoreError(this.path, error);
    }
  }

  /** Returns the store's format, and throws if it is newer than this build's. */
  #checkFormat(): number {
    const stored = this.value<number>('PRAGMA user_version') ?? 0;
    if (stored <= this.#format) return stored;
    throw new Error(`the store was written by a newer Grove (format ${stored}); upgrade Grove and restart the session`);
  }

  #migrate(migrations: readonly Migration[], canShrink = false): void {
    // A file left by another program may be readable by everyone.
    if (this.path !== IN_MEMORY) chmodSync(this.path, 0o600);
    // SQLite fails a change of journal mode at once, without waiting, when another process is making the same change.
    for (const deadline = performance.now() + this.#lockTimeoutMs; ; ) {
      try {
        if (canShrink && this.value('PRAGMA page_count') === 0) this.exec('PRAGMA auto_vacuum = INCREMENTAL');
        this.exec('PRAGMA journal_mode = WAL');
        break;
      } catch (error) {
        if (!isLocked(error) || performance.now() > deadline) throw error;
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1 + Math.random() * 4);
      }
    }
    this.write(() => {
      for (const migrate of migrations.slice(this.#checkFormat())) migrate(this);
      this.exec(`PRAGMA user_version = ${this.#format}`);
    });
  }
}
