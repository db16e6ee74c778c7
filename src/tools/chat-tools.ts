import * as z from 'zod';
import { channelLine, countsLine, messageLine, receiptLine, unreadLine } from '../chat/format';
import { bookmarks, listChannels, log, setBookmark } from '../chat/history';
import { withHostIdentity } from '../chat/host-state';
import { findEnclosingSession, identify } from '../chat/identity';
import { findMessage, type Message, shortId } from '../chat/message';
import { isTarget } from '../chat/names';
import { follow } from '../chat/participant';
import { findPresenceByPid, findSessionOrParent } from '../chat/presence';
import { readReceipt } from '../chat/receipts';
import { send } from '../chat/send';
import { countUnread, markRead, markReadIfNext, peekUnread, withinBudget } from '../chat/unread';
import { waitForAnswer, waitForUnread } from '../chat/wait';
import { keepAnswers } from '../session/chat/answers';
import { chatIsOn, joinUnasked } from '../session/chat/join';
import { agentLine, liveAgents } from '../session/chat/who';
import { defineTool, type Tool, type ToolContext } from './tool';

const NONE_UNREAD = 'no unread messages';
const MAX_LISTED = 50;
const DEFAULT_WAIT_SECONDS = 45;
/** Hosts give up on a tool call that takes much longer. */
const MAX_WAIT_SECONDS = 240;

function findCallerPresence({ grove, cwd, host, session }: ToolContext) {
  const { chat, env } = grove;
  const key = host ? session && { host, session } : findEnclosingSession(chat, env);
  if (!key) return undefined;
  const known = findSessionOrParent(chat, key);
  // After `--continue` or `/clear`, the session id in the MCP server's environment is stale. So look for the live
  // session of the same Claude Code process.
  const sibling = !session && (!known || known.ended) ? findPresenceByPid(chat, key.host, process.ppid) : undefined;
  return sibling ?? known ?? joinUnasked(chat, env, key, cwd);
}

async function identifyCaller(context: ToolContext) {
  const { grove, cwd, afterDelivery = (work) => work() } = context;
  if (!chatIsOn(grove.settings(), grove.env, cwd)) throw new Error('The user has switched chat off here.');
  const presence = await findCallerPresence(context);
  const env = context.host && !presence ? withHostIdentity(grove.env, context.host) : grove.env;
  const me = await identify(grove.chat, env, presence?.root ?? cwd, presence);
  return { ...context, afterDelivery, db: grove.chat, presence, me };
}

type ChatCaller = Awaited<ReturnType<typeof identifyCaller>>;

const formatMessages = ({ db, me }: ChatCaller, messages: Message[]) =>
  messages.map((message) => messageLine(db, me, message));

const formatNotices = (...texts: (string | false)[]) => texts.flatMap((text) => (text ? `[grpvn] ${text}` : []));

const waitOptions = ({ signal }: ChatCaller, seconds: number) => ({
  signal,
  timeout: Math.min(seconds, MAX_WAIT_SECONDS) * 1000,
});

function read(caller: ChatCaller, marksRead: boolean, target?: string): string[] {
  const { db, me } = caller;
  const messages = peekUnread(db, me, { target });
  const left = countUnread(db, me).reduce((sum, { count }) => sum + count, -messages.length);
  if (marksRead && messages.length > 0) caller.afterDelivery(() => markRead(db, me, messages));
  return [
    ...(messages.length > 0 ? formatMessages(caller, messages) : [NONE_UNREAD]),
    ...formatNotices(left > 0 && `${left} more unread`),
  ];
}

async function post(caller: ChatCaller, draft: { target?: string; body: string; question?: boolean }) {
  const { grove, db, me, cwd, presence } = caller;
  const sent = await send(db, grove.env, me, { ...draft, cwd, hops: presence?.hops }, Date.now());
  caller.me = sent.me;
  if (sent.answers) await keepAnswers(grove, [sent.answers]);
  return sent;
}

/** Keeps as many of the newest messages as fit the budget. `order` says which of them is printed first. */
function formatList(caller: ChatCaller, newestFirst: Message[], order: 'newest' | 'oldest'): string[] {
  const shown = withinBudget(newestFirst.slice(0, MAX_LISTED));
  const cut = formatNotices(shown.length < newestFirst.length && `only the newest ${shown.length} are shown`);
  return shown.length > 0
    ? [...formatMessages(caller, order === 'newest' ? shown : shown.reverse()), ...cut]
    : ['no messages'];
}

interface ChatVerb<Shape extends z.ZodRawShape> {
  word: string;
  description: string;
  input: Shape;
  readOnly: boolean;
  /** Whether the result ends with a notice of what is unread. */
  notice?: boolean;
  run(caller: ChatCaller, input: z.infer<z.ZodObject<Shape>>): string[] | Promise<string[]>;
}

function verb<Shape extends z.ZodRawShape>({ word, notice, run, ...about }: ChatVerb<Shape>): Tool {
  return defineTool({
    ...about,
    name: `chat_${word}`,
    async run(context, input) {
      const caller = await identifyCaller(context);
      const result = await run(caller, input);
      const unread = notice && unreadLine(caller.db, caller.me);
      return [...result, ...formatNotices(!!unread && `unread: ${unread}`)].join('\n');
    },
  });
}

