import { NEEDLE } from '../../chat/fill-store.mjs';
import { holds, made, namesIt, per, SEARCH, sample, VERIFIES } from '../row.mjs';
import { FOLLOWED, ME } from '../world.mjs';

const tool = (name, input, check, row) => ({
  name: `tool ${name}`,
  check,
  ...row,
  run: async (world, given) => (await world.mcp()).call(name.split(',')[0], made(input, world, given)),
});

const unread = { before: (world) => world.leaveUnread() };
const draft = (world) => ({ target: FOLLOWED[1], body: world.words(16) });

/** Sessions that were killed in the last week are each found to be gone. */
export const WHO = per({ sessions: 0.3 });

/** For rows that list who is at work. */
export const withSession = { before: (world) => world.session(), after: (_, session) => session.end() };

export const TOOL_ROWS = [
  {
    name: 'tools/list',
    run: async (world) => (await world.mcp()).request('tools/list'),
    check: ({ tools }) => tools.length > 10,
  },
  tool('memory_search', (_, { query }) => ({ query }), namesIt, { before: sample, grows: SEARCH }),
  tool(
    'memory_expand',
    (_, { short }) => ({ id: short }),
    holds(({ task }) => task),
    { before: sample },
  ),
  tool('memory_file', (_, { path }) => ({ path }), /, id \w{10}/, { before: sample, grows: VERIFIES }),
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
  tool('chat_grep', { pattern: NEEDLE }, /0042 failed/, { grows: SEARCH }),
  tool('chat_grep, a common word', { pattern: 'deploy' }, /deploy/, { grows: SEARCH }),
  tool('chat_log', { target: FOLLOWED[2] }, /only the newest 50/),
  tool('chat_log, the channels', {}, /#channel-9 \d+/),
  // Its receipt looks at the cursor of each agent there has been. An index of them would cost every read.
  tool('chat_log, a thread', (_, target) => ({ target }), /writer/, {
    before: (world) => world.post(),
    grows: per({ sessions: 0.2 }),
  }),
  tool('chat_log, a conversation', { target: '@writer' }, /writer/, {
    before: (world) => world.post(`@${ME}`, { body: 'Ready.' }),
  }),
  tool('chat_mark', (_, id) => ({ id }), /^ok/, unread),
  tool('chat_id', {}, /^reader@/),
  tool('chat_who', {}, /@claude-\S+ claude #shop/, { ...withSession, grows: WHO }),
];
