// What the build lays out in dist/, and how src/cli/start.ts loads it.
import { spawn, spawnSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { finished, packageRoot, program } from '../../support/sandbox.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

const CHUNKS = `dist/${/chunks-\w+/.exec(readFileSync(program('grov'), 'utf8'))}`;

/** A copy of the built package that has never run. */
function install() {
  const box = sandbox();
  for (const path of ['dist/cli.js', CHUNKS])
    cpSync(join(packageRoot, path), box.path(path), { recursive: true, filter: (file) => basename(file) !== 'cache' });
  symlinkSync(join(packageRoot, 'node_modules'), box.path('node_modules'));
  // Never by chance: only a cache that is missing or was rejected is written.
  const preload = box.write('fixed.js', 'Math.random = () => 0.5');
  const start = (...args) =>
    spawn(process.execPath, ['-r', preload, box.path('dist/cli.js'), ...args], { cwd: box.dir, env: box.env });
  const caches = () =>
    readdirSync(box.path(`${CHUNKS}/cache`)).map((file) => ({
      file,
      inode: statSync(box.path(`${CHUNKS}/cache/${file}`)).ino,
    }));
  return { box, start, caches };
}

test('the Database class is in one chunk', () => {
  const folder = join(packageRoot, CHUNKS);
  const holdsIt = (file) => readFileSync(join(folder, file), 'utf8').includes('failed halfway, and was undone');
  expect(readdirSync(folder).filter((file) => file.endsWith('.js') && holdsIt(file))).toHaveLength(1);
});

test('require and import give the same library', () => {
  const script = `import { openGrove } from ${JSON.stringify(pathToFileURL(program('index')))};
    import { createRequire } from 'node:module';
    const required = createRequire(import.meta.url)(${JSON.stringify(program('index'))});
    console.log(typeof openGrove, openGrove === required.openGrove);`;
  const box = sandbox();
  const options = { env: box.env, encoding: 'utf8' };
  expect(spawnSync(process.execPath, [box.write('use.mjs', script)], options).stdout).toBe('function true\n');
});

test("the MCP server's own V8 flags spoil no other command's code cache", async () => {
  const { start, caches } = install();
  const runBoth = async () => {
    for (const args of [['mcp'], ['status', '--help']]) expect((await finished(start(...args))).status).toBe(0);
    return caches();
  };
  const first = await runBoth();
  expect(first).not.toEqual([]);
  expect(await runBoth()).toEqual(first);
});

test('a command whose code cache is damaged runs, and saves it anew', async () => {
  const { box, start, caches } = install();
  const { stdout } = await finished(start('--version'));
  const paths = caches().map(({ file }) => box.write(`${CHUNKS}/cache/${file}`, 'damaged'));
  expect(await finished(start('--version'))).toEqual({ status: 0, stdout, stderr: '' });
  expect(paths.map((path) => readFileSync(path, 'latin1'))).not.toContain('damaged');
});

test('a running MCP server can still load a chunk after an upgrade has deleted its folder', async () => {
  const { box, start } = install();
  const server = start('mcp');
  onTestFinished(() => void server.kill());
  const replies = createInterface({ input: server.stdout })[Symbol.asyncIterator]();
  async function request(method, params) {
    server.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', id: method, method, params })}\n`);
    return JSON.parse((await replies.next()).value).result;
  }
  const clientInfo = { name: 'test', version: '1' };
  await request('initialize', { protocolVersion: '2025-06-18', capabilities: {}, clientInfo });
  // The server's timer is due by now, and runs before the ping is read.
  await sleep(2100);
  await request('ping');
  rmSync(box.path('dist'), { recursive: true });
  const result = await request('tools/call', { name: 'chat_grep', arguments: { pattern: 'deploy+' } });
  expect(result.isError, result.content[0].text).toBeUndefined();
});
