import { execFile } from 'node:child_process';
import { programPath } from '../../base/paths';

/**
 * Removes erased text from a SQLite file and its -wal file. `secure_delete` is not enough for that: it zeroes a deleted
 * row, but not the copies that SQLite left behind when it moved the row between pages. Only a rewrite of the whole file
 * drops those. That takes seconds in a large file, so a child process does it while the server goes on answering.
 *
 * The caller must hold back its own writes to the file meanwhile, since waiting for SQLite's lock blocks the event loop.
 */
export const scrubFile = (path: string): Promise<void> =>
  new Promise((resolve, reject) => {
    execFile(process.execPath, [programPath('scrub'), path], { windowsHide: true }, (error, _stdout, stderr) =>
      error ? reject(new Error(`Erased text is still in ${path}: ${stderr || error.message}`)) : resolve(),
    );
  });

/** Runs each task once all earlier ones have ended, whether or not they failed. */
export type SerialQueue = <Result>(task: () => Result | Promise<Result>) => Promise<Result>;

export function serialQueue(): SerialQueue {
  let last: Promise<unknown> = Promise.resolve();
  return (task) => {
    const result = last.then(task);
    last = result.catch(() => {});
    return result;
  };
}
