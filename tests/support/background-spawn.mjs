// The `spawn` of src/base/background.ts when a test imports it. A background program would outlive most tests and race
// with them, so it starts only in an environment that has WITH_BACKGROUND.
import { spawn as spawnProcess } from 'node:child_process';
import { EventEmitter } from 'node:events';
import { inject } from 'vitest';
import { runDetached } from './runners.mjs';
import { program } from './sandbox.mjs';

export const WITH_BACKGROUND = { GROVE_TEST_BACKGROUND: '1' };

export function spawn(file, [script, ...args], options) {
  const { cwd, env, stdio } = options;
  if (env.GROVE_TEST_BACKGROUND) {
    const fitsRunner = inject('reusesProcesses') && script === program('worker') && stdio[0] === 'ignore';
    if (!fitsRunner) return spawnProcess(file, [script, ...args], options);
    runDetached('worker', args, { cwd, env });
  }
  return Object.assign(new EventEmitter(), { unref() {} });
}
