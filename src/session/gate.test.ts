import { existsSync, mkdirSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { sandbox } from '../../tests/support/test-sandbox.mjs';
import { readFaults } from '../base/fault-log';
import { listMemories } from '../memory/memory-store';
import { openGrove } from './grove';
import { handleEvent } from './handle-event';

const tool = {
  name: 'Edit',
  changes: [{ path: 'cart.js', hunks: [{ start: 1, lines: ['-tax = 0.1;', '+tax = 0.2;'] }] }],
};
const EVENTS = {
  start: { source: 'startup' },
  prompt: { text: 'Raise the tax to 0.2', origin: 'human' },
  say: { text: 'The rate is in cart.js.' },
  beforeTool: { tool },
  afterTool: { tool },
  stop: { text: 'Raised the tax to 0.2 because the rate changed in January.' },
  interrupt: {},
  compact: {},
  end: {},
};

function shop() {
  const box = sandbox();
  const repo = box.repo('shop', { 'cart.js': 'tax = 0.2;\n' });
  const grove = openGrove(box.env);
  onTestFinished(grove.close);
  const source = { host: 'claude', session: 's1', turn: 't1', cwd: repo.dir };
  return {
    box,
    grove,
    configure: (settings) => box.write('.grov/config.json', settings),
    send: (type) => handleEvent(grove, { ...source, at: Date.now(), type, ...EVENTS[type] }),
  };
}

test.each([{ paused: true }, { exclude: ['~/shop'] }])(
  'with %j no event is answered or opens a store',
  async (settings) => {
    const { box, configure, send } = shop();
    configure(settings);
    for (const type of Object.keys(EVENTS)) expect(await send(type)).toEqual({});
    expect(['.grov/memory.db', '.grpvn'].filter((file) => existsSync(box.path(file)))).toEqual([]);
  },
);

test.each([
  [{}, ['project']],
  [{ private: true }, ['private']],
  [{ exclude: ['~/shop'] }, []],
])('the end of a turn heeds %j, although its start did not', async (settings, visibilities) => {
  const { grove, configure, send } = shop();
  await send('prompt');
  await send('afterTool');
  configure(settings);
  await send('stop');
  expect([...listMemories(grove.db, undefined, false)].map(({ visibility }) => visibility)).toEqual(visibilities);
});

test('a chat store that cannot be opened is logged, and the turn is still captured', async () => {
  const { box, grove, send } = shop();
  mkdirSync(box.path('.grpvn/grpvn.db'), { recursive: true });
  for (const type of ['prompt', 'afterTool', 'stop']) await send(type);
  expect([...listMemories(grove.db, undefined, false)].map(({ task }) => task)).toEqual(['Raise the tax to 0.2']);
  expect(new Set(readFaults(box.env, 0).map(({ where }) => where))).toEqual(
    new Set(['claude prompt (chat)', 'claude afterTool (chat)', 'claude stop (chat)']),
  );
});
