import { age, oneLine } from '../../base/text';
import { listBriefings } from '../../memory/briefing-log';
import { placeAt } from '../../session/places';
import { projectSessions } from '../../session/project-sessions';
import { defineCommand, JSON_OPTION } from '../command';
import { colorize, print, printJson } from '../output';
import { withGrove } from './with-grove';

export const command = defineCommand({
  about: "Shows what this project's last session was told, word for word.",
  example: 'grov why',
  options: JSON_OPTION,
  run: ({ flags, env, cwd }) =>
    withGrove(env, (grove) => {
      const [last] = projectSessions(grove.db, placeAt(grove, cwd).project);
      if (!last) return flags.json ? printJson(null) : print('No session has run in this project yet.');
      const { host, session, seen_at } = last;
      const told = listBriefings(grove.db, host, session).filter(({ text }) => text);
      if (flags.json) {
        const entries = told.map(({ at, file, memories, text }) => ({
          at: new Date(at),
          file,
          memories: JSON.parse(memories),
          text,
        }));
        return printJson({ host, session, told: entries });
      }
      const heading = oneLine(`The ${host} session ${session}, last seen ${age(seen_at, Date.now())}, was told`);
      const parts = told.map(
        ({ file, text }) => `${colorize('bold', file ? `On touching ${oneLine(file)}` : 'With a prompt')}\n${text}`,
      );
      return print(told.length > 0 ? [`${heading}:`, ...parts].join('\n\n') : `${heading} nothing.`);
    }),
});
