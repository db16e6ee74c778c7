import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { parseShell } from './parse';
import { changedPaths } from './paths';

const changed = (script, cwd = '/shop', root = cwd) =>
  changedPaths(parseShell(script), cwd).map(({ path }) => relative(root, path));

test.each([
  ['rm -f a.js "b c.js" d\\ e.js 2>/dev/null', ['a.js', 'b c.js', 'd e.js']],
  ['rm -- -a.js', ['-a.js']],
  ['rm a.js \\\n  b.js # and c.js', ['a.js', 'b.js']],
  ['cd src && rm a.js; (cd lib; rm b.js); rm c.js', ['src/a.js', 'src/lib/b.js', 'src/c.js']],
  ['git -C src -C lib rm -q a.js > out.log', ['out.log', 'src/lib/a.js']],
  ['env -C src rm a.js > out.log', ['out.log', 'src/a.js']],
  ["sudo bash -c 'rm a.js'", ['a.js']],
  ["cat > a.sh <<'EOF'\nrm b.js\nEOF\nrm c.js", ['a.sh', 'c.js']],
  ['rm "app/[id]/page.js"', ['app/[id]/page.js']],
  ['cd "$DIR" && rm a.js /shop/b.js', ['b.js']],
  ['mv a.js b.js; cp c.js d.js; ls | tee -a e.txt; sort -o f.txt g.txt', ['a.js', 'b.js', 'd.js', 'e.txt', 'f.txt']],
  ["sed -i s/a/b/ a.js; sed -i '' /x/d b.js; sed -i.bak -e 1d c.js", ['a.js', 'b.js', 'c.js']],
])('`%s` changes %j', (script, expected) => expect(changed(script)).toEqual(expected));

test.each([
  'git commit -am "Raise tax; rm src/old.js later"',
  'echo "a > b.js" \\> c.js',
  '# rm a.js',
  'rm $FILE "$DIR/a.js" *.js ~/a.js {a,b}.js ""',
  'git rm "*.js"',
  'git rm --cached a.js; git rm -rn src',
  'git --work-tree=../other rm a.js',
  'ls | xargs -I a.js rm a.js',
  'if false; then rm a.js; fi',
  'test -s a.js || rm a.js',
  'clean() { rm a.js; }',
  'docker exec shop rm a.js',
  'ssh shop "ls; rm a.js"',
  'sed s/a/b/ a.js >&2',
])('`%s` is not known to change a file', (script) => expect(changed(script)).toEqual([]));

test('a cd is not followed twice when the host reports the folder that it led to', ({ onTestFinished }) => {
  const root = mkdtempSync(join(tmpdir(), 'grove-shell-'));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const src = join(root, 'src');
  mkdirSync(src);
  expect(changed('rm a.js && cd src && git rm b.js', src, root)).toEqual(['a.js', 'src/b.js']);
  mkdirSync(join(src, 'src'));
  expect(changed('cd src && git rm b.js', src, root)).toEqual(['src/src/b.js']);
});
