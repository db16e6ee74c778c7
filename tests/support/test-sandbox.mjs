import { inject, onTestFinished } from 'vitest';
import { reusedProcesses } from './runners.mjs';
import { createSandbox, realProcesses } from './sandbox.mjs';

/** A sandbox for a whole file, which must remove it. In the quick suite its commands run in reused processes. */
export const sharedSandbox = () => createSandbox(inject('reusesProcesses') ? reusedProcesses : realProcesses);

function removedAfterTest(box) {
  onTestFinished(box.remove);
  return box;
}

/** A sandbox that is removed when the running test ends. */
export const sandbox = () => removedAfterTest(sharedSandbox());

/** As `sandbox`, with a new process for each command: for tests of start-up, exit, races and what is left on disk. */
export const processSandbox = () => removedAfterTest(createSandbox(realProcesses));
