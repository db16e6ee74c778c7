import { NEEDLE } from '../../chat-store.mjs';
import { contains, mentionsMemory, resolveField, sample } from '../row.mjs';
import { FOLLOWED, ME } from '../world.mjs';

const tool = (name, input, check, row) => ({
  name: `tool ${name}`,
  check,
  ...row,
  run: async (world, given) => (await world.mcp()).call(name.split(',')[0], resolveField(input, world, given)),
});

const unread = { before: (world) => world.leaveUnread() };
const draft = (world) => ({ target: FOLLOWED[1], body: world.words(16) });

/** For rows that list who is at work. */
export const withSession = { before: (world) => world.session(), after: (_, session) => session.end() };

export const TOOL_ROWS = [
  {
    name: 'tools/list',
    run: async (world) => (await world.mcp()).request('tools/list'),
    check: ({ tools }) => tools.length > 10,
  },
  tool('memory_search', (_, { query }) => ({ query }), mentionsMemory, { before: sample }),
  tool(
    'memory_expand',
    (_, { short }) => ({ id: short }),
    contains(({ task }) => task),
    { before: sample },
  ),
  tool('memory_file', (_, { path }) => ({ path }), /, id \w{10}/, { before: sample }),
  tool('memory_remember', (world, { path }) => ({ text: world.words(20), files: [`${path}:2-9`] }), /^Remembered/, {
    before: sample,
  }),
  tool('memory_correct', (world, id) => ({ id, text: world.words(20) }), /revision 2/, {
    before: (world) => world.remember(),
  }),
  tool('chat_check', {}, /^1 #channel-0$/, unread),
  tool('chat_read', {}, /\[#channel-0\] writer/, unread),
  tool('chat_peek', {}, /\[#channel-0\] writer/, unread),
  tool('chat_wait', { timeout: 5 }, /^1 #channel-0$/, unread),
  tool('chat_send', draft, /^sent /, unread),
  tool('chat_ask', draft, /^\w{26}/, unread),
  tool('chat_grep', { pattern: NEEDLE }, /0042 failed/),
  tool('chat_grep, a common word', { pattern: 'deploy' }, /deploy/),
  tool('chat_log', { target: FOLLOWED[2] }, /only the newest 50/),
  tool('chat_log, the channels', {}, /#channel-9 \d+/),
  // This grows with the number of agents: its receipt reads every cursor, since an index would slow every read.
  tool('chat_log, a thread', (_, target) => ({ target }), /writer/, {
    before: (world) => world.post(),
  }),
  tool('chat_log, a conversation', { target: '@writer' }, /writer/, {
    before: (world) => world.post(`@${ME}`, { body: 'Ready.' }),
  }),
  tool('chat_mark', (_, id) => ({ id }), /^ok/, unread),
  tool('chat_id', {}, /^reader@/),
  tool('chat_who', {}, /@claude-\S+ claude #shop/, withSession),
];
