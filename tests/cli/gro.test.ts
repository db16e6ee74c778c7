import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openRuns } from '../../src/runtime/run-store';
import { rig } from '../runtime/rig';
import { call, providerEnv, toolResults } from '../support/gro.mjs';
import { eventually, finished, packageRoot } from '../support/sandbox.mjs';

test('standard output holds only the answer, and piped input joins the prompt', async () => {
  const { gro, script, turns, lastText } = await rig({ memory: true });
  script(
    { text: 'Let me look.', ...call('read', { path: 'a.txt' }) },
    { text: "@@importance('0.9')@@\nIt is `@@ref@@` @@VERSION@@." },
  );
  const result = await gro(['Review', 'this'], { input: '\ufeffthe diff\n' });
  expect(result).toEqual({ status: 0, stdout: 'It is `@@ref@@` @@VERSION@@.\n', stderr: '' });
  expect(lastText()).toContain('Review this\\n\\nthe diff');
  expect(turns()[0].bytes).toBeLessThan(8000);
});

test('the JSON formats tell the result, the events and a failure', async () => {
  const { gro, script } = await rig();
  const whole = JSON.parse((await gro(['--output-format', 'json', 'hi'])).stdout);
  expect(whole).toMatchObject({ type: 'result', result: 'Done.', is_error: false, usage: { calls: 1 } });
  expect(whole.cost).toBeGreaterThan(0);
  script(call('read', { path: 'a.txt' }));
  const lines = (await gro(['--output-format=stream-json', 'hi'])).stdout.trim().split('\n');
  const types = [...new Set(lines.map((line) => JSON.parse(line).type))];
  expect(types).toEqual(['session', 'reply', 'tool_call', 'tool_result', 'text', 'result']);
  script({ status: 400, message: 'No' });
  const failed = await gro(['--json', 'hi']);
  expect([failed.status, JSON.parse(failed.stdout)]).toMatchObject([1, { is_error: true, error: /No/ }]);
});

test('instructions come from the flags and from AGENTS.md or CLAUDE.md, and may change between runs', async () => {
  const files = {
    'AGENTS.md': '\ufeffUse tabs.\r\nNo more.\r\n',
    'CLAUDE.md': 'Passed over.',
    'web/CLAUDE.md': 'Use Preact.',
    'role.txt': 'You are a poet.',
  };
  const { gro, script, last, lastText } = await rig({ files });
  script({ thinking: 'Signed.', text: 'Hello.' });
  await gro(['--append-system-prompt', 'Be terse.', 'hi'], { cwd: 'web' });
  expect(last().body.system[0].text).toMatch(/^You are gro.*Use tabs\.\nNo more\..*Use Preact\..*Be terse\.$/s);
  expect(lastText()).not.toContain('Passed over');
  await gro(['-c', '--system-prompt-file', '../role.txt', '--no-prompt-caching', 'again'], { cwd: 'web' });
  expect(last().body.system[0].text).toMatch(/^You are a poet/);
  expect(lastText()).toContain('Hello.');
  expect(lastText()).not.toMatch(/cache_control|Signed/);
});

test('sessions are listed, continued by folder and resumed by id, with their model and address', async () => {
  const { gro, box, provider, last, lastText } = await rig();
  await gro(['-m', 'my-model', '--base-url', `${provider.url}/mine`, 'first session']);
  await gro(['second session']);
  const [second, first] = JSON.parse((await gro(['--list', '--json'])).stdout);
  expect([first.title, second.title, first.model]).toEqual(['first session', 'second session', 'my-model']);
  await gro(['-r', 'and more']);
  expect(lastText()).toMatch(/second session.*and more/);
  await gro(['-r', first.id.slice(0, 6), 'go on']);
  expect(last()).toMatchObject({ model: 'my-model', url: '/mine/v1/chat/completions' });
  await gro(['-c', '-m', 'claude-haiku-4-5', 'switch']);
  expect(last()).toMatchObject({ model: 'claude-haiku-4-5', url: '/v1/messages' });
  expect(lastText()).toMatch(/first session.*go on.*switch/);
  expect((await gro(['-c', 'hi'], { cwd: box.at('other').dir })).stderr).toMatch(/no session to continue/);
  // With another session open, the write-ahead log outlives the command.
  const runs = openRuns(box.env);
  runs.run('UPDATE runs SET updated = updated + 1');
  expect((await gro(['--delete', first.id])).status).toBe(0);
  expect(box.read('.grov/runs.db') + box.read('.grov/runs.db-wal')).not.toContain('first session');
  runs.close();
  expect((await gro(['--list'])).stdout).toMatch(/^ +\w{12} +second session +just now.*\n$/);
});

test('--no-session-persistence writes no session', async () => {
  const { gro, box } = await rig();
  expect((await gro(['--no-session-persistence', 'hi'])).stdout).toBe('Done.\n');
  expect(existsSync(box.path('.grov/runs.db'))).toBe(false);
});

test('limits stop a run with exit code 2, before the cost is passed', async () => {
  let asked = 0;
  const reply = () => ({ ...call('glob', { pattern: `${asked++}` }), outputTokens: 1000 });
  const { gro, turns } = await rig({ reply });
  expect(await gro(['--max-turns', '3', 'go'])).toMatchObject({
    status: 2,
    stdout: '',
    stderr: /limit of model calls/,
  });
  expect(turns()).toHaveLength(3);
  const { stdout, status } = await gro(['--max-cost', '0.05', '--json', 'go']);
  expect([status, JSON.parse(stdout)]).toMatchObject([
    2,
    { stop: 'max_cost', turns: expect.toSatisfy((turns) => turns > 2) },
  ]);
  expect(JSON.parse(stdout).cost).toBeLessThanOrEqual(0.05);
  expect((await gro(['--max-cost', '1', '-m', 'claude-unheard', 'go'])).stderr).toMatch(
    /needs the price of claude-unheard/,
  );
});

