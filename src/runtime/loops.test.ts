import { expect, test } from 'vitest';
import { type FinishedCall, LoopWatch } from './loops';

const read = (path: string, text = 'alpha') => ({ name: 'read', input: { path }, text, mayHaveChanged: false });
const edit = (to: number) => ({ name: 'edit', input: { to }, text: 'Wrote a.txt.', mayHaveChanged: true });
const fail = (command: string, text = 'No.'): FinishedCall => ({
  name: 'bash',
  input: { command },
  command,
  text,
  failed: true,
  mayHaveChanged: true,
});
const wait = { ...read('job'), waiting: true };

/** The rounds in which the model is first nudged, and stopped. Each call is a reply of its own. */
function verdicts(round: (at: number) => FinishedCall[]): number[] {
  const watch = new LoopWatch();
  let nudged = 0;
  for (let at = 1; at <= 100; at++) {
    for (const call of round(at)) {
      const verdict = watch.check([call]);
      if (verdict === 'stop') return [nudged, at];
      if (verdict === 'nudge') nudged ||= at;
    }
  }
  return nudged ? [nudged] : [];
}

test.each<[string, (at: number) => FinishedCall[], number[]]>([
  ['a failure', () => [fail('make')], [3, 5]],
  ['a success', () => [read('a')], [3, 5]],
  ['a cycle', () => [read('a'), read('b'), fail('make')], [3, 5]],
  ['an edit that is undone', () => [edit(1), fail('make'), edit(2), fail('make')], [2, 3]],
  ['a failure between new reads', (at) => [fail('make'), read(`${at}`)], [3, 5]],
  ['other times', (at) => [fail('make', `2026-01-02T10:00:${10 + at}Z failed in ${at}.5s, page p${at}`)], [3, 5]],
  ['keys in another order', (at) => [{ ...read('a'), input: at % 2 ? { a: 1, b: 2 } : { b: 2, a: 1 } }], [3, 5]],
  ['an error that changes', (at) => [fail('make', `Attempt ${at}`)], [12, 20]],
  ['polling', () => [fail('sleep 5; curl localhost')], [30, 50]],
  ['a check after each wait', () => [wait, read('log')], [30, 50]],
  ['a tool that blocks', () => [{ ...read('inbox'), ms: 60_000 }], [30, 50]],
  ['a slow command', () => [{ ...fail('make'), failed: false, ms: 60_000 }], [3, 5]],
  ['other timeouts', (at) => [{ ...fail('make'), input: { command: 'make', timeout: at } }], [3, 5]],
  ['waiting', () => [wait], []],
  ['a test after each edit', (at) => [edit(at), fail('make')], []],
  ['a result that changes', (at) => [read('log', `${at} done`)], []],
])('%s', (_, round, expected) => expect(verdicts(round)).toEqual(expected));

test('twins in one reply count once', () => {
  expect(new LoopWatch().check(Array(8).fill(fail('make')))).toBeUndefined();
});
