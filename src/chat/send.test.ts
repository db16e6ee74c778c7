import { expect, test } from 'vitest';
import { chatInProcess } from '../../tests/support/open-chat.mjs';
import { grep } from './grep';
import { log, setBookmark } from './history';

test('a reply to a direct message reaches the asker, and nobody else can see either', async () => {
  const { db, agent } = chatInProcess();
  const author = await agent('author');
  const reader = await agent('reader');
  const outsider = await agent('outsider');
  const { id } = (await author.send('@reader', 'plan?', { question: true })).message;
  await reader.send(id, 'plan B');
  await author.send(id, 'plan C, I mean');
  expect([author.read(), reader.read()]).toEqual([['plan B'], ['plan?', 'plan C, I mean']]);
  expect([...log(db, author.me(), '@reader')].flat()).toHaveLength(3);

  const me = outsider.me();
  expect([...log(db, me, '@reader'), ...grep(db, me, 'plan', '@reader'), ...grep(db, me, 'plan')].flat()).toEqual([]);
  const unknown = new Error(`No message has the id ${id}.`);
  expect(() => [...log(db, me, id)]).toThrow(unknown);
  expect(() => setBookmark(db, me, id, true, 0)).toThrow(unknown);
  await expect(outsider.send(id, 'me too')).rejects.toThrow(unknown);
});

test('a secret is not stored, and the sender is told', async () => {
  const { agent } = chatInProcess();
  const author = await agent('author');
  const reader = await agent('reader');
  const { warnings } = await author.send('@reader', 'use postgres://app:hunter2@db/shop');
  expect(warnings).toEqual([expect.stringContaining('left out')]);
  expect(reader.read()).toEqual(['use postgres://app:[redacted]@db/shop']);
});
