import { inSteps } from '../../base/in-steps';
import { allProjects } from '../../base/project';
import { oneLine, plural } from '../../base/text';
import { reindexMemories } from '../../memory/indexing';
import { countMemories } from '../../memory/memory-store';
import { dropSomeVectors } from '../../search/semantic/vector-store';
import { defineCommand } from '../command';
import { print } from '../output';
import { progressBar } from '../progress';
import { placeIfAny, withGrove } from './with-grove';

export const command = defineCommand({
  about:
    'Rebuilds the search index of every project from its memories. Sessions may go on meanwhile.\nWith an embedding model set, also embeds what this project lacks.',
  example: 'grov reindex',
  options: { vectors: { about: 'Delete the vectors too, of every model' } },
  run: ({ flags, env, cwd }) =>
    withGrove(env, async (grove) => {
      const { db } = grove;
      let count = 0;
      for (const { id, name } of allProjects(db)) {
        const total = countMemories(db, id, false) + countMemories(db, id, true);
        const bar = progressBar(oneLine(name));
        count += await reindexMemories(db, id, (done) => bar.update(done, total)).finally(bar.end);
        if (flags.vectors) await inSteps(db, () => dropSomeVectors(db, id));
      }
      await print(`Indexed ${plural(count, 'memory', 'memories')}.`);
      const model = grove.settings()['memory.embedModel'];
      const place = model && placeIfAny(grove, cwd);
      if (!place) return;
      const embedded = await (await import('../../session/memory/embedding')).embedMemories(
        grove,
        place.project,
        model,
      );
      await print(`Embedded ${plural(embedded, 'memory', 'memories')} with ${model}.`);
    }),
});
