import { findEnclosingSession, SESSION_VARIABLES } from '../../chat/identity';
import { findAuthorName } from '../../memory/author';
import { shortId } from '../../memory/memory';
import { remember } from '../../memory/remember';
import { toJsonRecord, verifierForAll } from '../../session/memory/export-record';
import { placeOfNote } from '../../session/memory/file-place';
import { queueEmbedding } from '../../session/memory/queue-embedding';
import { placeAt } from '../../session/places';
import { defineCommand, JSON_OPTION } from '../command';
import { print, printJson } from '../output';
import { withGrove } from './with-grove';

export const command = defineCommand({
  usage: 'TEXT',
  about: 'Records a fact, decision or constraint for this project.',
  example: 'grov remember "Prices are in cents, never floats" --file src/cart.js:10-24',
  args: [1, Number.POSITIVE_INFINITY],
  options: {
    file: { about: 'Pin it to a file, or to PATH:FROM-TO; may be repeated', short: 'f', value: 'PATH', multiple: true },
    private: { about: 'Never share it' },
    ...JSON_OPTION,
  },
  run: ({ args, flags, env, cwd }) =>
    withGrove(env, async (grove) => {
      const place = placeOfNote(grove, placeAt(grove, cwd), cwd, flags.file);
      const author = findAuthorName(place.root, env, grove.settings());
      const note = {
        text: args.join(' '),
        files: flags.file,
        private: flags.private || grove.settings().private,
        host: 'grov',
        // An agent may run this in a session that is private, or is made so later.
        session: Object.values(SESSION_VARIABLES).some((name) => env[name])
          ? findEnclosingSession(grove.chat, env)?.session
          : undefined,
        cwd,
        author,
      };
      const memory = await remember(grove.db, place, note, Date.now());
      await queueEmbedding(grove, [place.project]);
      if (!flags.json) return print(`Remembered as ${shortId(memory.id)}`);
      return printJson(toJsonRecord(grove.db, { memory, verdict: await verifierForAll(grove, place)(memory) }));
    }),
});
