import { expect, test } from 'vitest';
import { shellEffect } from './effects';
import { parseShell } from './parse';

const effect = (script, root) => shellEffect(parseShell(script), root);

test.each([
  "sed -n '1,20p' x.js",
  "sed -e 's/ -i /x/' x.js",
  "grep -rn 'a > b; c' src 2>/dev/null | head",
  'cd src && LC_ALL=C sort -u a.txt | uniq -c',
  '# what changed?\ngit -C lib --no-pager diff 2>&1',
  'git branch --show-current; git stash list; git remote -v',
  'for f in $(git ls-files); do wc -l "$f"; done',
  "find . -name '*.js' -exec grep -l tax {} +",
  'git ls-files | xargs wc -l',
  "awk 'NR > 3 { print $1 }' a.txt",
  'ls "$(go env GOROOT)"',
  "timeout 5 bash -lc 'ls'",
  'command -v node || echo none >&2',
  '[[ -f a.js ]] && cat <a.js',
])('`%s` only reads', (script) => expect(effect(script)).toBe('read-only'));

test.each([
  'npm test > /tmp/out 2>&1',
  'npm run -s build',
  'git stash && go test ./... && git stash pop',
  `git commit -m "$(cat <<'EOF'\nUse sed -i > less\nEOF\n)"`,
  'git push -u origin tax',
  'git branch -D tax',
  'python3 -m pytest',
  'ls; rm a.js',
  'echo "$(rm a.js)"',
  'find . -exec rm {} \\;',
  'sleep 5',
])('`%s` changes something, but edits no code', (script) => expect(effect(script)).toBe('no-edit'));

test.each([
  "sed -i 's/a/b/' x.js",
  'sed -E -i.bak s/a/b/ x.js',
  'sed -ni 1p x.js',
  'sed s/a/b/ --in-place=.bak x.js',
  "sed -n '/a/w y.js' x.js",
  'sort -uo a.txt a.txt',
  'uniq a.txt b.txt',
  'find . -delete',
  'find . -exec sed -i s/a/b/ {} +',
  'rg --pre ./convert tax',
  'git diff --output=fix.patch',
  `awk '{ print > "b.txt" }' a.txt`,
  'go env -w A=b',
  'cat a > b',
  '{ ls; } >> b',
  "sh -c 'ls' &> b",
  'ls | tee b',
  'cd src && python3 - <<EOF\nprint(1)\nEOF',
  'ls\n./codemod.sh',
  'grep -rl old . | xargs perl -pi -e s/old/new/',
  'npm run format',
  'npx jest -u',
  'git apply fix.patch',
  'git -C lib apply fix.patch',
  "env -S 'sed -i s/a/b/ x.js'",
  './cat a.js',
  '$EDITOR a.js',
  'constructor',
])('`%s` may edit', (script) => expect(effect(script)).toBe('may-edit'));

test('output to /tmp is an edit if the checkout is there', () => {
  expect(effect('echo a > /tmp/shop/a.js', '/tmp/shop')).toBe('may-edit');
  expect(effect('echo a > /tmp/out.log', '/tmp/shop')).toBe('no-edit');
});
