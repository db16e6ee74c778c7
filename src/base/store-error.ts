// SQLite's errors say neither which file failed nor what to do, and a full disk often shows only as "disk I/O error".
import { constants } from 'node:os';
import { errorCode, errorMessage } from './errors';

interface SqliteError {
  sqliteCode?: number;
  systemErrno?: number;
}

const BUSY = 5;
const READONLY = 8;
const IOERR = 10;
const CORRUPT = 11;
const FULL = 13;
const CANTOPEN = 14;
const NOTADB = 26;
/** Any other code is about a statement, and its error is passed on unchanged. */
const FILE_ERROR_CODES = [BUSY, READONLY, IOERR, CORRUPT, FULL, CANTOPEN, NOTADB];

export const isLocked = (error: unknown): boolean => /database (table )?is locked/.test(errorMessage(error));

/** A value that is not the JSON it should be counts too, since an index may have to read it. */
export const isDamaged = (error: unknown): boolean =>
  /malformed (JSON|database)|image is malformed|not a database|unsupported file format|fts5: corrupt/.test(
    errorMessage(error),
  );

/** Recognises both SQLite's errors and Node's. An exhausted quota counts too. */
export function isDiskFull(error: unknown): boolean {
  if (!error) return false;
  const { sqliteCode, systemErrno, cause } = error as SqliteError & Error;
  const { ENOSPC, EDQUOT } = constants.errno;
  if (sqliteCode === FULL || (systemErrno && [ENOSPC, EDQUOT].includes(systemErrno))) return true;
  return errorCode(error) === 'ENOSPC' || errorCode(error) === 'EDQUOT' || isDiskFull(cause);
}

class StoreError extends Error {}

/** Whether the store's file is at fault (locked, damaged, on a full disk), and not the statement. */
export const isStoreError = (error: unknown): boolean => error instanceof StoreError;

function describe(failure: string, cause: unknown, advice: string): Error {
  const rest = isDiskFull(cause)
    ? 'the disk is full. Free some space and try again.'
    : `${errorMessage(cause)}. ${isDamaged(cause) ? '`grov repair` saves all that can be read.' : advice}`;
  return new StoreError(`${failure}: ${rest}`, { cause });
}

export const explainStoreError = (path: string, error: unknown): unknown =>
  // The driver leaves the code out of an error that comes between two rows.
  FILE_ERROR_CODES.includes((error as SqliteError | undefined)?.sqliteCode ?? 0) ||
  /image is malformed/.test(errorMessage(error))
    ? describe(`Cannot use ${path}`, error, 'See `grov doctor`.')
    : error;

export const cannotOpen = (path: string, error: unknown): Error =>
  describe(
    `Cannot open ${path}`,
    error instanceof StoreError ? error.cause : error,
    'Nothing was changed; see `grov doctor`.',
  );
