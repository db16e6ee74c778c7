import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import http from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { expect, onTestFinished, test } from 'vitest';
import { call, providerEnv, toolResults } from '../support/gro.mjs';
import { eventually, program } from '../support/sandbox.mjs';
import { rig } from './rig';

/** `use(name, input)` has the model make one call, and returns what it is told. */
async function withTools(files = {}, options = {}) {
  const setup = await rig({ files, onDisk: true });
  const gro = await setup.agent({
    approve: () => 'yes',
    ...(typeof options === 'function' ? await options(setup) : options),
  });
  const use = async (name, input) => {
    setup.script(call(name, input));
    await gro.prompt('Go');
    return toolResults(setup.last()).at(-1);
  };
  return { ...setup, use };
}

test('an edit keeps line endings, the byte-order mark and the mode, and refuses to guess', async () => {
  const latin = Buffer.from('caf\xe9', 'latin1');
  const { use, repo } = await withTools({ 'w.sh': '\ufeffone\r\ntwo\r\ntwo\r\n', 'latin.txt': latin });
  chmodSync(repo.path('w.sh'), 0o755);
  expect(await use('read', { path: 'w.sh' })).toBe('1\tone\n2\ttwo\n3\ttwo');
  expect(await use('edit', { path: 'w.sh', old: 'two', new: '2' })).toMatch(/occurs 2 times/);
  expect(await use('edit', { path: 'w.sh', old: 'o.e', new: '2' })).toMatch(/does not occur/);
  await use('edit', { path: 'w.sh', old: 'one\ntwo', new: '$& 1\n2' });
  expect([repo.read('w.sh'), statSync(repo.path('w.sh')).mode & 0o777]).toEqual(['\ufeff$& 1\r\n2\r\ntwo\r\n', 0o755]);
  expect(await use('edit', { path: 'latin.txt', old: 'caf', new: '→' })).toMatch(/not UTF-8/);
  expect(readFileSync(repo.path('latin.txt'))).toEqual(latin);
  await use('write', { path: 'new/deep/file.txt', content: 'hi' });
  expect(repo.read('new/deep/file.txt')).toBe('hi');
  expect(await use('write', { path: 7 })).toMatch(/expected string/);
  expect(await use('paint', {})).toMatch(/no tool "paint"/);
});

test('a long file is read in stretches', async () => {
  const { use } = await withTools({ 'long.txt': Array.from({ length: 5000 }, (_, at) => `line ${at + 1}`).join('\n') });
  expect(await use('read', { path: 'long.txt' })).toMatch(/2000\tline 2000\n.*5,000 lines.*offset 2001/);
  expect(await use('read', { path: 'long.txt', offset: 5000 })).toBe('5000\tline 5000');
});

test('glob and grep leave out what git ignores', async () => {
  const files = {
    '.gitignore': 'dist\n',
    'dist/out.js': 'needle',
    'src/a.js': 'x\r\n-needle\r\n',
    'src/b.ts': 'needle',
    '.ci/run': '',
  };
  const { use } = await withTools(files);
  expect(await use('glob', { pattern: '**/*' })).toBe('.ci/run\n.gitignore\na.txt\nsrc/a.js\nsrc/b.ts');
  expect(await use('glob', { pattern: '*.{js,ts}' })).toBe('src/a.js\nsrc/b.ts');
  expect(await use('grep', { pattern: '-needle$' })).toBe('src/a.js:2:-needle');
  expect(await use('grep', { pattern: '(?i)NEEDLE', glob: 'src/*.ts' })).toBe('src/b.ts:1:needle');
  expect(await use('grep', { pattern: '(' })).toMatch(/unclosed group/);
});

