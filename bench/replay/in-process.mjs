// Reaches Grove by calling the hooks' own handler in this process, from the source, for fitting. The clock moves only
// when it is told to, chance is seeded and the background worker's jobs run in line, so two runs say the same.
import childProcess from 'node:child_process';
import { EventEmitter } from 'node:events';
import { loadSource, requireFromPackage } from '../load-source.mjs';
import { seededRandom } from '../recall/data.mjs';
import { openGitCache } from './git-cache.mjs';
import { addedContext } from './play.mjs';

const MODULES = ['hosts/answer-hook', 'jobs/handlers', 'jobs/replay-spool', 'jobs/worker', 'session/grove'];

/** `gitCacheFile` keeps git's answers for later runs on the same clone. */
export function openInProcess(_box, { cwd, env }, gitCacheFile) {
  let now = 0;
  const FakeDate = new Proxy(Date, {
    construct: (real, args) => new real(...(args.length > 0 ? args : [now])),
    get: (real, name) => (name === 'now' ? () => now : real[name]),
  });

  const workers = [];
  function spawn(program, args, options) {
    if (!args[0].endsWith('worker.js')) return childProcess.spawn(program, args, options);
    const worker = Object.assign(new EventEmitter(), { args, unref() {} });
    workers.push(worker);
    return worker;
  }

  const gitCache = openGitCache(gitCacheFile, cwd);
  const processes = { ...childProcess, spawn, spawnSync: gitCache.spawnSync };
  const require = (name) => (/^(node:)?child_process$/.test(name) ? processes : requireFromPackage(name));
  let ids = 0;
  const source = loadSource(MODULES, {
    Date: FakeDate,
    // Names in chat are drawn at random, and so is the project's id, from which those of its commits are made.
    Math: Object.create(Math, { random: { value: seededRandom(1).next } }),
    crypto: { randomUUID: () => `00000000-0000-4000-8000-${String(++ids).padStart(12, '0')}` },
    // A session is live for as long as its hook's parent is. That is this process, whatever started it.
    process: new Proxy(process, { get: (real, name) => (name === 'ppid' ? real.pid : real[name]) }),
    require: Object.assign(require, requireFromPackage),
  });
  const grove = source.openGrove(env);

  const runWorker = ({ args: [, role, own] }) =>
    role === 'spool' ? source.replaySpool(grove, { own }) : source.drainQueue(grove, source.JOB_HANDLERS);

  return {
    setClock(at) {
      now = at;
    },
    async hook(payload) {
      // Steps are put in order by their times.
      now++;
      const answer = await source.answerHook(grove, 'claude', payload);
      while (workers.length > 0) await runWorker(workers.shift());
      return addedContext(answer);
    },
    close() {
      grove.close();
      gitCache.save();
    },
  };
}
