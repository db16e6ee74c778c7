// Most of a short command's time goes to starting Node and loading code. A runner is a process that has done both, and
// runs one built program after another. It is not the test's own process, which must stay free to serve a fake provider.

import { fork } from 'node:child_process';
import {
  closeSync,
  existsSync,
  mkdtempSync,
  openSync,
  readFileSync,
  rmSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { packageRoot, realProcesses } from './sandbox.mjs';

const TIMEOUT_MS = 120_000;
/** More runs at once than this get real processes, since a new runner costs more than one. */
const MAX_RUNNERS = 4;
const OUTPUTS = ['stdout', 'stderr'];

const runners = new Set();
let isReusing = true;

/** Gives each command of the running test a new process: for races, for timing, and for what an exit leaves on disk. */
export function useRealProcesses() {
  isReusing = false;
  onTestFinished(() => {
    isReusing = true;
  });
}

function startRunner() {
  const folder = mkdtempSync(join(tmpdir(), 'runner-'));
  const outputs = OUTPUTS.map((name) => openSync(join(folder, name), 'a'));
  const child = fork(join(packageRoot, 'tests/support/runner-process.cjs'), [folder, join(packageRoot, 'dist')], {
    cwd: folder,
    env: { HOME: folder, LANG: 'C.UTF-8' },
    execArgv: [],
    stdio: ['ignore', ...outputs, 'ipc'],
  });
  for (const output of outputs) closeSync(output);
  child.unref();
  child.channel.unref();
  const runner = { child, path: (name) => join(folder, name), state: 'idle' };
  runners.add(runner);
  return runner;
}

/** The result comes as a file, so that a test can also wait for it synchronously. */
const hasEnded = (runner) => existsSync(runner.path('result'));

function collect(runner) {
  const { status, isExiting, workers } = JSON.parse(readFileSync(runner.path('result'), 'utf8'));
  const [stdout, stderr] = OUTPUTS.map((name) => readFileSync(runner.path(name), 'utf8'));
  rmSync(runner.path('result'));
  for (const name of OUTPUTS) truncateSync(runner.path(name));
  runner.state = 'idle';
  if (isExiting) runners.delete(runner);
  for (const { args, ...options } of workers) runDetached('worker', args, options);
  return { status, stdout, stderr };
}

function findRunner() {
  for (const runner of runners) if (runner.state === 'detached' && hasEnded(runner)) collect(runner);
  return [...runners].find(({ state }) => state === 'idle') ?? (runners.size < MAX_RUNNERS ? startRunner() : undefined);
}

/** Node reads its own variables once, the MCP server sets V8's flags, and interactive gro holds on to its input. */
const needsOwnProcess = (name, args, env) =>
  Object.keys(env).some((variable) => variable.startsWith('NODE_')) ||
  (args[0] === 'mcp' && !args.includes('--help')) ||
  (name === 'gro' && args.some((arg) => ['-i', '--interactive'].includes(arg)));

/** Undefined if the run needs a real process. */
function begin(name, args, { cwd, env, input = '', ...spawnOptions }, state = 'awaited') {
  if (!isReusing || needsOwnProcess(name, args, env) || Object.keys(spawnOptions).length > 0) return undefined;
  const runner = findRunner();
  if (!runner) return undefined;
  writeFileSync(runner.path('stdin'), input);
  runner.state = state;
  runner.deadline = process.hrtime.bigint() + BigInt(TIMEOUT_MS * 1e6);
  runner.child.send({ name: name === 'grov' ? 'cli' : name, args: args.map(String), cwd, env });
  return runner;
}

function isRunning(runner, command) {
  if (hasEnded(runner)) return false;
  if (process.hrtime.bigint() < runner.deadline) return true;
  runners.delete(runner);
  runner.child.kill('SIGKILL');
  throw new Error(`${command.join(' ')} did not end in ${TIMEOUT_MS} ms: ${readFileSync(runner.path('stderr'))}`);
}

/** As `realProcesses`, for `createSandbox`. */
export const reusedProcesses = {
  run(name, args, options) {
    const runner = begin(name, args, options);
    if (!runner) return realProcesses.run(name, args, options);
    const neverNotified = new Int32Array(new SharedArrayBuffer(4));
    while (isRunning(runner, [name, ...args])) Atomics.wait(neverNotified, 0, 0, 1);
    return collect(runner);
  },
  async runAsync(name, args, options) {
    const runner = begin(name, args, options);
    if (!runner) return realProcesses.runAsync(name, args, options);
    while (isRunning(runner, [name, ...args])) await sleep(2);
    return collect(runner);
  },
};

/** Starts a program that nobody waits for. */
export function runDetached(name, args, options) {
  // A worker may be started as its test ends, and its sandbox is removed.
  if (!begin(name, args, options, 'detached')) realProcesses.runAsync(name, args, options).catch(() => {});
}
