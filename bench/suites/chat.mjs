// Chat at 1,000 and at 1,000,000 messages, in a store that the Go program filled.
import { once } from 'node:events';
import { goStore, speaker, startPeer } from '../../tests/support/chat.mjs';
import { createSandbox, eventually } from '../../tests/support/sandbox.mjs';
import { CHANNELS, installChatStore, NEEDLE } from '../chat-store.mjs';
import { startServer } from '../mcp-server.mjs';
import { againstNode, againstPing, median, percentile, timeOnce } from '../measure.mjs';
import { TARGETS } from '../targets.mjs';

const RUNS = 15;
const MILLION = 1_000_000;
const BODY = 'the staging pipeline passed, with the flaky socket test retried once; merging the parser branch now';

function check(actual, expected) {
  if (!expected.test(actual)) throw new Error(`Expected ${expected}, got: ${actual.slice(0, 200)}`);
}

/** A reader who follows three of the ten channels. `leave` sets how many of their messages are unread. */
function reader(box, go, size, name) {
  const followed = CHANNELS.slice(0, 3);
  const self = speaker(box, { GRPVN_STATE: box.write(`${name}.json`, { name, follow: followed }) });
  const move = go.db.prepare('INSERT OR REPLACE INTO cursors VALUES (?, ?, ?, 0)');
  const leave = (unread) =>
    followed.map((channel) => move.run(name, channel, size - Math.min(size, Math.floor(unread / 3) * 10)));
  return Object.assign(self, { leave, env: { GRPVN_STATE: box.path(`${name}.json`) } });
}

async function commands(report, box, go, size) {
  const self = reader(box, go, size, 'reader');
  const most = Math.min(999, size * 0.3);
  for (const unread of [3, most]) {
    const cases = [
      { args: ['c'], expected: new RegExp(`^${unread / 3} #channel-0 `) },
      { args: ['s', '#notes', BODY], expected: /^$/ },
      { args: ['r'], expected: /^\w+ \[#channel-0\] / },
    ];
    for (const { args, expected } of cases) {
      const prepare = () => self.leave(unread);
      const ratio = await againstNode(box.env, RUNS, () => check(self.ok(...args), expected), { prepare });
      report(`${args[0]} as a command, ${unread} unread`, { ...ratio, ...TARGETS.coldChatCommand });
    }
  }
  const withHash = () => self.ok('s', '#notes', `merged as 3f786850e387550fdab836ed7e6dc881de23001b`);
  report('s as a command, with text that needs the full secret scan', await againstNode(box.env, RUNS, withHash));

  async function timed(name, args, expected, targetAtMillion) {
    const ratio = await againstNode(box.env, RUNS, () => check(self.ok(...args), expected));
    report(name, { ...ratio, ...(size === MILLION && targetAtMillion) });
  }
  self.leave(0);
  const grep = (name, args, expected) =>
    timed(`g as a command, ${name}`, ['g', ...args], expected, TARGETS.chatGrepAtMillion);
  const oneMatch = /^[^\n]+0042 failed$/;
  const twentyLines = /^(.+\n){19}.+$/;
  await grep('one match, a literal', [NEEDLE], oneMatch);
  await grep('one match, a pattern with a literal', ['(?i)ROLLBACK of \\w+ 0042 (failed|passed)'], oneMatch);
  await grep('20 matches of a common word', ['-n', '20', 'deploy'], twentyLines);
  await timed('l -n 20 as a command', ['l', '-n', '20', CHANNELS[0]], twentyLines);
  await timed(
    'channels as a command',
    ['channels'],
    new RegExp(`#channel-9 ${size / 10} `),
    TARGETS.chatChannelsAtMillion,
  );
  self.leave(size);
  await timed('c as a command, 30% of all messages unread', ['c'], new RegExp(`^${size / 10} `));
}

async function tools(report, box, go, size) {
  const self = reader(box, go, size, 'agent');
  const server = await startServer(box, self.env);
  self.leave(30);
  const timed = (tool, input, expected) =>
    againstPing(server, 300, async () => check(await server.call(tool, input), expected));
  report('check through MCP', await timed('chat_check', {}, /^10 #channel-0/));
  const sending = await timed('chat_send', { target: '#notes', body: BODY }, /^sent /);
  report('send through MCP', { ...sending, ...TARGETS.chatSendThroughMcp });
  await server.stop();
}

async function wakeUp(report, box) {
  const waiter = startPeer(box, 'waiter', 'stopwatch');
  await eventually(() => waiter.lines.shift());
  const sender = startPeer(box, 'clock', 'clock', '600');
  await sender.closed;
  await eventually(() => waiter.lines.length === 600);
  waiter.child.kill();
  const times = waiter.lines.map((line) => line.split(' ').map(Number));
  const delays = {
    commit: times.map(([, received], at) => received - Number(sender.lines[at])),
    'start of a send': times.map(([sent, received]) => received - sent),
  };
  for (const [from, samples] of Object.entries(delays)) {
    const name = `wake-up, from the ${from} to the reader`;
    report(`${name}, p50`, { value: median(samples), unit: 'ms', ...TARGETS.chatWakeUpP50Ms });
    report(`${name}, p99`, { value: percentile(samples, 0.99), unit: 'ms' });
  }
}

async function writers(report, box, go) {
  const count = () => go.db.prepare(`SELECT count(*) AS count FROM messages WHERE target = '#load'`).get().count;
  const before = count();
  const peers = Array.from({ length: 8 }, (_, number) => startPeer(box, `writer-${number}`, 'flood', '1500'));
  await eventually(() => peers.every(({ lines }) => lines.length > 0));
  const ms = await timeOnce(() =>
    Promise.all(peers.map(({ child, output }) => child.stdin.end('go\n') && once(output, 'line'))),
  );
  await Promise.all(peers.map(({ closed }) => closed));
  check(String(count() - before), /^12000$/);
  report('eight resident writers', { value: 12_000 / (ms / 1000), unit: '/s' });
}

export default async function chat(report, { worlds } = {}) {
  for (const [label, size] of Object.entries({ '1k': 1000, '1M': MILLION })) {
    const box = createSandbox();
    const sized = (name, result) => report(`${label}: ${name}`, result);
    try {
      const indexingMs = await installChatStore(box, size, worlds);
      if (indexingMs) sized('taking over the store and indexing it, once', { value: indexingMs / 1000, unit: 's' });
      const go = goStore(box);
      for (const part of [commands, tools, wakeUp, writers]) await part(sized, box, go, size);
      go.db.close();
    } finally {
      box.remove();
    }
  }
}