test('a reply may be only as long as the cost limit allows, and -c goes on from there', async () => {
  const { gro, script } = await rig();
  script({ text: 'Half', outputTokens: 32_000, stop: 'length' });
  const { stop, cost } = JSON.parse((await gro(['--max-cost', '0.05', '--json', 'go'])).stdout);
  expect(stop).toBe('max_cost');
  expect(cost).toBeCloseTo(0.05, 2);
  expect(cost).toBeLessThanOrEqual(0.05);
  expect(await gro(['-c'])).toMatchObject({ status: 0, stdout: 'Done.\n' });
  expect((await gro(['-c'])).stderr).toMatch(/last turn has ended/);
});

test.each([
  [['--gro-memory', 'perfect', 'hi'], /Unknown memory policy "perfect"/],
  [['--context-tokens', '500', 'hi'], /500 tokens is too small/],
  [['--max-cost', 'lots', 'hi'], /--max-cost must be/],
  [['--mcp-config', '{"mcpServers": {"a": {}}}', 'hi'], /mcpServers.a: a server needs a command or a url/],
  [['-P', 'acme', 'hi'], /Unknown provider "acme"/],
  [['--all', 'hi'], /--all goes with --list/],
  [['-r', 'nothing'], /no session "nothing"/],
  [[], /There is no prompt/],
])('%j is refused in one line', async (args, line) => {
  const { status, stdout, stderr } = await (await rig()).gro(args);
  expect([status, stdout, stderr.split('\n').length]).toEqual([1, '', 2]);
  expect(stderr).toMatch(line);
});

test('-i takes piped lines as turns, with its commands', async () => {
  const { gro, turns, last } = await rig();
  const input = 'one\r\n/model gpt-6-luna\r\ntwo\r\n/compact\r\n/memory\r\n/cost\r\n/usr is full, why?\r\n';
  const { stdout, status } = await gro(['-i'], { input });
  expect(stdout).toMatch(
    /^Done\.\nThe model is gpt-6-luna \(openai\)\.\nDone\.\nMoved \d steps to page p1.*p1 .*one.*for 3 calls.*Done\.\n$/s,
  );
  expect([status, turns().length, last().model]).toEqual([0, 3, 'gpt-6-luna']);
});

test('a kill during a tool call loses no step, and the call is closed', async () => {
  const { gro, start, script, repo, last } = await rig({ onDisk: true });
  const hang = call('bash', { command: 'touch started; sleep 60' });
  script(
    { thinking: 'First.', ...call('read', { path: 'a.txt' }) },
    { thinking: 'Next.', tools: [...call('page').tools, ...hang.tools] },
  );
  const child = start(['--bash', '-y', 'go']);
  child.stdin.end();
  await eventually(() => existsSync(repo.path('started')));
  expect((await gro(['-c', 'meddle'])).stderr).toMatch(`is open in process ${child.pid}`);
  child.kill('SIGKILL');
  await once(child, 'close');
  expect(await gro(['-c', '--bash'])).toMatchObject({ status: 0, stdout: 'Done.\n' });
  expect(toolResults(last())).toEqual(['1\talpha', 'No pages yet.', expect.stringMatching(/^Interrupted/)]);
  expect(last().raw.toString()).toContain('Next.');
});

test('a signal stops the run with code 130 and keeps what was said', async () => {
  const { gro, start, script, lastText } = await rig();
  script({ text: 'Beginning of a long answer. '.repeat(50), chunks: 50, chunkMs: 200 });
  const child = start(['--output-format', 'stream-json', 'go']);
  child.stdout.on('data', (chunk) => chunk.includes('"text"') && !child.killed && child.kill('SIGINT'));
  expect((await finished(child)).status).toBe(130);
  expect((await gro(['-c'])).status).toBe(0);
  expect(lastText()).toContain('Beginning of a long');
});

test('gro is a host: its work is captured, the next session is briefed, and it can chat', async () => {
  const { gro, script, repo, lastText } = await rig({
    memory: true,
    files: { 'cart.js': 'export const TAX = 0.1;\n' },
  });
  script(
    call('edit', { path: 'cart.js', old: '0.1', new: '0.2' }),
    call('chat_send', { target: '#dev', body: 'tax is done' }),
    {
      text: 'Raised the tax to 0.2. I kept it a constant because the invoices import it.',
    },
  );
  await gro(['-y', 'Raise the tax in the cart to 0.2']);
  expect(repo.run('grpvn', ['l', '#dev']).stdout).toContain('tax is done');
  await gro(['Why is the tax in the cart a constant?']);
  expect(lastText()).toMatch(/VERIFIED CONTEXT.*because the invoices import it/s);
  await gro(['Why is the tax in the cart a constant?'], { env: { GROV_DISABLE: '1' } });
  expect(lastText()).not.toMatch(/invoices|memory_search|chat_send/);
});

test('the library example runs', async () => {
  const { repo, provider, script } = await rig();
  script(call('file_size', { name: 'a.txt' }), { text: 'Six bytes.' });
  const options = { cwd: repo.dir, env: { ...repo.env, ...providerEnv(provider.url) } };
  const { stdout, stderr } = await finished(
    spawn(process.execPath, [join(packageRoot, 'examples/agent.mjs')], options),
  );
  expect(stdout + stderr).toMatch(/^\[file_size: 6\]\nSix bytes\.\n\(done, \$0\.0\d+\)\n$/);
});
