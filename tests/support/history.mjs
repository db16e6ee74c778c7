// For the tests of what is learned from git, which call the importer directly because they need many imports.
import { execSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { onTestFinished } from 'vitest';
import { importCommits } from '../../src/memory/import/commits';
import { listMemories } from '../../src/memory/memory-store';
import { openVerifier } from '../../src/memory/pins/verify';
import { openGrove } from '../../src/session/grove';
import { requirePlace } from '../../src/session/places';
import { sandbox } from './test-sandbox.mjs';

export const sh = (repo, script) => execSync(script, { cwd: repo.dir, env: repo.env, stdio: 'pipe', encoding: 'utf8' });

/** A script that commits a new value of `name`, in a file of that name. */
export const setRate = (name, value, message = `Set the ${name} rate to ${value}`) =>
  `mkdir -p src && echo 'export const ${name}Rate = ${value};' > src/${name}.js && git add -A && git commit -qm '${message}'`;

export function commitLearner(repo, env = repo.env) {
  const grove = openGrove(env);
  onTestFinished(() => grove.db.close());
  const place = () => requirePlace(grove, repo.dir);
  const memories = () => [...listMemories(grove.db, place().project, true)];
  return {
    grove,
    place,
    memories,
    /** As a session's start does it. Gives each commit's title and freshness. */
    async catchUp() {
      await importCommits(grove.db, place(), env, { latest: 5000 });
      const verify = openVerifier(repo.dir, env);
      const lines = memories().map(async (memory) => `${memory.task}: ${(await verify(memory)).freshness}`);
      return (await Promise.all(lines)).sort();
    },
  };
}

export const [AIR_1, AIR_2, BUS_1] = ['Set the air rate to 1', 'Set the air rate to 2', 'Set the bus rate to 1'];
export const WHOLE = [`${AIR_1}: changed`, `${AIR_2}: current`, `${BUS_1}: current`];

/** A repository with the three commits above, which serves partial clones. */
export function origin(box) {
  const repo = box.repo('origin');
  const allowed = ['allowFilter', 'allowAnySHA1InWant'].map((name) => `git config uploadpack.${name} true`);
  sh(repo, [setRate('air', 1), setRate('air', 2), setRate('bus', 1), ...allowed].join(' && '));
  return repo;
}

export function clone(options, box = sandbox()) {
  box.git('clone', '-q', ...options, `file://${origin(box).dir}`, 'shop');
  return box.at('shop');
}

export const packs = (repo) => readdirSync(repo.path('.git/objects/pack'));
