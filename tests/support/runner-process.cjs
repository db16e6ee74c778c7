// Runs the built programs inside this process, one at a time, for runners.mjs. Each run gets its own arguments,
// environment, folder and input, and ends as a process would: when nothing is left on the event loop.
const childProcess = require('node:child_process');
const { subscribe } = require('node:diagnostics_channel');
const { EventEmitter } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const { basename, join } = require('node:path');

const [folder, dist] = process.argv.slice(2);
const [chunks] = /chunks-\w+/.exec(fs.readFileSync(join(dist, 'index.js'), 'utf8'));

/** The run in progress, with all that the end of a real process would take away. */
let run;

/**
 * The driver keeps a closed store's files open until its statements are garbage-collected, and then checkpoints it. So
 * that this cannot happen at a random moment of a test, statements are kept for as long as their sandbox's home exists.
 * To later commands it is as if a server had the store open.
 */
const statementsByHome = new Map();

const sqlite = require('@photostructure/sqlite');

class TrackedDatabase extends sqlite.DatabaseSync {
  constructor(...args) {
    super(...args);
    run.databases.push(this);
  }

  prepare(...args) {
    const statement = super.prepare(...args);
    run.statements.push(statement);
    return statement;
  }
}

require.cache[require.resolve('@photostructure/sqlite')].exports = { ...sqlite, DatabaseSync: TrackedDatabase };

for (const name of ['setTimeout', 'setInterval']) {
  const startTimer = globalThis[name];
  globalThis[name] = (...args) => {
    const timer = startTimer(...args);
    run?.timers.push(timer);
    return timer;
  };
}

subscribe('net.client.socket', ({ socket }) => run?.sockets.push(socket));

// A hook ends right after it starts the background worker, so the worker can wait for a runner of its own until then.
const { spawn } = childProcess;
childProcess.spawn = (file, args, options) => {
  const isWorker = run.name === 'hook' && basename(args[0] ?? '') === 'worker.js' && options.stdio[0] === 'ignore';
  if (!isWorker) return spawn(file, args, options);
  run.workers.push({ args: args.slice(1), cwd: options.cwd, env: options.env });
  return Object.assign(new EventEmitter(), { unref() {} });
};

// A lowered priority cannot be raised again for the next run.
os.setPriority = () => {};

Object.defineProperty(process, 'stdin', {
  get() {
    run.stdin ??= fs.createReadStream('', { fd: 0, autoClose: false });
    return run.stdin;
  },
});

const listListeners = (emitter) =>
  emitter.eventNames().flatMap((event) => emitter.rawListeners(event).map((listener) => ({ event, listener })));

/** Grove orders events by their millisecond, and a real process never shares one with what a test did before or after it. */
function waitForNextMillisecond() {
  for (const now = Date.now(); Date.now() === now; );
}

function begin({ name, args, cwd, env }) {
  waitForNextMillisecond();
  for (const home of statementsByHome.keys()) if (!fs.existsSync(home)) statementsByHome.delete(home);
  const statements = statementsByHome.get(env.HOME) ?? [];
  statementsByHome.set(env.HOME, statements);
  run = { name, databases: [], statements, timers: [], sockets: [], workers: [], listeners: listListeners(process) };
  // An opened file gets the lowest free descriptor.
  fs.closeSync(0);
  if (fs.openSync(join(folder, 'stdin'), 'r') !== 0) throw new Error('The runner could not replace its input.');
  for (const variable of Object.keys(process.env)) delete process.env[variable];
  Object.assign(process.env, env);
  process.chdir(cwd);
  process.argv = [process.execPath, join(dist, `${name}.js`), ...args];
  process.channel.unref();
  const entry = join(dist, chunks, `${name}.js`);
  delete require.cache[entry];
  require(entry);
}

function report(status, isExiting) {
  waitForNextMillisecond();
  fs.writeFileSync(join(folder, 'draft'), JSON.stringify({ status, isExiting, workers: run.workers }));
  fs.renameSync(join(folder, 'draft'), join(folder, 'result'));
  run = undefined;
}

function end() {
  for (const { event, listener } of listListeners(process)) {
    if (run.listeners.some((earlier) => earlier.listener === listener)) continue;
    process.off(event, listener);
    if (event === 'exit') listener(process.exitCode ?? 0);
  }
  for (const stream of [process.stdout, process.stderr]) stream.removeAllListeners('error');
  for (const timer of run.timers) clearTimeout(timer);
  for (const socket of run.sockets) socket.destroy();
  for (const db of run.databases) if (db.isOpen) db.close();
  const status = process.exitCode ?? 0;
  process.exitCode = undefined;
  process.chdir(folder);
  process.channel.ref();
  report(status, false);
}

process.on('message', begin);
process.on('beforeExit', () => run && end());
// Node prints the error only after the exit is reported, which is too late for the test to read it.
process.on('uncaughtExceptionMonitor', (error) => console.error(error));
process.on('exit', (status) => run && report(status, true));
process.on('disconnect', () => {
  run = undefined;
  process.exit();
});
