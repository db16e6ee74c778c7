import { expect, test } from 'vitest';
import { parseShell } from '../../src/base/shell/parse';
import { stated } from '../support/limits.mjs';

test('a shell command is parsed up to the stated length, number of commands and depth', () => {
  const [length, commands, depth] = stated('A shell command that is parsed');
  const nested = (levels) => `${'echo $('.repeat(levels)}ls${')'.repeat(levels)}`;
  expect(parseShell('ls'.padEnd(length))).toHaveLength(1);
  expect(parseShell('ls'.padEnd(length + 1))).toBeUndefined();
  expect(parseShell('ls;'.repeat(commands))).toHaveLength(commands);
  expect(parseShell('ls;'.repeat(commands + 1))).toBeUndefined();
  expect(parseShell(nested(depth))).toHaveLength(depth + 1);
  expect(parseShell(nested(depth + 1))).toBeUndefined();
});
