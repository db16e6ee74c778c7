import fc from 'fast-check';
import { expect, test } from 'vitest';
import { chatInProcess } from '../../tests/support/open-chat.mjs';
import { follow, unfollow } from './participant';
import { readReceipt } from './receipts';
import { countUnread, markRead, peekUnread } from './unread';

const who = fc.nat(2);
const step = fc.oneof(
  { weight: 5, arbitrary: fc.record({ do: fc.constant('send'), who, to: fc.nat(4), size: fc.nat(60) }) },
  { weight: 2, arbitrary: fc.record({ do: fc.constant('peek'), who, limit: fc.nat(4), budget: fc.nat(400) }) },
  { weight: 2, arbitrary: fc.record({ do: fc.constantFrom('commit', 'crash'), who, pick: fc.nat() }) },
  { weight: 1, arbitrary: fc.record({ do: fc.constantFrom('follow', 'unfollow'), who, to: fc.nat(1) }) },
);

test('under racing readers, crashes, limits and changing follows, unread is exactly what was never delivered', async () => {
  const { db, agent } = chatInProcess();
  let run = 0;
  const property = fc.asyncProperty(fc.array(step, { maxLength: 60, size: 'max' }), async (steps) => {
    run++;
    const names = ['a', 'b', 'c'].map((name) => name + run);
    const targets = [`#x${run}`, `#y${run}`, ...names.map((name) => `@${name}`)];
    const agents = await Promise.all(names.map((name) => agent(name, targets[0])));
    const models = names.map((name) => ({ hears: new Set([targets[0], `@${name}`]), done: new Set(), printing: [] }));
    const log = [];
    const owed = (at) =>
      log.filter(
        ({ seq, sender, target }) => sender !== names[at] && models[at].hears.has(target) && !models[at].done.has(seq),
      );

    for (const { do: action, who, to, size, limit, budget, pick } of steps) {
      const me = agents[who].me();
      const model = models[who];
      const target = targets[to];
      if (action === 'send') {
        // Posting in a new channel hears it from that point on.
        if (to < 2 && !model.hears.has(target))
          for (const old of log) if (old.target === target) model.done.add(old.seq);
        if (to < 2) model.hears.add(target);
        log.push((await agents[who].send(target, 'x '.repeat(size + 1))).message);
      } else if (action === 'peek') {
        const messages = peekUnread(db, me, { limit, budget });
        expect(messages).toEqual(owed(who).slice(0, Math.max(1, messages.length)));
        model.printing.push([me, messages]);
      } else if (action === 'follow' || action === 'unfollow') {
        (action === 'follow' ? follow : unfollow)(db, me, [target]);
        model.hears[action === 'follow' ? 'add' : 'delete'](target);
      } else if (model.printing.length > 0) {
        const [[reader, messages]] = model.printing.splice(pick % model.printing.length, 1);
        if (action === 'commit') markRead(db, reader, messages);
        if (action === 'commit') for (const { seq } of messages) model.done.add(seq);
      }
      expect(countUnread(db, agents[who].me()).reduce((sum, { count }) => sum + count, 0)).toBe(owed(who).length);
    }
    for (const at of [0, 1, 2]) expect(peekUnread(db, agents[at].me(), { budget: 0 })).toEqual(owed(at));
  });
  await fc.assert(property, { numRuns: 60 });
});

test('a mention reaches an agent outside the channel once, and leaves the history for a later follow', async () => {
  const { db, agent } = chatInProcess();
  const author = await agent('author');
  const reader = await agent('reader');
  await author.send('#ops', 'chatter for reader@example.com and @readers');
  const { message } = await author.send('#ops', 'over to you, @reader.');
  expect(countUnread(db, reader.me())).toEqual([{ target: '#ops', count: 1 }]);
  expect([reader.read(), reader.read()]).toEqual([['over to you, @reader.'], []]);
  expect(readReceipt(db, message, 0).read_by).toEqual(['reader']);
  follow(db, reader.me(), ['#ops']);
  expect(reader.read()).toHaveLength(2);
});

test('posting in a channel skips its history, but neither a mention nor into a false receipt', async () => {
  const { db, agent } = chatInProcess();
  const author = await agent('author');
  const reader = await agent('reader');
  const { message } = await author.send('#ops', 'history');
  await author.send('#ops', '@reader look');
  await reader.send('#ops', 'hello');
  expect(reader.read()).toEqual(['@reader look']);
  expect(readReceipt(db, message, 0).status).toBe('stored');
});

test('a long run of its own messages never takes a sender past an unread one', async () => {
  const { agent } = chatInProcess();
  const author = await agent('author', '#dev');
  const reader = await agent('reader');
  for (let count = 0; count < 200; count++) await (count === 100 ? reader : author).send('#dev', `message ${count}`);
  expect(author.read()).toEqual(['message 100']);
});
