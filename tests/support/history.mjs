// For the tests of what is learned from git, which call the importer directly because they need many imports.
import { execSync } from 'node:child_process';
import { onTestFinished } from 'vitest';
import { importCommits } from '../../src/memory/import/commits';
import { listMemories } from '../../src/memory/memory-store';
import { openVerifier } from '../../src/memory/pins/verify';
import { openGrove } from '../../src/session/grove';
import { requirePlace } from '../../src/session/places';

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
