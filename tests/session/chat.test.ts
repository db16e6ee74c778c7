import { chmodSync, existsSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { agent, goStore, speaker } from '../support/chat.mjs';
import { chatSession } from '../support/chat-session.mjs';
import { CART, HEADING, hookedSession, raiseTax, storedMemories } from '../support/hooked-session.mjs';
import { eventually } from '../support/sandbox.mjs';
import { sandbox } from '../support/test-sandbox.mjs';

function shop() {
  const box = sandbox();
  box.write('.grov/config.json', { 'memory.commits': 0 });
  return { box, repo: box.repo('shop', { 'src/cart.js': CART }) };
}

function waiterReader(box, session) {
  const { db } = goStore(box);
  onTestFinished(() => db.close());
  return () => db.prepare('SELECT waiter FROM grove_sessions WHERE session = ?').get(session.id).waiter;
}

test('identity comes from --as, else a named state file, else the session, else the scope', () => {
  const { box, repo } = shop();
  box.write('.grpvn/state.json', { name: 'user', follow: [] });
  const file = box.write('named.json', { name: 'filed', follow: [] });
  const outer = chatSession(repo);
  const inner = chatSession(repo, { host: 'codex', env: { CLAUDE_CODE_SESSION_ID: outer.id } });
  const names = [
    outer.grpvn.json('i', '--as', 'given', '--state', file),
    outer.grpvn.json('i', '--state', file),
    outer.grpvn.json('i', '--scope', 'project'),
    inner.grpvn.json('i'),
    speaker(repo).json('i'),
  ].map(({ name }) => name);
  expect(names).toEqual(['given', 'filed', outer.name, inner.name, 'user']);
  expect(speaker(repo, { CODEX_THREAD_ID: 'no-hooks' }).json('i')).toMatchObject({ follow: ['#shop'], state: null });
});

test("Codex's patch over Claude Code's edit is denied once, and who shows both", () => {
  const { repo } = shop();
  const [claude, codex] = [chatSession(repo), chatSession(repo, { host: 'codex' })];
  claude.prompt('Raise the tax to 0.2');
  const [first, second, third] = [1, 2, 3].map((tenths) => `export const tax = 0.${tenths};`);
  claude.edit('src/cart.js', first, second);
  expect(codex.edit('src/cart.js', second, third).deny).toContain(`@${claude.name} changed`);
  expect(codex.edit('src/cart.js', second, third)).toEqual({});
  expect(codex.grpvn.ok('who').replace(/\d+s/g, 'AGE').split('\n')).toEqual([
    `@${claude.name} claude #shop main busy AGE task: "Raise the tax to 0.2" editing: src/cart.js`,
    `@${codex.name} codex #shop main busy AGE (you) editing: src/cart.js`,
  ]);
});

test('an edit is protected even when the host has cut its result short', () => {
  const { repo } = shop();
  const [first, second] = [chatSession(repo), chatSession(repo)];
  const file_path = repo.write('src/cart.js', CART.replace('0.1', '0.2'));
  first.toolCall({
    tool_name: 'Edit',
    tool_input: { file_path, old_string: '0.1', new_string: '0.2' },
    tool_response: '{"filePa…',
  });
  const rewrite = { tool_name: 'Write', tool_input: { file_path, content: CART } };
  expect(second.hook('PreToolUse', rewrite).deny).toContain('line 1 of');
});

describe('waking', () => {
  test("Claude Code's waiter exits with 2 and a marked notice, and gives way to a newer one", async () => {
    const { box, repo } = shop();
    const [idle, other] = [chatSession(repo), chatSession(repo)];
    const waiter = waiterReader(box, idle);
    const older = idle.startWaiter();
    await eventually(waiter);
    const newer = idle.startWaiter();
    expect(await older.done).toMatchObject({ status: 0, stderr: '' });
    other.grpvn.ok('s', `@${idle.name}`, 'the secret word');
    const { status, stderr } = await newer.done;
    expect([status, stderr]).toEqual([2, expect.stringMatching(`^<grove-wake>.*1 @me, from ${other.name}`)]);
    expect(stderr).not.toContain('secret');

    idle.prompt(stderr);
    expect(idle.grpvn.json('who')[0]).toMatchObject({ name: idle.name, task: null });
  });

  test('the waiter leaves at once when headless or switched off, and at the end of its session', async () => {
    const { box, repo } = shop();
    const headless = chatSession(repo, { env: { CLAUDE_CODE_SESSION_ATTENDED: '0' } });
    expect((await headless.startWaiter().done).status).toBe(0);
    const session = chatSession(repo);
    const { done } = session.startWaiter();
    await eventually(waiterReader(box, session));
    box.grov('config', 'wake', 'off');
    expect((await session.startWaiter().done).status).toBe(0);
    headless.grpvn.ok('s', `@${session.name}`, 'hello');
    session.hook('SessionEnd');
    expect((await done).status).toBe(0);
  });

  test('Codex is woken through `codex queue`, also by the Go program, but `codex exec` is not even held', async () => {
    const { box, repo } = shop();
    chmodSync(
      box.write('bin/codex', '#!/bin/sh\nprintf "%s\\n" "$@" > "$HOME/args" && mv "$HOME/args" "$HOME/queued"\n'),
      0o755,
    );
    const env = { PATH: `${box.path('bin')}:${box.env.PATH}` };
    const transcript_path = box.write('rollout.jsonl', '{"type":"session_meta","payload":{"source":"exec"}}\n');
    const [exec, ui] = [{ transcript_path }, {}].map((fields) => chatSession(repo, { host: 'codex', env, fields }));
    const go = goStore(box);
    go.send('gopher', `@${exec.name}`, 'hello');
    expect([exec.stop(), ui.stop()]).toEqual([undefined, undefined]);
    go.send('gopher', '#shop', `over to @${ui.name}`);
    await eventually(() => existsSync(box.path('queued')));
    expect(box.read('queued')).toMatch(new RegExp(`^queue\n--thread\n${ui.id}\n--message\n<grove-wake>.*from gopher`));
    expect(waiterReader(box, exec)()).toBeNull();
  });
});

test('a question answered in a channel becomes one memory of the project, and a direct one never', () => {
  const { box, repo } = shop();
  const [asker, expert] = [chatSession(repo), agent(box, 'expert')];
  expert.ok('s', asker.grpvn.ok('q', '@expert', 'What is the staging hostname?'), 'It is stage.internal.');
  const question = asker.grpvn.ok('q', 'Which port does the payment mock listen on?');
  expect(storedMemories(repo)).toEqual([]);
  expert.ok('s', question, 'The payment mock listens on 4010.');
  goStore(box).send('gopher', '#shop', 'And 4011 for TLS.', { parent: question });
  asker.stop();
  expect(storedMemories(repo).filter(({ host }) => host === 'grpvn')).toMatchObject([
    {
      task: 'Which port does the payment mock listen on?',
      reasoning_trace: ['The payment mock listens on 4010.', 'And 4011 for TLS.'],
      author: 'expert, gopher',
    },
  ]);
  expect(hookedSession(repo).prompt('Point the tests at the payment mock port').context).toContain('4010');
});

test('a broken store of one kind leaves the other working, and is not overwritten', () => {
  const garbage = 'not a database '.repeat(400);
  const noChat = shop();
  noChat.box.write('.grpvn/grpvn.db', garbage);
  raiseTax(noChat.repo);
  expect(hookedSession(noChat.repo).prompt('Why was the tax raised?').context).toContain(HEADING);
  expect(noChat.box.run('grov', ['doctor']).stdout).toContain('grpvn.db: file is not a database');
  expect(noChat.box.read('.grpvn/grpvn.db')).toBe(garbage);

  const { box, repo } = shop();
  box.write('.grov/memory.db', garbage);
  const [a, b] = [chatSession(repo), chatSession(repo)];
  b.grpvn.ok('s', a.grpvn.ok('q', 'Ready?'), 'Yes');
  expect(a.stop()).toContain('1 #shop');
  expect(a.grpvn.json('who')).toHaveLength(2);
});

test('doctor names a state file that cannot be read, and two that share a name', () => {
  const box = sandbox();
  speaker(box).ok('init', '--as', 'author');
  box.write('.grpvn/state-copy.json', box.read('.grpvn/state.json'));
  box.write('.grpvn/state-torn.json', '{"name":');
  const { stdout } = box.run('grov', ['doctor']);
  expect(stdout).toContain('are both author');
  expect(stdout).toContain(`Cannot read ${box.path('.grpvn/state-torn.json')}`);
});

describe('grpvn hook', () => {
  const notice = expect.stringContaining('Unread: 1 @me, from author');
  const specific = (hookEventName) => ({ hookSpecificOutput: { hookEventName, additionalContext: notice } });
  const block = { decision: 'block', reason: notice };

  test.each([
    ['claude', [notice, notice, specific('PostToolUse'), block]],
    ['codex', [specific('SessionStart'), specific('UserPromptSubmit'), specific('PostToolUse'), block]],
    ['gemini', [...Array(3).fill({ hookSpecificOutput: { additionalContext: notice } }), '']],
    ['cursor', [...Array(3).fill({ additional_context: notice }), { followup_message: notice }]],
  ])('speaks the format of %s to the participant of the state file', (format, answers) => {
    const { box, repo } = shop();
    speaker(box).ok('init', '--as', 'reader');
    agent(box, 'author').ok('s', '@reader', 'hello');
    const input = { gemini: '{"session_id":"g"}', cursor: '{"conversation_id":"c"}' }[format] ?? '';
    const printed = ['session-start', 'prompt', 'posttool', 'stop', 'posttool', 'stop'].map((hook) => {
      const { stdout } = repo.run('grpvn', ['hook', hook, '--format', format], { input });
      return stdout.startsWith('{') ? JSON.parse(stdout) : stdout;
    });
    expect(printed).toEqual([...answers, '', '']);
  });

  test('exits with 0 on a broken store', () => {
    const box = sandbox();
    box.write('.grpvn/grpvn.db', 'not a database '.repeat(400));
    expect(box.run('grpvn', ['hook', 'stop'], { input: '{}' })).toMatchObject({ status: 0, stdout: '' });
  });
});
