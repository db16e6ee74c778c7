import { oneLine } from '../../base/text';
import { describeMemory } from '../../memory/describe';
import { requireMemory } from '../../memory/memory-store';
import { earlierRevisions } from '../../memory/remember';
import { toJsonRecord, verifierForAll } from '../../session/memory/export-record';
import { defineCommand, JSON_OPTION } from '../command';
import { print, printJson } from '../output';
import { placeIfAny, withGrove } from './with-grove';

export const command = defineCommand({
  usage: 'ID',
  about: 'Shows one memory in full. The start of an id is enough.',
  example: 'grov show 3fa85f6457',
  args: [1, 1],
  options: JSON_OPTION,
  run: ({ args: [id = ''], flags, env, cwd }) =>
    withGrove(env, async (grove) => {
      const verify = verifierForAll(grove, placeIfAny(grove, cwd));
      const memory = requireMemory(grove.db, id);
      const checked = { memory, verdict: await verify(memory) };
      if (flags.json) return printJson(toJsonRecord(grove.db, checked));
      const history = earlierRevisions(grove.db, memory.id).map(
        ({ revision, reasoning_trace }) => `Revision ${revision} said: ${oneLine(reasoning_trace.join(' '))}`,
      );
      return print([describeMemory(checked, Date.now(), oneLine), ...history].join('\n'));
    }),
});
