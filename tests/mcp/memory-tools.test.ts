import { expect, onTestFinished, test } from 'vitest';
import { CART, hookedSession, raiseTax, storedMemories, verifiedPart } from '../support/hooked-session.mjs';
import { connectMcp } from '../support/mcp-client.mjs';
import { finished } from '../support/sandbox.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

async function serve(box = sandbox()) {
  const repo = box.repo('shop', { 'src/cart.js': CART });
  const mcp = await connectMcp(repo);
  onTestFinished(mcp.close);
  return { repo, ...mcp };
}

test('an agent can search, expand, ask about a file, remember and correct', async () => {
  const { repo, client, call } = await serve();
  expect((await client.listTools()).tools.map(({ name }) => name)).not.toContain('hook');
  raiseTax(repo);
  const id = /id (\w+)/.exec(verifiedPart(await call('memory_search', { query: 'tax' })))[1];
  expect(await call('memory_expand', { id })).toContain('Freshness: current; src/cart.js:1');
  await call('memory_remember', { text: '`total` must round last', files: ['src/cart.js'] });
  expect((await call('memory_file', { path: repo.path('src/cart.js') })).match(/^Files: .*/gm)).toEqual([
    'Files: src/cart.js:3-5',
    'Files: src/cart.js:1',
  ]);

  await call('memory_correct', { id, text: 'The rate was raised for the Norwegian launch.' });
  expect(await call('memory_search', { query: 'Norwegian launch' })).toContain('corrected by dev');
  expect(await call('memory_search', { query: 'January' })).toBe('Nothing on record.');
  expect(repo.grov('show', id)).toContain('Revision 1 said: Raised the tax to 0.2 because');
});

test("bad input gets a clear error, and another project's memories are out of reach", async () => {
  const box = sandbox();
  const { repo, call } = await serve(box);
  const { id } = JSON.parse(box.repo('other').grov('remember', 'Secret plans', '--json'));
  await expect(call('memory_expand', { id })).rejects.toThrow('This project has no memory');
  await expect(call('memory_search', {})).rejects.toThrow('query');
  await expect(call('memory_remember', { text: 'x', files: ['../other/a.js'] })).rejects.toThrow('outside the project');
  await expect(call('memory_remember', { text: 'x'.repeat(20_000) })).rejects.toThrow('at most');
  repo.grov('pause');
  await expect(call('memory_search', { query: 'x' })).rejects.toThrow('switched memory off');
});

test("the server answers tool hooks in each host's form, and their steps reach the memory", async () => {
  const { repo, call } = await serve();
  repo.grov('remember', 'Keep prices in cents', '--file', 'src/cart.js');
  const session = hookedSession(repo, { transcript: false });
  session.prompt('Raise the levy to 0.2');
  const file_path = repo.write('src/cart.js', CART.replace('0.1', '0.2'));
  const structuredPatch = [{ newStart: 1, lines: ['-export const tax = 0.1;', '+export const tax = 0.2;'] }];
  const edit = {
    tool_name: 'Edit',
    tool_input: JSON.stringify({ file_path }),
    tool_response: JSON.stringify({ structuredPatch }),
    agent_id: '',
  };
  await call('hook', { host: 'claude', ...session.payload('PostToolUse', edit) });
  session.stop('Raised.');
  expect(storedMemories(repo)[0]).toMatchObject({ task: 'Raise the levy to 0.2', freshness: 'current' });

  const read = { tool_name: 'Bash', tool_input: { command: "sed -n '1,40p' src/cart.js" } };
  const answer = await call('hook', { host: 'codex', ...hookedSession(repo).payload('PreToolUse', read) });
  expect(JSON.parse(answer).hookSpecificOutput).toEqual({
    hookEventName: 'PreToolUse',
    additionalContext: expect.stringContaining('Keep prices in cents'),
  });
  expect(await call('hook', { host: 'nobody' })).toBe('');
});

test('the server exits when its input closes', async () => {
  expect(await finished(sandbox().start('grov', ['mcp']))).toEqual({ status: 0, stdout: '', stderr: '' });
});

test("the Codex plugin's server never takes its own folder for the project", async () => {
  const box = sandbox();
  const repo = box.repo('shop');
  const { client, close } = await connectMcp(box.at('plugin'), ['grov', 'mcp', '--plugin', 'active']);
  onTestFinished(close);
  const call = (name, input) => client.callTool({ name, arguments: input, _meta: { threadId: 't1' } });
  const note = { text: 'Prices are in cents' };
  expect(await call('memory_remember', note)).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining('trust them with /hooks') }],
  });
  const hook = { host: 'codex', plugin: true, hook_event_name: 'PreToolUse', session_id: 't1', cwd: repo.dir };
  await call('hook', { ...hook, tool_name: 'mcp__grove__memory_remember', tool_input: note });
  await call('memory_remember', note);
  expect(storedMemories(repo, '--all')).toMatchObject([{ task: note.text, project_name: 'shop' }]);
});

test('sloppy arguments are understood, and text stays text', async () => {
  const { call } = await serve();
  const note = { text: '{"retries": 3}', files: '["src/cart.js"]', private: 'false' };
  await call('memory_remember', JSON.stringify(note));
  expect(await call('memory_file', { path: 'src/cart.js' })).toContain('"retries": 3');
  expect(await call('chat_read', { target: null })).toBe('no unread messages');
  expect(await call('chat_wait', { timeout: '0.01' })).toContain('timeout');
});
