// Text from models, tools and users' files stays text.
import { expect, test } from 'vitest';
import { eventLines } from '../../src/cli/gro/render';
import { readSavedText } from '../../src/runtime/saved-text';
import { readMcpConfig } from '../../src/runtime/tools/mcp-config';
import { call, toolResults } from '../support/gro.mjs';
import { sandbox } from '../support/test-sandbox.mjs';
import { rig } from './rig';

const ESCAPES = '\x1b]0;title\x07 \x1b[2J \x9b2J \x1bPq\x1b\\ \r\b\0';
const CONTROL = /[^\P{Cc}\n\t]/u;

test.each([[['-p']], [['-i']], [['--output-format', 'stream-json']]])(
  'with %j, nothing that a model, a tool or a provider says can drive a terminal',
  async (flags) => {
    const { gro, script } = await rig({ files: { 'odd.txt': ESCAPES.replace('\0', '') } });
    script(
      { status: 529, message: ESCAPES, headers: { 'retry-after': '0' } },
      {
        tools: [
          ...call('read', { path: 'odd.txt' }).tools,
          ...call('write', { path: ESCAPES, content: ESCAPES }).tools,
        ],
      },
      { text: `Here ${ESCAPES} it is`, chunks: 20 },
    );
    const { stdout, stderr, status } = await gro(flags, { input: 'go\n' });
    expect([status, stdout]).toEqual([0, expect.stringContaining('it is')]);
    expect(stdout + stderr).not.toMatch(CONTROL);
  },
);

test('what is shown for approval leaves out nothing that would run or be written', () => {
  const shown = (event) => eventLines({ type: 'tool_call', id: '1', ...event }, true).join('\n');
  expect(shown({ name: 'bash', input: { command: 'echo \x1b[;rm x\r\u202e' } })).toContain(
    'echo \\u{1b}[;rm x\\u{d}\\u{202e}',
  );
  const changes = [{ path: 'a', hunks: [{ start: 1, lines: ['+\x1b[;y'] }] }];
  expect(shown({ name: 'write', input: {}, changes })).toContain('+\\u{1b}[;y');
});

test('odd file names and commands reach the tools as they are', async () => {
  const late = `needle\n${'x\n'.repeat(100_000)}\0`;
  const files = { '-n': 'needle\rmore\n', 'two\nlines': 'needle', "it's 5%": 'needle', '0.bin': late };
  const { agent, script, last } = await rig({ files });
  script(
    call('glob', { pattern: '*' }),
    call('grep', { pattern: 'needle' }),
    call('grep', { pattern: 'more', path: '-n' }),
    call('bash', { command: '--version' }),
  );
  await (await agent({ bash: true, sandbox: false, approve: () => 'yes' })).prompt('Go');
  expect(toolResults(last())).toEqual([
    '"two\\nlines"\n-n\n0.bin\na.txt\nit\'s 5%',
    '"two\\nlines":1:needle\n-n:1:needle\rmore\n0.bin:1:needle\nit\'s 5%:1:needle',
    '-n:1:needle\rmore',
    expect.stringMatching(/--version: command not found/),
  ]);
});

test('instructions give the same text however they were saved, or say why not', () => {
  const box = sandbox();
  const read = (content) => readSavedText(box.write('AGENTS.md', content));
  for (const text of ['\ufeffCafé\r\nTea\r\n', 'Café\rTea\r', 'Café\nTea\n\n\n']) expect(read(text)).toBe('Café\nTea');
  for (const encoding of ['utf16le', 'latin1'])
    expect(() => read(Buffer.from('Café\nTea', encoding))).toThrow(/AGENTS.md is not UTF-8/);
  expect(() => readSavedText(box.dir)).toThrow(/is a folder/);
});

test('an MCP configuration is read as other hosts write it', () => {
  const read = (json) => readMcpConfig(JSON.stringify(json), '/', { EMPTY: '' });
  const [unset, empty] = ['UNSET', 'EMPTY:-usual'].map((name) => `\${${name}}`);
  const servers = { a: { command: empty, env: { PORT: 80, DEBUG: true } }, b: { url: unset, disabled: true } };
  expect(read({ servers })).toEqual({ a: { command: 'usual', env: { PORT: '80', DEBUG: 'true' } } });
  expect(() => read({ mcpServers: { b: { url: unset } } })).toThrow(/mcpServers.b.url: the variable UNSET is not set/);
  expect(() => read({ mcp: {} })).toThrow(/has no "mcpServers"/);
  expect(() => readMcpConfig('{\n"mcpServers": {', '/', {})).toThrow(/line 2/);
});
