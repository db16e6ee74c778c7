import { execFileSync } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import { rig } from '../../runtime/rig';
import { call, providerEnv } from '../../support/gro.mjs';
import { eventually, program } from '../../support/sandbox.mjs';
import { hasTerminal } from '../../support/terminal.mjs';

async function inTerminal(...flags) {
  const rigged = await rig();
  const { box, repo, provider } = rigged;
  const options = {
    cwd: repo.dir,
    env: { ...repo.env, ...providerEnv(provider.url), TERM: 'xterm' },
    encoding: 'utf8',
  };
  const tmux = (...words) => execFileSync('tmux', ['-S', `${box.root}/tmux`, ...words], options);
  const screen = () => tmux('capture-pane', '-pJ', '-S', '-200');
  const shows = (text) => eventually(() => screen().match(text)).catch(() => expect(screen()).toMatch(text));
  const enter = (line) => tmux('send-keys', '-l', `${line}\r`);
  tmux(
    'new',
    '-d',
    '-x',
    '80',
    '-y',
    '24',
    'sh',
    '-c',
    'node "$0" "$@"; echo "left with $?"; read x',
    program('gro'),
    ...flags,
  );
  onTestFinished(() => void tmux('kill-server'));
  await shows(/of 200k tokens · \$0\.00/);
  return { ...rigged, tmux, shows, enter };
}

test.runIf(hasTerminal)('interactive mode asks, queues, pastes, stops, remembers and wakes', async () => {
  const { repo, script, turns, lastText, tmux, shows, enter } = await inTerminal();
  script(call('edit', { path: 'a.txt', old: 'alpha', new: 'beta' }), { text: 'Edited. @@important@@' });
  enter('Change it');
  await shows(/-alpha\n +\+beta\nAllow edit\?/);
  enter('and after that, yes');
  await shows('Queued: and after that, yes');
  expect(repo.read('a.txt')).toBe('alpha\n');
  enter('y');
  await shows(/Edited\. *\n\n> and after that, yes\nDone\./);
  expect(repo.read('a.txt')).toBe('beta\n');

  const escapes = '\x1b]2;taken\x07\x1b[?1049h\x9b?1049h';
  repo.write('odd.txt', escapes);
  script(call('read', { path: 'odd.txt' }), call('write', { path: 'b.txt', content: escapes }), {
    text: `${escapes} Harmless.`,
    chunks: 12,
  });
  enter('Try it');
  await shows(/\+\\u\{1b\}\]2;taken.*\nAllow write\?/);
  enter('n');
  await shows('Harmless.');
  expect(tmux('display', '-p', '#{alternate_on} #{pane_title}')).toMatch(/^0 (?!taken)/);

  script({ text: 'Slowly. '.repeat(100), chunks: 100, chunkMs: 300 });
  tmux('set-buffer', 'one\ntwo');
  tmux('paste-buffer', '-p');
  enter('');
  await shows('Slowly');
  expect(lastText()).toContain('"one\\ntwo"');
  tmux('send-keys', 'C-c');
  await shows('Interrupted.');
  tmux('send-keys', 'Up');
  await shows('> \\[paste 1: 2 lines\\]');
  tmux('send-keys', 'C-u');

  const before = turns().length;
  repo.run('grpvn', ['s', /@gro-[\w-]+/.exec(lastText())[0], 'hello']);
  await shows(/wake-up.*\nDone\./);
  expect(turns()).toHaveLength(before + 1);
  tmux('send-keys', 'C-d');
  await shows('left with 0');
});

test.runIf(hasTerminal)('a command is approved by its prefix, kept, revoked, and declined with a reason', async () => {
  const { script, lastText, gro, shows, enter } = await inTerminal('--bash');
  const bash = (command) => call('bash', { command });
  script(bash('ls'), bash('ls -a | wc -l'), bash('ls; rm -rf .git'), { text: 'Left it.' });
  enter('Tidy up');
  await shows(/Allow bash\?.* for bash\(ls \*\):/);
  enter('a');
  await shows(/for bash\(wc \*\):/);
  enter('p');
  await shows(/for bash\(rm -rf \.git\):/);
  enter('no, I need the history');
  await shows('Left it.');
  expect(lastText()).toContain('and said: I need the history');
  expect((await gro(['--approvals'])).stdout).toBe(' 1  bash(wc *)\n');

  enter('/approvals');
  await shows(/1 {2}bash\(wc \*\) {2}\(this project\)\n 2 {2}bash\(ls \*\) {2}\(this session\)/);
  enter('/revoke 1');
  await shows(/Revoked bash\(wc/);
  expect((await gro(['--approvals', '--json'])).stdout.trim()).toBe('[]');

  script(...Array(5).fill(bash('ls')), { text: 'Still here.' });
  enter('Again');
  await shows('Stopped: the model kept repeating');
  enter('Hello');
  await shows('Still here.');
});

test.runIf(hasTerminal)('with -y, a file that other programs run still asks', async () => {
  const { script, repo, shows, enter } = await inTerminal('-y');
  script(call('write', { path: 'b.txt', content: '' }), call('write', { path: '.mcp.json', content: '{}' }));
  enter('Set it up');
  await shows(/Other programs run.*\nAllow write\? \[y\]es, \[n\]o and why, then Enter/);
  enter('y');
  await shows('Done.');
  expect(repo.read('.mcp.json')).toBe('{}');
});
