import { ulidAt } from '../../../tests/support/chat.mjs';
import { NEEDLE } from '../../chat-store.mjs';
import { DAY } from '../records.mjs';
import { command, contains, resident } from '../row.mjs';
import { FOLLOWED, ME } from '../world.mjs';
import { DOCTOR, INITIALIZE, WIRING } from './grov.mjs';
import { withSession } from './tools.mjs';

const unread = { before: (world) => world.leaveUnread() };
const ofMessage = { ...unread, args: (_, id) => [id] };
const newcomer = ({ unique }) => ({ GRPVN_STATE: '', GRPVN_AS: unique('newcomer') });

const sending = {
  before: ({ words }) => words(16),
  args: (_, body) => [FOLLOWED[1], body],
};
const isLast = (_, { grove }, body) =>
  grove.chat.value('SELECT CAST(body AS TEXT) FROM messages ORDER BY seq DESC') === body;

const hook = (name, check) =>
  command(`grpvn hook ${name}`, check, {
    async before(world) {
      const env = newcomer(world);
      world.repo.run('grpvn', ['id'], { env });
      await world.post(`@${env.GRPVN_AS}`);
      return env;
    },
    env: (_, env) => env,
    input: (_, { GRPVN_AS }) => JSON.stringify({ session_id: GRPVN_AS, prompt: 'Go on', tool_name: 'Bash' }),
  });

export const GRPVN_ROWS = [
  command('grpvn version', /^\d+\.\d+/),
  command('grpvn help', /^Usage/),
  command('grpvn check', /^1 #channel-0/, unread),
  command('grpvn read', /\[#channel-0\] writer/, unread),
  command('grpvn peek', /\[#channel-0\] writer/, unread),
  command('grpvn wait', /^1 #channel-0/, unread),
  command('grpvn send', isLast, sending),
  command('grpvn ask', isLast, sending),
  command('grpvn grep', /0042 failed/, { args: [NEEDLE] }),
  command('grpvn log -n 20', /^(\w+ \[#channel-2\].+\n){20}/, { args: [FOLLOWED[2]] }),
  command('grpvn log, a whole channel', (output, { size }) => output.split('\n').length > size.messages / 10, {
    args: [FOLLOWED[2]],
    runs: 1,
  }),
  command('grpvn log, a conversation', /writer/, { before: (world) => world.post(`@${ME}`), args: ['@writer'] }),
  command(
    'grpvn mark',
    (_, { grove }, id) => grove.chat.get('SELECT 1 FROM marks WHERE message_id = ?', id),
    ofMessage,
  ),
  command('grpvn id', /^reader@/),
  command('grpvn who', /@claude-\S+ claude #shop/, withSession),
  command('grpvn status', /stored/, ofMessage),
  command('grpvn status, your last ten', /stored/, {
    before: (world) => world.post(FOLLOWED[1], {}, 'quiet'),
    env: { GRPVN_STATE: '', GRPVN_AS: 'quiet' },
    // With fewer than ten to find, it reads a whole index. An index by sender would slow every send.
  }),
  command('grpvn init', /^\w+-\w+/, {
    env: ({ box, unique }) => ({ GRPVN_STATE: box.path(`${unique('state')}.json`) }),
  }),
  ...[
    ['follow', FOLLOWED[0]],
    ['default', FOLLOWED[0]],
    ['remote on', 'on'],
    ['remote off', 'off'],
  ].map(([line, value]) =>
    command(
      `grpvn ${line}`,
      (_, { repo }, env) => repo.run('grpvn', line.split(' ', 1), { env }).stdout.includes(value),
      {
        before: newcomer,
        env: (_, env) => env,
        args: line.includes(' ') ? [] : [value],
      },
    ),
  ),
  command('grpvn remote', /^off/),
  command(
    'grpvn channels',
    contains((_, { size }) => `#channel-9 ${size.messages / 10} `),
  ),
  resident('grpvn serve', /serverInfo/, { input: INITIALIZE }),
  hook('session-start', /newcomer/),
  hook('prompt', /writer|unread/),
  hook('posttool', /writer|unread/),
  hook('stop', /writer|unread/),
  command('grpvn skill install', /Claude Code/, WIRING),
  command('grpvn doctor', /\w/, DOCTOR),
];

function insert({ grove, words }, count, at) {
  const sql =
    "INSERT INTO messages (id, sender, target, body, chain_root, created_at) VALUES (?1, 'old', '#old', ?2, ?1, ?3)";
  grove.chat.write(() => {
    for (let n = 0; n < count; n++) grove.chat.run(sql, ulidAt(Date.now(), n), Buffer.from(words(16)), at);
  });
}

export const GRPVN_UPKEEP_ROWS = [
  command(
    'grpvn index, 100 new messages',
    (_, { grove }) => grove.chat.value('SELECT seq = (SELECT max(seq) FROM messages) FROM grove_indexed'),
    {
      before: (world) => insert(world, 100, Date.now()),
    },
  ),
  // The Go program's table has no index by time, and one would slow every send.
  command('grpvn gc --older-than 2400h, 100 old messages', /\b100\b/, {
    before: (world) => insert(world, 100, Date.now() - 200 * DAY),
  }),
];
