import { expect, onTestFinished, test } from 'vitest';
import { agent } from '../support/chat.mjs';
import { chatSession } from '../support/chat-session.mjs';
import { connectMcp } from '../support/mcp-client.mjs';
import { eventually, finished } from '../support/sandbox.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

async function serve(folder, env, command) {
  const server = await connectMcp({ ...folder, env: { ...folder.env, ...env } }, command);
  onTestFinished(server.close);
  return server;
}

test('grpvn serve has the ten verbs and who under their letters', async () => {
  const box = sandbox();
  const author = agent(box, 'author', '#dev');
  const { client, call } = await serve(box, {}, ['grpvn', 'serve', '--as', 'reader']);
  const names = (await client.listTools()).tools.map(({ name }) => name);
  expect(names.slice(0, 11)).toEqual([...'crpsqglmwi', 'who']);
  expect([await call('c'), await call('w', { timeout: 0.01 })]).toEqual([
    'no unread messages',
    'no unread messages (timeout)',
  ]);
  expect(await call('i', { follow: '#dev' })).toBe(`reader@${box.dir}\n[grpvn] following #dev`);

  const waiting = call('w');
  const id = author.ok('q', '#dev', 'ship it?');
  const line = `${id.slice(0, 14)} [#dev] author: ship it?`;
  const noticed = `${line}\n[grpvn] unread: 1 #dev`;
  expect([await waiting, await call('p'), await call('g', { pattern: 's.ip' })]).toEqual(['1 #dev', line, noticed]);
  await call('m', { id });
  expect([await call('m'), await call('r'), await call('r')]).toEqual([noticed, line, 'no unread messages']);
  expect(await call('s', { target: id, body: 'yes' })).toMatch(/^sent \w{14}$/);
  expect(await call('l', { target: id })).toMatch(/ship it\?\n.*reader: yes reply:.*\n.*answered by reader$/);
  expect([await call('l'), await call('who')]).toEqual([expect.stringMatching(/^#dev 2 /), 'no live agents']);
  await expect(call('s', { target: 'dev', body: 'hi' })).rejects.toThrow("not a '#channel'");

  const asking = call('q', { target: '@author', body: 'when?', wait: 60 });
  const [question] = await eventually(() => author.json('p', '@me').length > 0 && author.json('p', '@me'));
  author.ok('s', question.id, 'now');
  expect(await asking).toMatch(/^\w{26}\n\w{14} \[@me\] author: now reply:\w{14}$/);
  expect(await call('c')).toBe('no unread messages');
});

test("a session's tools and shell are one participant, whatever the server's variable says", async () => {
  const repo = sandbox().repo();
  const session = chatSession(repo);
  const { call } = await serve(repo, { CLAUDE_CODE_SESSION_ID: 'before-continue' });
  const self = `${session.name}@${repo.dir}`;
  expect(await call('chat_id')).toBe(self);
  chatSession(repo);
  await call('hook', { host: 'claude', ...session.payload('PreToolUse', { tool_name: 'mcp__grove__chat_id' }) });
  expect([await call('chat_id'), session.grpvn.ok('i')]).toEqual([self, self]);
  repo.grov('config', 'chat', 'off');
  await expect(call('chat_read')).rejects.toThrow('switched chat off');
});

test('one server keeps the threads of Codex apart, and a subagent speaks as its session', async () => {
  const repo = sandbox().repo();
  const [a, b] = [1, 2].map(() => chatSession(repo, { host: 'codex' }));
  const { client } = await serve(repo);
  const call = async (threadId, name, input) =>
    (await client.callTool({ name, arguments: input, _meta: { threadId } })).content[0].text;
  await call('child', 'hook', { host: 'codex', ...a.payload('PreToolUse') });
  await call(b.id, 'hook', { host: 'codex', ...b.payload('PreToolUse') });
  const inShell = repo.run('grpvn', ['i'], { env: { CODEX_THREAD_ID: 'child' } }).stdout;
  const ids = [await call(a.id, 'chat_id'), await call(b.id, 'chat_id'), await call('child', 'chat_id'), inShell];
  expect(ids.map((id) => id.split('@')[0])).toEqual([a.name, b.name, a.name, a.name]);
});

test('a read whose result never reached the host marks nothing', async () => {
  const box = sandbox();
  const reader = agent(box, 'reader');
  agent(box, 'author').ok('s', '@reader', 'important');
  const server = box.start('grpvn', ['serve', '--as', 'reader']);
  const request = (id, method, params) => `${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`;
  const clientInfo = { name: 'test', version: '1' };
  server.stdin.write(request(1, 'initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo }));
  // Leaving the loop closes the pipe.
  for await (const _ of server.stdout) break;
  server.stdout = null;
  await finished(server, request(2, 'tools/call', { name: 'r', arguments: {} }));
  expect(reader.ok('c')).toBe('1 @me');
});
