import { expect, test } from 'vitest';
import { HOUR, YEAR } from '../../tests/support/jumping-clock.mjs';
import { chatInProcess } from '../../tests/support/open-chat.mjs';
import { listChannels, log } from './history';
import { findMessage, looksLikeId, shortId } from './message';
import { listUnsavedQuestions } from './questions';
import { send } from './send';

async function sendingAt() {
  const { box, db, agent } = chatInProcess();
  const author = await agent('author');
  const reader = await agent('reader', '#dev', '#ops');
  const post = async (now, target, body, question, from = author) =>
    (await send(db, box.env, from.me(), { target, body, question, cwd: box.dir }, now)).message;
  return { db, reader, post };
}

test('messages and channels keep the order of their commits, and ids work, whatever the clock says', async () => {
  const { db, reader, post } = await sendingAt();
  const now = Date.now();
  const times = [now, now + 30 * YEAR, now - 3 * HOUR, 0, now - YEAR];
  for (const time of times) {
    const { id } = await post(time, '#dev', `at ${time}`);
    expect([looksLikeId(shortId(db, id)), findMessage(db, 'reader', shortId(db, id)).id]).toEqual([true, id]);
    expect(reader.read()).toEqual([`at ${time}`]);
  }
  expect([...log(db, reader.me(), '#dev')].flat().map(({ created_at }) => created_at)).toEqual(times);
  await post(now - YEAR, '#ops', 'last');
  expect(listChannels(db, reader.me())).toMatchObject([{ channel: '#ops' }, { channel: '#dev', last_at: now - YEAR }]);
});

test('answers are found for keeping, to questions from before and after the clock was set back', async () => {
  const { db, reader, post } = await sendingAt();
  const now = Date.now();
  let early;
  for (let count = 0; count < 60; count++) early = await post(now + YEAR + count, '#dev', 'why?', true);
  const late = await post(now, '#dev', 'how?', true);
  for (const { id } of [early, late]) await post(now, id, 'so', false, reader);
  expect(listUnsavedQuestions(db, now).sort()).toEqual([late.id, early.id]);
});
