import { expect, test } from 'vitest';
import { shellReads } from './shell-reads';

test.each([
  ['cat "my cart.js"', 'my cart.js', 1],
  ["sed -n '10,20p' a.js", 'a.js', 10],
  ['head -20 a.js # the imports', 'a.js', 1],
  ['cat a.js 2>&1 | head -n 5', 'a.js', 1],
  ["nl -ba a.js | sed -n '3,$p'", 'a.js', 3],
  ["bash -lc 'cat a.js'", 'a.js', 1],
  ['cd /shop/src && cat a.js', '/shop/src/a.js', 1],
])('the output of `%s` is the text of %s from line %i', (script, path, start) => {
  expect(shellReads(script, 'one\n')).toEqual([{ path, start, text: 'one\n' }]);
});

test('line numbers are taken off', () => {
  expect(shellReads('cat -n a.js', '     1\tone\n')).toEqual([{ path: 'a.js', start: 1, text: 'one\n' }]);
});

test.each([
  ['cat a.js b.js', ['a.js', 'b.js']],
  ['ls && cat a.js', ['a.js']],
  ["sed -n '1,5p;9,12p' a.js", ['a.js']],
  ["cat > b.sh <<'EOF'\ncat c.js\nEOF\ncat a.js", ['a.js']],
  ['git commit -m "Fix; cat a.js; done"', []],
  ['cat a.js > b.js', []],
  ['{ cat a.js; } > b.js', []],
  ['cat a.js | wc -l', []],
  ['cat a.js | head | wc -l', []],
  ['echo "$(cat a.js)"', []],
  ['cat a.js 2>/dev/null', []],
  ['cat $FILE *.js ~/a.js -', []],
  ['cd src && cat a.js', []],
  ['cat a.js; echo "', []],
])('`%s` reads %j, with no text', (script, paths) => {
  expect(shellReads(script, 'one\n')).toEqual(paths.map((path) => ({ path, start: 1 })));
});
