// Reaches Grove by calling the hooks' own handler in this process, from the source, for fitting. The clock moves only
// when it is told to and background jobs run in line, so two runs give the same result on any machine.
import childProcess from 'node:child_process';
import { EventEmitter } from 'node:events';
import { openGitCache } from './git-cache.mjs';
import { loadSource, requireFromPackage } from './load-source.mjs';
import { addedContext } from './play.mjs';

const MODULES = [
  'hosts/answer-hook',
  'jobs/handlers',
  'jobs/worker',
  'memory/import/commits',
  'session/grove',
  'session/places',
];

/** `gitCacheFile` keeps git's answers for later runs on the same clone. */
export function openInProcess(_box, { cwd, env }, gitCacheFile) {
  let now = 0;
  let isWorkerWanted = false;
  const FakeDate = new Proxy(Date, {
    construct: (real, args) => new real(...(args.length > 0 ? args : [now])),
    get: (real, name) => (name === 'now' ? () => now : real[name]),
  });

  function spawn(program, args, options) {
    if (!args.includes('lane')) return childProcess.spawn(program, args, options);
    isWorkerWanted = true;
    return Object.assign(new EventEmitter(), { unref() {} });
  }

  const gitCache = openGitCache(gitCacheFile, cwd);
  const processes = { ...childProcess, spawn, spawnSync: gitCache.spawnSync };
  const source = loadSource(MODULES, {
    Date: FakeDate,
    require: Object.assign(
      (name) => (name === 'node:child_process' ? processes : requireFromPackage(name)),
      requireFromPackage,
    ),
  });
  const grove = source.openGrove(env);

  return {
    setClock(at) {
      now = at;
    },
    async hook(payload) {
      // Steps are put in order by their times.
      now++;
      const answer = await source.answerHook(grove, 'claude', payload);
      if (isWorkerWanted) await source.drainQueue(grove, source.JOB_HANDLERS);
      isWorkerWanted = false;
      return addedContext(answer);
    },
    importCommits: () => source.importCommits(grove.db, source.requirePlace(grove, cwd), env),
    close() {
      grove.close();
      gitCache.save();
    },
  };
}
