import { expect, test } from 'vitest';
import { agent, speaker } from '../../tests/support/chat.mjs';
import { sandbox } from '../../tests/support/test-sandbox.mjs';

/** A reader with one unread direct message, and a way to fire its hooks. */
function withUnread(format) {
  const box = sandbox();
  speaker(box).ok('init', '--as', 'reader');
  agent(box, 'author').ok('s', '@reader', 'hello');
  const repo = box.repo();
  const hook = (name, payload) =>
    repo.run('grpvn', ['hook', name, '--format', format], { input: JSON.stringify(payload) }).stdout;
  return {
    hook,
    states: () =>
      speaker(box)
        .json('who')
        .map(({ name, status }) => `${name} ${status}`),
  };
}

test.each([
  ['cursor', { conversation_id: 'c', loop_count: 1 }],
  ['cursor', { conversation_id: 'c', status: 'aborted' }],
  ['claude', { stop_hook_active: true }],
  ['claude', { cursor_version: '2.0' }],
  ['gemini', { session_id: 'g' }],
])('the stop hook of %s with %j does not hold the turn, and leaves the agent idle', (format, payload) => {
  const { hook, states } = withUnread(format);
  expect(hook('prompt', payload)).toContain('1 @me, from author');
  expect(states()).toEqual(['reader busy']);
  expect(hook('stop', payload)).toBe('');
  expect(states()).toEqual(['reader idle']);
});
