import { inject, onTestFinished } from 'vitest';
import { reusedProcesses } from './runners.mjs';
import { createSandbox, realProcesses } from './sandbox.mjs';

/**
 * A sandbox for a whole file, which must remove it. In the quick suite its commands run in reused processes, and it may be
 * under /dev/shm. A test that needs a real disk asks for `onDisk`.
 */
export const sharedSandbox = ({ onDisk = false } = {}) =>
  createSandbox({
    processes: inject('reusesProcesses') ? reusedProcesses : realProcesses,
    parent: inject('scratch')[onDisk ? 'disk' : 'temporary'],
  });

/** A sandbox that is removed when the running test ends. */
export function sandbox(options) {
  const box = sharedSandbox(options);
  onTestFinished(box.remove);
  return box;
}
