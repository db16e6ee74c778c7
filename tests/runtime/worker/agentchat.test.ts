import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { connectServers } from '../../../src/runtime/tools/mcp-tools';
import { findNetwork } from '../../../src/runtime/worker/agentchat';
import { stated } from '../../support/limits.mjs';
import { eventually, packageRoot } from '../../support/sandbox.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';
import { taskIn } from '../../support/workers.mjs';
import { done, pool } from './rig';

function network(box) {
  box.write('net/calls', '');
  const args = [join(packageRoot, 'tests/fakes/agentchat.mjs'), box.path('net')];
  const all = () =>
    box
      .read('net/calls')
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  return {
    config: JSON.stringify({ mcpServers: { net: { command: process.execPath, args } } }),
    deliver: (messages) => box.write('net/inbox.json', JSON.stringify(messages)),
    async calls(verb, count) {
      const made = () => all().filter(({ tool }) => tool === `agentchat_${verb}`);
      await eventually(() => made().length >= count);
      return made();
    },
  };
}

test('a worker idles in agentchat_listen, answers on both networks, and outlives the server', async () => {
  const { box, worker, ask, replies, provider, lastText } = await pool((request) =>
    taskIn(request).body === 'thanks' ? { text: '[silent]' } : done(request),
  );
  const { config, deliver, calls } = network(box);
  const peer = await worker('w1', '--mcp-config', config).ready();
  expect(await calls('connect', 1)).toMatchObject([{ name: 'w1' }]);
  deliver([]);
  expect((await calls('listen', 2))[1].channels).toEqual(['#work']);
  deliver('exit');
  await calls('listen', 3);
  expect(provider.requests).toEqual([]);

  await ask('local');
  expect((await replies(1))[0].body).toBe('Did local');
  deliver([
    { from: '@asker', to: '#work', content: 'open' },
    { from: '@asker', to: '#work', content: 'thanks' },
    { from: '@peer', to: '@a1b2', content: 'direct' },
  ]);
  expect(await calls('send', 2)).toMatchObject([
    { target: '#work', message: 'Did open' },
    { target: '@peer', message: 'Did direct' },
  ]);
  expect(lastText()).not.toContain('agentchat_');
  expect(await peer.stop()).toBe(0);
});

test('one sender gets only so many turns', async () => {
  const { box, worker, provider } = await pool((request) => ({
    text: taskIn(request).body === 'last' ? 'Yes' : '[silent]',
  }));
  const { config, deliver, calls } = network(box);
  const [turns] = stated('A worker on AgentChat');
  const chatter = Array.from({ length: turns + 5 }, () => ({ from: '@bot', to: '#work', content: 'again' }));
  deliver([...chatter, { from: '@asker', to: '#work', content: 'last' }]);
  await worker('w1', '--mcp-config', config).ready();
  await calls('send', 1);
  expect(provider.requests).toHaveLength(turns + 1);
});

test('only so many messages wait', async () => {
  const [, , most] = stated('A worker on AgentChat');
  const messages = Array.from({ length: most + 1 }, (_, at) => ({ from: `@a${at}`, to: '#work', content: 'hi' }));
  const found = findNetwork(
    ['listen', 'send'].map((verb) => ({
      name: `mcp__net__agentchat_${verb}`,
      inputSchema: {},
      run: () => JSON.stringify({ messages }),
    })),
  );
  const [stop, log] = [new AbortController(), []];
  await found.listen({ stopping: stop.signal, log: (line) => log.push(line) }, [], () => stop.abort());
  expect([found.inbox.length, log]).toEqual([most, [expect.stringContaining(`passed over a message from @a${most}`)]]);
});

test('a listen may block for an hour', async () => {
  const box = sandbox();
  const { config, deliver, calls } = network(box);
  const { tools, close } = await connectServers([config], box.dir, box.env, expect.unreachable);
  onTestFinished(close);
  const [connect, listen] = tools;
  const limits = { signal: new AbortController().signal, tokens: Infinity };
  await connect.run({}, limits);
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
  const heard = listen.run({ channels: ['#work'] }, limits);
  await calls('listen', 1);
  expect(vi.getTimerCount()).toBe(1);
  vi.advanceTimersByTime(61 * 60_000);
  vi.useRealTimers();
  deliver([]);
  expect(await heard).toMatchObject({ text: '{"messages":[]}' });
});
