import { expect, test } from 'vitest';
import { touchesExcluded } from './off-limits';
import { withoutRoot } from './step';

const place = { project: 'p', root: '/shop', excluded: ['/shop/data/pay roll', '/shop/hr'] };

test.each([
  ['grep -rn Overtime .', 'src/a.js:1:x\n./hr/rates.txt:3:Overtime is 40', true],
  ['grep -r Overtime', 'data/pay roll/rates.txt:Overtime is 40', true],
  ['rg --color=always --heading Overtime', '\x1b[35mhr/rates.txt\x1b[0m\n3:Overtime is 40', true],
  ['rg --json Overtime', '{"type":"match","data":{"path":{"text":"hr/rates.txt"}}}', true],
  ['grep -rlZ Overtime', 'src/a.js\0hr/rates.txt\0', true],
  ['git grep Overtime origin/main', 'origin/main:hr/rates.txt:Overtime is 40', true],
  ['cd src && grep -r Overtime ..', '../hr/rates.txt:Overtime is 40', true],
  ['./find-all.sh Overtime', '/shop/hr/rates.txt:Overtime is 40', true],
  ['git diff', '--- a/hr/rates.txt\n+++ b/hr/rates.txt\n@@ -1 +1 @@\n-40\n+50', true],
  ['head */*.txt', '==> hr/rates.txt <==\nOvertime is 40', true],
  ['grep -rh Overtime', 'Overtime is 40', true],
  ['grep -rn rates src', "src/a.js:1:import 'hr/rates.txt'\nREADME.md:hr/rates.txt has them", false],
  ['grep -rn Overtime src', 'src/hr/rates.js:1:Overtime\nhr-tools/a.js:2:Overtime', false],
  ['git status --short', ' M hr/rates.txt', false],
  ['ls -R', 'hr\nsrc\n\n./hr:\nrates.txt', false],
  ['grep -h Overtime src/a.js', 'Overtime', false],
])('`%s` shows lines of an excluded folder (%#)', (command, output, expected) => {
  expect(touchesExcluded(place, { name: 'Bash', command, output }, '/shop')).toBe(expected);
});

test.each([
  ['Grep', 'Found 1 file\nhr/rates.txt', true],
  ['grep_search', 'File: hr/rates.txt\nL3: Overtime is 40', true],
  ['grep', '/shop/hr/rates.txt:\n  Line 3: Overtime is 40', true],
  ['Glob', 'hr/rates.txt', false],
])('the tool %s finds something there (%#)', (name, output, expected) => {
  expect(touchesExcluded(place, { name, output }, '/shop')).toBe(expected);
});

test.each([
  ['cat data/pay\\ roll/rates.txt', true],
  ['cat h"r"/rates.txt', true],
  ['bash -lc \'cd data; cat "pay roll/rates.txt"\'', true],
  ['git -C data show "pay roll"', true],
  ['wc -l <hr/rates.txt', true],
  ['sort --output=hr/rates.txt', true],
  ['./hr/report.sh', true],
  ['for f in hr/*.txt; do cat "$f"; done', true],
  [`node -e "console.log(fs.readFileSync('hr/rates.txt'))"`, true],
  ["python3 - <<'EOF'\nprint(os.listdir('hr'))\nEOF", true],
  ['cat "$ROOT/hr/rates.txt"', true],
  ['cat ~/shop/hr/rates.txt', true],
  ['cat {src,hr}/rates.txt', true],
  ["git -C . grep -e 'a|b' -h", true],
  ['cat hr/rates.txt; echo "unclosed', true],
  ['cd data; if (Test-Path x) { cat "pay roll/rates.txt" }', true],
  [`${'echo padding; '.repeat(10_000)}cat hr/rates.txt`, true],
  ['cat src/hr/*.js', false],
  ['git commit -m "Fix the hr page"', false],
])('a command names an excluded folder, or does not (%#)', (command, expected) => {
  expect(touchesExcluded(place, { name: 'Bash', command }, '/shop')).toBe(expected);
});

const manyWords = (count) => Array.from({ length: count }, (_, index) => `w${index}`).join(' ');

test.each([
  ['many words', `echo ${manyWords(500_000)};`],
  ['many changes of folder', 'cd a;'.repeat(19_000)],
  ['a deep folder', `(cd ${'a/'.repeat(2000)}; echo ${manyWords(10_000)});`],
])('a script with %s is judged quickly, to its end', (_, padding) => {
  const touches = (last) => touchesExcluded(place, { name: 'Bash', command: `${padding} ${last}` }, '/shop');
  const before = process.cpuUsage();
  expect(['cat three.txt', 'cat /shop/data/pay\\ roll/rates.txt'].map(touches)).toEqual([false, true]);
  expect(process.cpuUsage(before).user / 1000).toBeLessThan(3000);
});

test('a file that is moved into an excluded folder touches it', () => {
  const changes = [{ path: 'rates.txt', movedTo: 'hr/rates.txt', hunks: [] }];
  expect(touchesExcluded(place, { name: 'apply_patch', changes }, '/shop')).toBe(true);
});

test("a project's folder is left out of prose however Windows spells it", () => {
  expect(withoutRoot('C:\\my\\shop\\a.js, C:/my/shop/b.js, /c/my/shop/c.js', 'C:\\my\\shop')).toBe('a.js, b.js, c.js');
});
