import { availableParallelism } from 'node:os';
import { join } from 'node:path';
import { defineConfig } from 'vitest/config';
import { packageRoot } from './tests/support/sandbox.mjs';

/** Adapts the source that tests import. A `vi.mock` would not do, since test files share their modules. */
const sourceUnderTest = {
  name: 'source-under-test',
  enforce: 'pre',
  transform(code, id) {
    // Built code finds the programs and the web app one folder above its own.
    if (/\/src\/.*\.ts$/.test(id) && code.includes('__dirname'))
      return code.replaceAll('__dirname', JSON.stringify(join(packageRoot, 'dist/chunks')));
    if (id.endsWith('/src/base/background.ts'))
      return code.replace("'node:child_process'", "'../../tests/support/background-spawn.mjs'");
  },
};

const FULL = { provide: { suite: 'full' }, testTimeout: 240_000, hookTimeout: 600_000 };

/** Waking Codex looks for its client among all the machine's processes, and the older grov's proxy has a fixed port. */
const NEED_THE_MACHINE = ['tests/full/chat/clients.test.ts', 'tests/full/hosts/wiring.test.ts'];

export default defineConfig({
  plugins: [sourceUnderTest],
  test: {
    globalSetup: 'tests/support/global-setup.mjs',
    setupFiles: 'tests/support/setup.mjs',
    restoreMocks: true,
    projects: [
      {
        extends: true,
        test: {
          name: 'quick',
          include: ['src/**/*.test.ts', 'editors/*/src/*.test.ts', 'tests/**/*.test.ts'],
          exclude: ['tests/full/**'],
          provide: { suite: 'quick', reusesProcesses: !process.env.REAL_PROCESSES },
          // Loading the source anew for each file would take longer than most files' tests.
          isolate: false,
          maxWorkers: availableParallelism(),
          testTimeout: 60_000,
          hookTimeout: 60_000,
        },
      },
      {
        // Real outside programs, kills, fuzzing and large inputs. `npm run test:full` installs what they need.
        extends: true,
        test: {
          ...FULL,
          name: 'full',
          // The proxy's property test is in both suites, and tries more cases in this one.
          include: ['tests/full/**/*.test.ts', 'tests/proxy/replay.test.ts'],
          exclude: NEED_THE_MACHINE,
          maxWorkers: 2,
          sequence: { groupOrder: 1 },
        },
      },
      {
        extends: true,
        test: {
          ...FULL,
          name: 'full-serial',
          include: NEED_THE_MACHINE,
          fileParallelism: false,
          sequence: { groupOrder: 2 },
        },
      },
    ],
  },
});
