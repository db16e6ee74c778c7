import { execFileSync } from 'node:child_process';
import { expect, onTestFinished, test } from 'vitest';
import { DEFAULT_MODELS } from '../../support/own-models.mjs';
import { eventually, program } from '../../support/sandbox.mjs';
import { hasTerminal } from '../../support/terminal.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

const QUESTION = /May Grove spend up to \$0\.50 a day/;

/** Runs `grov init` on a terminal, presses `key` if it asks about spending, and returns the screen. */
async function init(box, variables, key) {
  const options = {
    cwd: box.dir,
    env: { ...box.env, ...DEFAULT_MODELS, ...variables, TERM: 'xterm' },
    encoding: 'utf8',
  };
  const socket = `${box.root}/${crypto.randomUUID().slice(0, 8)}`;
  const tmux = (...words) => execFileSync('tmux', ['-S', socket, ...words], options);
  const screen = () => tmux('capture-pane', '-pJ', '-S', '-200');
  tmux('new', '-d', '-x', '200', 'sh', '-c', 'node "$0" init claude; echo "left with $?"; read x', program('grov'));
  onTestFinished(() => void tmux('kill-server'));
  await eventually(() => /left with|Yes/.test(screen()));
  if (QUESTION.test(screen())) tmux('send-keys', key);
  await eventually(() => screen().includes('left with 0'));
  return screen();
}

test.runIf(hasTerminal).each([
  ['y', 'on'],
  ['Enter', 'off'],
  ['Escape', 'ask'],
])('`grov init` asks once it finds a key, and %s leaves spend at %s', async (key, answer) => {
  const box = sandbox();
  const withKey = { ANTHROPIC_API_KEY: 'dummy' };
  expect(await init(box, {}, key)).not.toMatch(QUESTION);
  expect(await init(box, withKey, key)).toMatch(QUESTION);
  expect(box.grov('config', 'spend').trim()).toBe(answer);
  expect(QUESTION.test(await init(box, withKey, key))).toBe(answer === 'ask');
});
