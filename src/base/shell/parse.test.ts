import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { shellEffect } from './effects';
import { parseShell } from './parse';
import { changedPaths, mentionedPaths } from './paths';
import { quoteWord, scriptFromArgv } from './quote';

const texts = (words) => words.map(({ text }) => text);
const argvs = (script) => parseShell(script)?.map(({ program, args }) => [program, ...texts(args)]);

test.each([
  ['git commit -am "Raise tax; rm src/old.js later"', [['git', 'commit', '-am', 'Raise tax; rm src/old.js later']]],
  [String.raw`echo a\;b 'c'"d" $'e\tf' # ; rm x`, [['echo', 'a;b', 'cd', 'e\tf']]],
  ['ls \\\n  -l 2>&1 >/dev/null', [['ls', '-l']]],
  ['a && b || c; d | e & f', [['a'], ['b'], ['c'], ['d'], ['e'], ['f']]],
  ['echo "$(a)" `b` <(c)', [['a'], ['b'], ['c'], ['echo', '$(a)', '`b`', '<(c)']]],
  ["cat <<'EOF'\n$(a)\nb\nEOF\nc", [['cat'], ['c']]],
  ['cat <<EOF\n$(a)\nb\nEOF', [['a'], ['cat']]],
  ['for f in $(a); do if b; then c; else d; fi; done', [['a'], ['b'], ['c'], ['d']]],
  ['CI=1 sudo -u app env -i A=b timeout -s KILL 5 /usr/bin/make -j2', [['make', '-j2']]],
  ['xargs -0 -n 1 rm -f', [['rm', '-f', '{}']]],
  [`bash -euo pipefail -lc 'a; sh -c "b 1"'`, [['a'], ['b', '1']]],
  ["bash <<'EOF'\na\nEOF", [['a']]],
  ['eval "a 1"', [['a', '1']]],
  ['bash -c "$SCRIPT"', [['bash', '-c', '$SCRIPT']]],
  ['bash -n -c a', [['bash', '-n', '-c', 'a']]],
  ['command -v rm', [['command', '-v', 'rm']]],
  ['export A="b c"', [['export', 'A=b c']]],
  ['', []],
])('`%s` runs %j', (script, expected) => expect(argvs(script)).toEqual(expected));

test('a command keeps its wrappers, redirections and input apart from its arguments', () => {
  const [command] = parseShell('PW="a b" sudo -S psql "$DB" <in.sql 2>>err.log >&2 <<<secret');
  expect(command).toMatchObject({ program: 'psql', args: [{ text: '$DB', isLiteral: false }], stdin: 'secret' });
  expect([command.prefix, command.inputs, command.outputs].map(texts)).toEqual([
    ['PW=a b', 'sudo', '-S'],
    ['in.sql'],
    ['err.log'],
  ]);
});

test.each([
  ['cd a && cd ../b; x', 'b'],
  ['cd /srv || exit; x', '/srv'],
  ['{ cd a; }; x', 'a'],
  ['(cd a); x', '.'],
  ['echo $(cd a); cd b | cat; cd c & x', '.'],
  ["bash -c 'cd a'; x", '.'],
  ["cd a; env -C b sh -c 'x'", 'a/b'],
  ['if y; then cd a; x; fi', 'a'],
  ['if y; then cd a; fi; x', undefined],
  ['cd "$DIR"; cd a; x', undefined],
  ['cd "$DIR"; cd /srv; x', '/srv'],
  ['cd a; cd -; x', undefined],
  ['cd; x', undefined],
  ['pushd a; popd; x', undefined],
])('in `%s`, x runs in %s', (script, folder) => {
  expect(parseShell(script).find(({ program }) => program === 'x').folder).toBe(folder);
});

test.each([
  ['an open quote', 'rm a; echo "b'],
  ['an error inside a substitution', 'rm a $(if)'],
  ['an error inside bash -c', "rm a; bash -c 'b &&'"],
  ['PowerShell', 'if (Test-Path a) { rm a }'],
  ['deep nesting', `rm a ${'$('.repeat(3000)}${')'.repeat(3000)}`],
  ['a very long expression', `rm a $((${'1+'.repeat(45_000)}1))`],
  ['a very long script', 'rm a;'.repeat(30_000)],
  ['a script of too many commands', 'rm a;'.repeat(1001)],
])('%s is not parsed, claims no change, and may have edited', (_, script) => {
  const commands = parseShell(script);
  expect([commands, changedPaths(commands, '/shop'), shellEffect(commands)]).toEqual([undefined, [], 'may-edit']);
  expect(mentionedPaths(script, commands, '/shop').paths).toContain('/shop/a');
});

