import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { rig } from '../../runtime/rig';
import { installClient } from '../../support/clients.mjs';
import { call, FILE_SERVER, toolResults } from '../../support/gro.mjs';
import { finished, program } from '../../support/sandbox.mjs';

test('a real MCP server from npm reads unasked, and writes only with approval', async () => {
  const { gro, script, repo, last } = await rig();
  const files = { command: process.execPath, args: [installClient('files', FILE_SERVER), repo.dir] };
  const flags = ['--mcp-config', JSON.stringify({ mcpServers: { files } })];
  const write = call('mcp__files__write_file', { path: repo.path('b.txt'), content: 'beta' });
  script(call('mcp__files__read_text_file', { path: repo.path('a.txt') }), write);
  await gro([...flags, 'go']);
  expect(toolResults(last())).toEqual(['alpha\n', expect.stringMatching(/^Refused/)]);
  script(write);
  expect((await gro([...flags, '-y', '-m', 'gemini-3.8-flash', 'go'])).status).toBe(0);
  expect(repo.read('b.txt')).toBe('beta');
});

test.runIf(process.platform === 'linux')(
  'the sandbox lets a command work in the project and nowhere else',
  async () => {
    const { gro, script, box, repo, last } = await rig();
    box.write('.ssh/note', 'made-up secret');
    const commands = {
      'echo hi > b.txt && git add b.txt && git commit -qm b && echo $(cat b.txt) > $TMPDIR/t': /^\(no output\)$/,
      'cat $TMPDIR/t': /^hi$/,
      'echo x > ../outside.txt': /Read-only file system/,
      'echo x > .git/hooks/pre-commit': /Read-only file system/,
      'cat ~/.ssh/note': /No such file/,
      'ls -A ~/.grov': /No such file/,
      [`test -e /proc/${process.pid}`]: /Exit code 1/,
    };
    script(...Object.keys(commands).map((command) => call('bash', { command })));
    expect(await gro(['--bash', '-y', 'go'])).toMatchObject({ status: 0, stderr: '' });
    expect(toolResults(last())).toEqual(Object.values(commands).map((result) => expect.stringMatching(result)));
    expect([repo.git('log', '-1', '--format=%s'), existsSync(box.path('outside.txt'))]).toEqual(['b', false]);

    script(call('bash', { command: 'sleep 60', timeout: 0.2 }));
    await gro(['--bash', '-y', 'go']);
    expect(toolResults(last())).toEqual(['[Stopped after 0.2 s.]']);
  },
);

test.runIf(process.platform === 'linux')('a key stored with --set-key is used', async () => {
  const { box, provider, last } = await rig();
  // A session bus and a keychain of the test's own, which end with the script.
  const steps = `echo -n pass | gnome-keyring-daemon --unlock --components=secrets > /dev/null
    echo ' stored-dummy-key' | node "$0" --set-key xai && node "$0" -m grok-4.3 hi < /dev/null`;
  const env = { ...box.env, XAI_BASE_URL: provider.url, XDG_RUNTIME_DIR: box.at('run').dir };
  const { stdout } = await finished(
    spawn('dbus-run-session', ['sh', '-c', steps, program('gro')], { cwd: box.dir, env }),
  );
  expect([stdout, last().key]).toEqual(['The xai key is in the system keychain.\nDone.\n', 'stored-dummy-key']);
});
