// The limits that take megabytes to reach.
import { expect, test } from 'vitest';
import { faults } from '../../support/faults.mjs';
import { CAPPED, stated } from '../../support/limits.mjs';
import { eventually, finished } from '../../support/sandbox.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

/** JSON of exactly `bytes`, with the difference made up in a field of its own. */
function ofSize(bytes, make) {
  return JSON.stringify(make('x'.repeat(bytes - Buffer.byteLength(JSON.stringify(make(''))))));
}

const start = (repo, id) => (padding) => ({ hook_event_name: 'SessionStart', session_id: id, cwd: repo.dir, padding });

function quietRepo() {
  const box = sandbox();
  box.write('.grov/config.json', { memory: false });
  return box.repo();
}

test("a hook's payload", () => {
  const [most] = stated("A hook's payload");
  const repo = quietRepo();
  const fire = (bytes) => repo.run('hook', ['claude'], { ...CAPPED, input: ofSize(bytes, start(repo, 'one')) });
  expect(fire(most).stdout).toContain('You are @');
  expect(fire(most + 1)).toMatchObject({ status: 0, stdout: '', stderr: '' });
  expect(faults(repo)).toEqual([expect.stringContaining('over 16 MB')]);
});

test("OpenCode's hooks stay in step after one that is too long, or holds Unicode line separators", () => {
  const [most] = stated("A hook's payload");
  const repo = quietRepo();
  const input = `${ofSize(most + 1, start(repo, 'one'))}\n${JSON.stringify(start(repo, 'two')('a\u2028b\u2029c'))}\n`;
  const { stdout } = repo.run('hook', ['opencode', 'stream'], { ...CAPPED, input });
  expect(stdout.split('\n')).toEqual(['', expect.stringContaining('You are @'), '']);
});

test('a message to the MCP server', async () => {
  const [most] = stated('A message to the MCP server');
  const repo = quietRepo();
  const call = (padding) => ({
    jsonrpc: '2.0',
    id: 1,
    method: 'tools/call',
    params: { name: 'hook', arguments: { host: 'claude', ...start(repo, 'one')(padding) } },
  });
  const server = repo.start('grov', ['mcp'], CAPPED);
  let said = '';
  server.stdout.on('data', (text) => {
    said += text;
  });
  server.stdin.write(`${ofSize(most - 1, call)}\n`);
  await eventually(() => said.includes('You are @'));
  expect(await finished(server, `${ofSize(most, call)}\n`)).toMatchObject({ status: 0, stdout: '', stderr: '' });
  expect(faults(repo)).toEqual([expect.stringContaining('over 64 MB')]);
});

test("a host's config file", () => {
  const [most] = stated("A host's config file");
  const box = sandbox();
  const init = (bytes) => {
    box.write(
      '.claude.json',
      ofSize(bytes, (history) => ({ history })),
    );
    return box.run('grov', ['init', 'claude', '--dry-run'], CAPPED);
  };
  expect(init(most).stdout).toContain('would add the MCP server');
  expect(init(most + 1)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('.claude.json: it is over 32 MB'),
  });
});