const optional = (about: string) => z.string().optional().describe(about);
const draft = { target: optional('#channel, @name, or a message id to reply'), body: z.string() };
const seconds = z.number().min(0).optional().describe('seconds');

export const WAIT_TIMED_OUT = `${NONE_UNREAD} (timeout)`;

export const CHAT_TOOLS: readonly Tool[] = [
  verb({
    word: 'check',
    description: 'Count unread chat messages.',
    input: {},
    readOnly: true,
    run: ({ db, me }) => [countsLine(me, countUnread(db, me)) || NONE_UNREAD],
  }),
  verb({
    word: 'read',
    description: "Read other agents' unread messages.",
    readOnly: false,
    input: { target: z.string().optional() },
    run: (caller, { target }) => read(caller, true, target),
  }),
  verb({
    word: 'peek',
    description: 'Read without marking read.',
    input: {},
    readOnly: true,
    run: (caller) => read(caller, false),
  }),
  verb({
    word: 'send',
    description: 'Message other agents.',
    input: draft,
    readOnly: false,
    notice: true,
    async run(caller, input) {
      const { message, warnings } = await post(caller, input);
      return [`sent ${shortId(caller.db, message.id)}`, ...formatNotices(...warnings)];
    },
  }),
  verb({
    word: 'ask',
    description: 'Ask other agents; can wait for the answer.',
    readOnly: false,
    input: { ...draft, wait: seconds },
    async run(caller, { wait, ...input }) {
      const { message, warnings, me } = await post(caller, { ...input, question: true });
      const answer = wait ? await waitForAnswer(caller.db, message, waitOptions(caller, wait)) : undefined;
      if (answer) caller.afterDelivery(() => markReadIfNext(caller.db, me, answer));
      const unread = unreadLine(caller.db, me, answer);
      const after = formatNotices(...warnings, !!wait && !answer && 'no answer yet', unread && `unread: ${unread}`);
      return [message.id, ...formatMessages(caller, answer ? [answer] : []), ...after];
    },
  }),
  verb({
    word: 'grep',
    description: 'Search chat (RE2).',
    readOnly: true,
    notice: true,
    input: { pattern: z.string(), scope: optional('#channel or @name') },
    async run(caller, { pattern, scope }) {
      const { grep, indexIfFarBehind } = await import('../chat/grep');
      const found = [...grep(caller.db, caller.me, pattern, scope, MAX_LISTED + 1)].flat();
      await indexIfFarBehind(caller.db, Date.now());
      return formatList(caller, found, 'newest');
    },
  }),
  verb({
    word: 'log',
    readOnly: true,
    notice: true,
    description: 'History of a #channel, @name or message id (with who read it). No target: list channels.',
    input: { target: z.string().optional() },
    run(caller, { target }) {
      const { db, me } = caller;
      const channels = target ? [] : listChannels(db, me).map((channel) => channelLine(channel, Date.now()));
      if (!target) return channels.length > 0 ? channels : ['no channels'];
      const receipt =
        !isTarget(target) && receiptLine(db, readReceipt(db, findMessage(db, me.name, target), Date.now()));
      return [
        ...formatList(caller, [...log(db, me, target, MAX_LISTED + 1)].flat().reverse(), 'oldest'),
        ...formatNotices(receipt),
      ];
    },
  }),
  verb({
    word: 'mark',
    description: 'Bookmark a message. No id: list.',
    readOnly: false,
    notice: true,
    input: { id: z.string().optional(), delete: z.boolean().optional().describe('Remove the bookmark') },
    run(caller, { id, delete: removes }) {
      if (!id) return formatList(caller, bookmarks(caller.db, caller.me).reverse(), 'oldest');
      setBookmark(caller.db, caller.me, id, !removes, Date.now());
      return ['ok'];
    },
  }),
  verb({
    word: 'wait',
    description: 'Wait for a message.',
    readOnly: true,
    input: { timeout: seconds },
    async run(caller, { timeout }) {
      const counts = await waitForUnread(caller.db, caller.me, waitOptions(caller, timeout || DEFAULT_WAIT_SECONDS));
      return [counts ? countsLine(caller.me, counts) : WAIT_TIMED_OUT];
    },
  }),
  verb({
    word: 'id',
    description: 'Your chat name; can follow a #channel.',
    readOnly: false,
    notice: true,
    input: { follow: z.string().optional() },
    run(caller, { follow: channel }) {
      if (channel) caller.me = follow(caller.db, caller.me, [channel]);
      return [
        `${caller.me.name}@${caller.cwd}`,
        ...formatNotices(!!channel && `following ${caller.me.follow.join(' ')}`),
      ];
    },
  }),
  verb({
    word: 'who',
    description: 'Live agents, their tasks and files.',
    input: {},
    readOnly: true,
    run({ grove, me }) {
      const agents = liveAgents(grove, Date.now());
      return agents.length > 0 ? agents.map((agent) => agentLine(agent, me.name, Date.now())) : ['no live agents'];
    },
  }),
];