test.each(['$(', '"$(', '<(', '$( (', "$(')'"])('99 KB of nested `%s` does not stall a hook', (opening) => {
  const script = opening.repeat(99_000 / opening.length);
  const before = process.cpuUsage();
  for (let asked = 0; asked < 4; asked++) expect(parseShell(script)).toBeUndefined();
  expect(process.cpuUsage(before).user / 1000).toBeLessThan(750);
});

test('a long script within the limits is parsed', () => {
  expect(argvs(`cat <<'EOF'\n${'$('.repeat(45_000)}\nEOF\nrm a`)).toEqual([['cat'], ['rm', 'a']]);
  expect(parseShell('rm a;'.repeat(1000))).toHaveLength(1000);
});

test('on Windows, the backslashes of a path are kept', ({ onTestFinished }) => {
  const platform = vi.spyOn(process, 'platform', 'get').mockReturnValue('win32');
  onTestFinished(() => platform.mockRestore());
  expect(argvs(String.raw`cat src\cart.js a\ b`)).toEqual([['cat', String.raw`src\cart.js`, 'a b']]);
});

const PIECES = [...' \n;&|<>()"\'`\\$#*{}=~', ' rm src/a.js', 'cd lib', '$(', '<<EOF', '2>&1', 'sed -i ', 'é', 'if '];
const anyText = fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 15 });
const doubleQuoted = (text) => `"${text.replace(/["$`\\]/g, '\\$&')}"`;

test('text in quotes, a comment or a here-document never changes what a script is held to do', () => {
  const carriers = [
    (text) => `git commit -m ${quoteWord(`: ${text}`)}`,
    (text) => `git commit -m ${doubleQuoted(text)}`,
    (text) => `git commit # ${text.replaceAll('\n', ' ')}`,
    (text) => `git commit -F - <<'END'\n${text}\nEND`,
    (text) => `git commit -m "$(cat <<'END'\n${text}\nEND\n)"`,
    (text) => `bash -lc ${quoteWord(`git commit -m ${doubleQuoted(text)}`)}`,
    (text) => scriptFromArgv(['git', 'commit', '-m', text]),
  ];
  fc.assert(
    fc.property(anyText, fc.constantFrom(...carriers), (text, carry) => {
      const commands = parseShell(`${carry(text)}\nrm real.js`);
      expect(changedPaths(commands, '/shop').map(({ path }) => path)).toEqual(['/shop/real.js']);
      expect(shellEffect(commands)).toBe('no-edit');
    }),
    { numRuns: 1000 },
  );
});

test.skipIf(process.platform === 'win32')('words are split and unquoted as Bash does it', () => {
  // No piece is an expansion or an operator outside quotes, so Bash runs nothing but printf.
  const harmless = fc.string({ unit: fc.constantFrom(...'ab \n\t;&|<>()"\'`\\$#*{}=~é'), maxLength: 6 });
  const piece = fc.oneof(
    fc.constantFrom('a', 'é', '-x=1', 'a#b', ' ', '\t', '\\\n', "''", '""', String.raw`"\a"`, String.raw`$'\t\x41\''`),
    fc.constantFrom(...' ;&|<>()"\'`\\$#*{~').map((sign) => `\\${sign}`),
    harmless.map(quoteWord),
    harmless.map(doubleQuoted),
  );
  const lines = fc
    .sample(fc.array(piece, { maxLength: 10 }), 500)
    .map((pieces) => `printf '%s\\0' @@ ${pieces.join('')} `);
  const printed = execFileSync('bash', { input: lines.join('\n'), encoding: 'utf8', env: { PATH: process.env.PATH } });
  const byBash = printed.split('@@\0').slice(1);
  expect(lines.map((line) => argvs(line)[0].slice(3))).toEqual(byBash.map((words) => words.split('\0').slice(0, -1)));
});

test('no text makes it throw', () => {
  const word = fc.constantFrom(...PIECES, ...'git -C sudo xargs find -exec - -- -e --x= env sh -c cp [[ (('.split(' '));
  fc.assert(
    fc.property(fc.array(word, { maxLength: 12 }), (words) => {
      const script = words.join(' ');
      const commands = parseShell(script);
      expect(shellEffect(commands)).toMatch(/^(?:read-only|no-edit|may-edit)$/);
      expect(mentionedPaths(script, commands, '/shop').folders).toContain('/shop');
      if (changedPaths(commands, '/shop').length > 0) expect(shellEffect(commands)).not.toBe('read-only');
    }),
    { numRuns: 2000 },
  );
});

test.each([
  [['/bin/zsh', '-lc', 'a && b'], 'a && b'],
  [['powershell.exe', '-Command', 'cat a'], 'cat a'],
  [['grep', '-c', 'a; rm b', 'c'], "grep -c 'a; rm b' c"],
  [['ssh', '-c', 'aes', 'host'], 'ssh -c aes host'],
])('the arguments %j are the script `%s`', (argv, script) => expect(scriptFromArgv(argv)).toBe(script));