test('file tools stay inside the project, whatever links say, unless a folder is added', async () => {
  const { use, box, repo } = await withTools({}, ({ box }) => ({ addDirs: [box.at('docs').dir] }));
  symlinkSync(box.write('shop-private/notes.txt', 'private words'), repo.path('file-link'));
  symlinkSync(box.path('shop-private'), repo.path('folder-link'));
  symlinkSync(box.path('made.txt'), repo.path('broken-link'));
  for (const path of ['../shop-private/notes.txt', 'file-link', 'folder-link/notes.txt']) {
    expect(await use('read', { path })).toMatch(/outside the project/);
    expect(await use('write', { path, content: '' })).toMatch(/outside the project/);
    expect(await use('grep', { path, pattern: 'words' })).toMatch(/outside the project/);
  }
  expect(await use('grep', { pattern: 'private words' })).toBe('Nothing matches.');
  expect(await use('write', { path: 'broken-link', content: '' })).toMatch(/broken symbolic link/);
  expect(await use('write', { path: '.git/hooks/pre-commit', content: '' })).toMatch(/git's own files/);
  await use('write', { path: '../docs/page.md', content: 'ok' });
  expect([box.read('docs/page.md'), box.read('shop-private/notes.txt')]).toEqual(['ok', 'private words']);
});

test('changes wait for approval, and are refused where nobody can give it', async () => {
  const answers = ['no', 'yes', 'always'];
  const { use, repo, gro, script } = await withTools({}, { approve: () => answers.shift() ?? 'no' });
  for (const path of ['1', '2', '3', '4']) await use('write', { path, content: '' });
  script(call('write', { path: '5', content: '' }), call('bash', { command: 'touch 6' }));
  expect((await gro(['--bash', 'go'])).stderr).toMatch(/Refused write.*-y allows it.*Refused bash/s);
  expect(['1', '2', '3', '4', '5', '6'].filter((path) => existsSync(repo.path(path)))).toEqual(['2', '3', '4']);
});

test('reads run side by side, and a change waits for them', async () => {
  const log = [];
  const tool = (name, readOnly) => ({
    name,
    readOnly,
    description: name,
    inputSchema: { type: 'object' },
    async run() {
      log.push(`+${name}`);
      await eventually(() => log.includes('+b'));
      log.push(`-${name}`);
      return name;
    },
  });
  const { agent, script, last } = await rig();
  script({ tools: ['a', 'b', 'w', 'a'].map((name) => ({ name, input: {} })) });
  await (await agent({ approve: () => 'yes', tools: [tool('a', true), tool('b', true), tool('w')] })).prompt('Go');
  expect(log.slice(0, 2)).toEqual(['+a', '+b']);
  expect(log.slice(4)).toEqual(['+w', '-w', '+a', '-a']);
  expect(toolResults(last())).toEqual(['a', 'b', 'w', 'a']);
});

test('the shell gets no key, reports failure, and keeps long output reachable', async () => {
  const env = ({ repo, provider }) => ({
    ...repo.env,
    ...providerEnv(provider.url),
    COPY: 'dummy-key-for-openai',
    MINE: 'kept',
  });
  const { use } = await withTools({}, (setup) => {
    setup.box.write('.grov/config.json', { memory: false, 'sandbox.env': ['MINE', 'CO*'] });
    return { bash: true, env: env(setup) };
  });
  const variables = await use('bash', { command: 'env' });
  expect([variables.includes('MINE=kept'), variables.includes('dummy-key')]).toEqual([true, false]);
  expect(await use('bash', { command: 'cat; echo oops >&2; exit 3' })).toBe('oops\n[Exit code 3.]');
  expect(await use('bash', { command: 'seq 50000' })).toMatch(/^1\n2\n.*on page p1.*\n50000$/s);
  expect(await use('search_pages', { query: '31415' })).toContain('\n31415\n');
});

test('no command outlives its timeout, its call, or gro', async () => {
  const { use, repo, start, script } = await withTools({}, { bash: true, sandbox: false });
  const ticking = (file) => `while :; do echo >> ${file}; sleep 0.02; done`;
  expect(await use('bash', { command: `${ticking('a')} & wait`, timeout: 0.3 })).toMatch(/Stopped after 0.3 s/);
  await use('bash', { command: `touch b; ${ticking('b')} &` });
  script(call('bash', { command: ticking('c') }));
  const child = start(['--bash', '--no-sandbox', '-y', 'go']);
  child.stdin.end();
  await eventually(() => existsSync(repo.path('c')));
  child.kill('SIGKILL');
  const sizes = () => ['a', 'b', 'c'].map((file) => repo.read(file).length).join();
  await eventually(async () => sizes() === (await sleep(300).then(sizes)), 10_000);
});

test('MCP servers work over stdio and HTTP, and one that fails is named', async () => {
  const handler = createMcpHandler(() => {
    const server = new McpServer({ name: 'web', version: '1' });
    server.registerTool('say.hello', { annotations: { readOnlyHint: true } }, () => ({
      content: [{ type: 'text', text: 'hello' }],
    }));
    return server;
  });
  const server = http.createServer(async (req, res) => {
    if (req.headers.authorization !== 'Bearer letmein') return res.writeHead(403).end();
    const body = req.method === 'POST' ? Buffer.concat(await req.toArray()) : undefined;
    const response = await handler.fetch(
      new Request(`http://127.0.0.1${req.url}`, { method: req.method, headers: req.headers, body }),
    );
    res.writeHead(response.status, Object.fromEntries(response.headers)).end(await response.text());
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  // biome-ignore lint/suspicious/noTemplateCurlyInString: the configuration's own syntax
  const web = { url: `http://127.0.0.1:${server.address().port}/mcp`, headers: { authorization: 'Bearer ${TOKEN}' } };
  const local = {
    grove: { command: process.execPath, args: [program('grov'), 'mcp'] },
    gone: { command: 'no-such-program' },
  };
  const { gro, script, last } = await rig({
    memory: true,
    files: { 'mcp.json': `\ufeff// mine\r\n${JSON.stringify({ mcpServers: local })}` },
  });
  const flags = ['--mcp-config', 'mcp.json', '--mcp-config', JSON.stringify({ mcpServers: { web } })];
  script(
    ({ body }) => call(body.tools.find(({ name }) => name.startsWith('mcp__web__say_hello')).name),
    call('mcp__grove__memory_search', { query: 'axolotl' }),
    call('mcp__grove__memory_remember', { text: 'Something.' }),
  );
  const { stderr } = await gro([...flags, 'go'], { env: { TOKEN: 'letmein' } });
  expect(stderr).toMatch(/MCP server "gone" did not start/);
  expect(toolResults(last())).toEqual(['hello', 'Nothing on record.', expect.stringMatching(/^Refused/)]);
  await gro([...flags, '--no-mcp', 'go']);
  expect(last().raw.includes('mcp__')).toBe(false);
});
