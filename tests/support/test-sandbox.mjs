import { inject, onTestFinished } from 'vitest';
import { reusedProcesses } from './runners.mjs';
import { createSandbox, realProcesses } from './sandbox.mjs';

/** A sandbox for a whole file, which must remove it. In the quick suite its commands run in reused processes. */
export const sharedSandbox = () => createSandbox(inject('reusesProcesses') ? reusedProcesses : realProcesses);

/** A sandbox that is removed when the running test ends. */
export function sandbox() {
  const box = sharedSandbox();
  onTestFinished(box.remove);
  return box;
}
