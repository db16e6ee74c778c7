import { statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { stated } from '../../tests/support/limits.mjs';
import { sandbox } from '../../tests/support/test-sandbox.mjs';
import { notePause, noteSkipped, readPauses } from './pauses';

const HOUR = 3_600_000;
const START = Date.UTC(2026, 0, 1);
const skip = (env, turn, at) => noteSkipped(env, { type: 'prompt', turn, transcript: 't', at });

test('the log stays within its limit, and still keeps out every turn and pause that it was told of', () => {
  const [maxBytes] = stated('The log of pauses');
  const box = sandbox();
  const path = box.write('.grov/pauses.log', 'turn of-the-first-release\n');
  const skipped = [];
  let largest = 0;
  // The first days have two pauses at one o'clock, and each has a run of skipped turns from two.
  for (let day = START; day < START + 600 * 24 * HOUR; day += 24 * HOUR) {
    for (const from of day < START + 300 * 24 * HOUR ? [day + HOUR, day + HOUR + 5000] : []) {
      notePause(box.env, 'pause', from);
      notePause(box.env, 'resume', from + 1000);
      skipped.push({ at: from + 500 });
    }
    for (let minute = 0; minute < 60; minute += 10) {
      const [turn, at] = [`a-turn-of-the-day-${day}-${minute}`, day + 2 * HOUR + minute * 60_000];
      skip(box.env, turn, at);
      skipped.push({ turn, at: at - 2000 });
      largest = Math.max(largest, statSync(path).size);
    }
  }
  const wasPaused = readPauses(box.env, false);
  expect(largest).toBeLessThanOrEqual(maxBytes);
  expect([...skipped, { turn: 'of-the-first-release', at: 0 }].filter((event) => !wasPaused(event))).toEqual([]);
  expect(skipped.filter(({ turn, at }) => turn && wasPaused({ at, turn: `beside-${turn}` }))).toEqual([]);
});

test('a pause that is still open outlasts the shortening, and so does a lock that a killed process left', () => {
  const box = sandbox();
  box.write('.grov/pauses.log.old', '');
  notePause(box.env, 'pause', START);
  for (let turn = 0; turn < 7000; turn++) skip(box.env, crypto.randomUUID(), START + turn);
  notePause(box.env, 'resume', START + 5 * HOUR);
  expect(statSync(box.path('.grov/pauses.log')).size).toBeLessThanOrEqual(stated('The log of pauses')[0]);
  expect([4, 6].map((hours) => readPauses(box.env, false)({ at: START + hours * HOUR }))).toEqual([true, false]);
});
