import { execFile } from 'node:child_process';
import { programPath } from '../paths';

const DEFAULT_TIMEOUT_MS = 20_000;

/** Removes erased text from a SQLite file and its -wal file, in a child process. See `zeroUnusedBytes`. */
export const scrubFile = (path: string, timeoutMs = DEFAULT_TIMEOUT_MS): Promise<void> =>
  new Promise((resolve, reject) => {
    const args = [programPath('scrub'), path, String(timeoutMs)];
    execFile(process.execPath, args, { windowsHide: true }, (error, _stdout, stderr) =>
      error ? reject(new Error(`Erased text is still in ${path}: ${stderr || error.message}`)) : resolve(),
    );
  });
