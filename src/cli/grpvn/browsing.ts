import { channelLine, receiptLine } from '../../chat/format';
import { bookmarks, listChannels, log as readLog, setBookmark } from '../../chat/history';
import { findMessage } from '../../chat/message';
import { isChannel } from '../../chat/names';
import { lastSent, readReceipt } from '../../chat/receipts';
import { didYouMean } from '../near-miss';
import { tell } from '../output';
import { defineVerb, show, showMessages, tellUnread, type VerbContext } from './context';

function showChannels(context: VerbContext): Promise<void> {
  const all = listChannels(context.db, context.me);
  return show(
    context,
    all,
    all.map((channel) => channelLine(channel, Date.now())),
  );
}

function tellIfUnused({ db, me }: VerbContext, target: string): void {
  if (!isChannel(target)) return;
  const used = listChannels(db, me).flatMap(({ channel, count }) => (count > 0 ? channel : []));
  if (!used.includes(target)) tell(`[grpvn] ${target} has no messages.${didYouMean(target, used)}`);
}

export const channels = defineVerb({
  about: 'Lists every channel: its name, its messages, the age of the last one, and whether you follow it.',
  example: 'grpvn channels',
  run: showChannels,
});

export const log = defineVerb({
  usage: "['#channel'|@name|ID]",
  about: 'Prints a channel, your conversation with an agent, or a thread. Alone, lists the channels.',
  example: `grpvn l '#dev' -n 20`,
  args: [0, 1],
  async run(context, { args }) {
    const [target] = args;
    await (target
      ? showMessages(context, readLog(context.db, context.me, target, context.limit))
      : showChannels(context));
    if (target) tellIfUnused(context, target);
    tellUnread(context);
  },
});

export const mark = defineVerb({
  usage: '[ID]',
  about: 'Bookmarks a message for you alone. With no id, lists your bookmarks.',
  example: 'grpvn m 01KE2F8Q7ZX4TB',
  args: [0, 1],
  options: { delete: { about: 'Remove the bookmark', short: 'd' } },
  async run(context, { args, flags }) {
    const [id] = args;
    if (!id && flags.delete) throw new Error('Give the id of the bookmark to remove.');
    const { db, me, limit = 0 } = context;
    if (id) await show(context, setBookmark(db, me, id, !flags.delete, Date.now()), []);
    else await showMessages(context, [bookmarks(db, me).slice(-limit)]);
    tellUnread(context);
  },
});

export const status = defineVerb({
  usage: '[ID]',
  about: 'Tells whether a message is stored, read or answered. With no id, tells of your last ten.',
  example: 'grpvn status 01KE2F8Q7ZX4TB',
  args: [0, 1],
  async run(context, { args }) {
    const { db, me, limit } = context;
    const [id] = args;
    const messages = id ? [findMessage(db, me.name, id)] : lastSent(db, me, limit || 10);
    const receipts = messages.map((message) => readReceipt(db, message, Date.now()));
    await show(
      context,
      id ? receipts[0] : receipts,
      receipts.map((receipt) => receiptLine(db, receipt)),
    );
  },
});
