import { expect, test } from 'vitest';
import { hunkBetween } from '../base/hunks';
import { findOverwritten, markChangedLines } from './edited-lines';

const FILE = 'function a() {\n  return 1;\n}\nfunction b() {\n  return 1;\n}\nconst tax = 0.2;\n';
const theirs = markChangedLines(FILE, [
  { start: 4, lines: [' function b() {', '-  return 0;', '+  return 1;', ' }'] },
  hunkBetween('0.1', '0.2'),
]);
const whole = (text) => [{ start: 1, lines: text.split('\n').map((line) => `+${line}`) }];

test.each([
  ['part of their line', [hunkBetween('0.2', '0.3')], [7]],
  ['a line that only looks like theirs', [hunkBetween('a() {\n  return 1;', 'a() {\n  return 2;')], []],
  ['theirs, of two alike', [hunkBetween('b() {\n  return 1;', 'b() {\n  return 2;')], [5]],
  ['an insertion beside their line', [hunkBetween('const tax = 0.2;', '// rate\nconst tax = 0.2;')], []],
  ['a rewrite that keeps their lines', whole(`// shop\n${FILE}`), []],
  ['a rewrite from a stale copy', whole(FILE.replace('0.2', '0.1')), [7]],
  ['a deletion of the file', 'deleted', [5, 7]],
])('%s', (_, hunks, lines) => {
  expect(findOverwritten(FILE, hunks)(theirs)).toEqual(lines);
});

test('their lines are followed when the file shifts', () => {
  const edit = [hunkBetween('b() {\n  return 1;', 'b() {\n  return 2;')];
  expect(findOverwritten(`//\n//\n//\n${FILE}`, edit)(theirs)).toEqual([8]);
});

test('in a large file of one repeated line, each mark finds its own place', () => {
  const file = '0\n'.repeat(200_000);
  const hunk = { start: 1, lines: Array(2000).fill('+0') };
  const lost = findOverwritten(file, 'deleted')(markChangedLines(file, [hunk]));
  expect(lost).toEqual(Array.from({ length: 2000 }, (_, line) => line + 1));
});
