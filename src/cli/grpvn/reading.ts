import { errorMessage } from '../../base/errors';
import { countsLine } from '../../chat/format';
import { countUnread, followedTargets, markRead, peekUnread, resolveTarget, type UnreadCount } from '../../chat/unread';
import { waitForUnread } from '../../chat/wait';
import { tell } from '../output';
import { parseCount, parseDuration } from './arguments';
import { defineVerb, EXIT_NOTHING, show, showMessages, type VerbContext } from './context';

function showCounts(context: VerbContext, counts: UnreadCount[]): Promise<void> {
  if (counts.length === 0) process.exitCode = EXIT_NOTHING;
  return show(context, counts, counts.length > 0 ? [countsLine(context.me, counts)] : []);
}

export const check = defineVerb({
  about: 'Counts unread messages. Exits with 2 if there are none.',
  example: 'grpvn c && grpvn r',
  async run(context) {
    await showCounts(context, countUnread(context.db, context.me));
  },
});

export const wait = defineVerb({
  about: 'Waits until something is unread, and prints the counts. Exits with 2 on a timeout.',
  example: 'grpvn w --timeout 60s && grpvn r',
  options: { timeout: { about: 'How long to wait: 5m by default, 0 for ever', value: 'TIME' } },
  async run(context, { flags }) {
    const timeout = parseDuration(flags.timeout ?? '5m', '--timeout');
    await showCounts(context, (await waitForUnread(context.db, context.me, { timeout })) ?? []);
  },
});

const defineReadVerb = (verb: 'read' | 'peek', about: string) =>
  defineVerb({
    usage: "['#channel'|@me]",
    about: `${about} Exits with 2 if there are none.`,
    example: `grpvn ${verb[0]} -n 20`,
    args: [0, 1],
    options: {
      budget: { about: 'Stop near this size: 24000 by default, 0 for none', value: 'BYTES' },
    },
    async run(context, { args, flags }) {
      const budget = parseCount(flags.budget, '--budget');
      const { db, me, limit } = context;
      const messages = peekUnread(db, me, { target: args[0], limit, budget });
      await showMessages(context, [messages]).catch((error: unknown) => {
        throw new Error(`Cannot write the messages (${errorMessage(error)}). They stay unread.`);
      });
      if (messages.length === 0) process.exitCode = EXIT_NOTHING;
      else if (verb === 'read') markRead(db, me, messages);
      const [target] = args;
      if (messages.length === 0 && target && !followedTargets(me).includes(resolveTarget(me, target)))
        tell(
          `[grpvn] You do not follow ${target}, so nothing there is unread. \`grpvn l\` shows any target's messages.`,
        );
      const counts = countUnread(db, me);
      const left = counts.reduce((sum, { count }) => sum + count, verb === 'peek' ? -messages.length : 0);
      if (left > 0 && verb === 'peek') tell(`[grpvn] ${left} more unread`);
      else if (left > 0) tell(`[grpvn] ${left} more unread: ${countsLine(me, counts)} — run \`grpvn r\` again`);
    },
  });

export const read = defineReadVerb('read', 'Prints unread messages, oldest first, and marks them read.');
export const peek = defineReadVerb('peek', 'Prints unread messages, and leaves them unread.');
