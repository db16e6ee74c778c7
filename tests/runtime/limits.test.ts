import { truncateSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { readSavedText } from '../../src/runtime/saved-text';
import { connectServers } from '../../src/runtime/tools/mcp-tools';
import { CAPPED, stated } from '../support/limits.mjs';
import { sandbox } from '../support/test-sandbox.mjs';
import { rig } from './rig';
import { shellIn } from './shell-rig';

function stopTime() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
}

test('instructions and MCP servers', async () => {
  const [most] = stated('A file of instructions or MCP servers for `gro`');
  const { gro, repo } = await rig();
  const path = repo.write('big', 'x'.repeat(most));
  expect(readSavedText(path)).toHaveLength(most);
  truncateSync(path, most + 1);
  expect(() => readSavedText(path)).toThrow(/big is larger than/);
  truncateSync(path, 2 ** 32);
  for (const flag of ['--system-prompt-file', '--mcp-config'])
    expect((await gro([flag, 'big', 'hi'], CAPPED)).stderr).toMatch(/big is larger than/);
});

test('a shell command', async () => {
  const [usual, longest] = stated('A shell command in `gro`');
  const [characters] = stated("A shell command's output");
  const { run } = await shellIn(sandbox().at('shop'), { sandbox: false });
  const printing = (size) => run(`head -c ${size} /dev/zero`);
  expect((await printing(characters)).length).toBe(characters);
  expect((await printing(characters + 1)).slice(-300)).toMatch(/The middle is left out/);
  stopTime();
  for (const [timeout, seconds] of [
    [undefined, usual],
    [longest + 1, longest],
  ]) {
    const result = run('sleep 600', { timeout });
    await vi.advanceTimersByTimeAsync(seconds * 1000);
    expect(await result).toBe(`[Stopped after ${seconds} s.]`);
  }
});

test('replies and look-ups', async () => {
  const [tokens] = stated("A model's reply in `gro`");
  const [replies, lookUps] = stated('A `gro` turn with no tool call');
  const text = Array.from({ length: lookUps + 1 }, (_, at) => `@@search('q${at}')@@`).join(' ');
  const { agent, turns } = await rig({ reply: () => ({ text }) });
  expect(await (await agent()).prompt('Go')).toMatchObject({ stop: 'max_turns', turns: replies });
  expect(
    turns()[1]
      .raw.toString()
      .match(/\[gro\] search/g),
  ).toHaveLength(lookUps);
  expect(turns()[0].body.max_tokens).toBe(tokens);
});

test('a call to a model', async () => {
  const [attempts, minutes] = stated('A call to a model');
  const { agent, script, turns } = await rig();
  const stop = new AbortController();
  const gro = await agent({ onEvent: ({ waitMs }) => waitMs > 0 && stop.abort() });
  const busy = (seconds) => ({ status: 529, headers: { 'retry-after': String(seconds) } });
  script(...Array(attempts).fill(busy(0)), busy(minutes * 60 + 1), busy(minutes * 60));
  await expect(gro.prompt('Go')).rejects.toThrow(/failed to answer/);
  expect(turns()).toHaveLength(attempts);
  await expect(gro.prompt('Go')).rejects.toThrow(/asks for a wait/);
  expect((await gro.prompt('Go', { signal: stop.signal })).stop).toBe('interrupted');
});

test('an MCP server that does not start', async () => {
  const [seconds] = stated('An MCP server in `gro`');
  const { dir, env } = sandbox();
  const notices = [];
  stopTime();
  const config = JSON.stringify({ mcpServers: { mute: { command: 'sh', args: ['-c', 'cat > /dev/null'] } } });
  const connecting = connectServers([config], dir, env, (text) => notices.push(text));
  while (vi.getTimerCount() === 0) await new Promise(setImmediate);
  await vi.advanceTimersByTimeAsync(seconds * 1000 - 1);
  expect(notices).toEqual([]);
  await vi.advanceTimersByTimeAsync(1);
  expect([(await connecting).tools, notices]).toEqual([[], [expect.stringMatching(/did not start.*timed out/)]]);
});
