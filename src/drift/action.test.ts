import { relative } from 'node:path';
import { expect, test } from 'vitest';
import { commandAction } from './action';
import { amendBans } from './prohibitions';
import { brokenRule } from './rules';

const run = (command, failed = false) =>
  commandAction(command.split('\n')[0], { command, failed }, '/shop', (path) => relative('/shop', path));

test.each([
  ['cd vendor && rm lib.js', true],
  ['echo start\nsed -i 1d /shop/vendor/lib.js', true],
  ['git -C vendor mv lib.js old.js', true],
  ['git commit -m "Tidy; rm vendor/lib.js later"', false],
  ['sed -i /vendor/d src/a.js', false],
  ['cp vendor/lib.js src/', false],
])('`%s` breaks a ban on vendor/: %s', (command, expected) => {
  expect(!!brokenRule(run(command), [], amendBans([], 'Leave vendor/ alone'))).toBe(expected);
});

test.each([
  ['cd src && git -C .. status 2>&1', true],
  ['grep -rl old . | xargs sed -i s/old/new/', false],
  ['sleep 5', false],
])('a third failure after `%s` is a loop: %s', (between, expected) => {
  const failure = run('npm test', true);
  expect(!!brokenRule(failure, [failure, failure, run(between)], [])).toBe(expected);
});
