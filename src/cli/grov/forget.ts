import { keptCopies } from '../../base/repair/kept-copies';
import { forget } from '../../jobs/forget';
import { shortId } from '../../memory/memory';
import { requireMemory } from '../../memory/memory-store';
import { listTeamCopies } from '../../sync/links';
import { defineCommand } from '../command';
import { print, tell } from '../output';
import { withGrove } from './with-grove';

export const command = defineCommand({
  usage: 'ID...',
  about:
    "Erases memories from the store, its log and its index. No import brings them back. The hosts' own transcripts stay.",
  example: 'grov forget 3fa85f6457',
  args: [1, Number.POSITIVE_INFINITY],
  run: ({ args, env }) =>
    withGrove(env, async (grove) => {
      const memories = args.map((id) => requireMemory(grove.db, id));
      await forget(grove, memories, Date.now());
      for (const { id } of memories) {
        const [copy] = listTeamCopies(grove.db, id);
        if (copy?.mine) tell(`${shortId(id)} is being retracted from the team too.`);
        else if (copy)
          tell(`${shortId(id)} is a teammate's, and the team keeps it. An owner can run: grov team retract ${id}`);
      }
      for (const copy of keptCopies(grove.db.path))
        tell(`${copy}, which a repair kept, may still hold the text. Delete it.`);
      return print(`Forgot ${memories.map(({ id }) => shortId(id)).join(', ')}`);
    }),
});
