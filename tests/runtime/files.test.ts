import { appendFileSync, chmodSync, linkSync, lstatSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { expect, test } from 'vitest';
import { call, toolResults } from '../support/gro.mjs';
import { rig } from './rig';

/** `use(name, input)` has the model make one call, and returns what it is told. */
async function withFiles(files = {}, options = {}) {
  const setup = await rig({ files });
  let agent = await setup.agent({ approve: () => 'yes', ...options });
  async function reply(answer) {
    setup.script(answer);
    await agent.prompt('Go');
    return toolResults(setup.last()).at(-1);
  }
  async function resume() {
    await agent.close();
    agent = await setup.agent({ approve: () => 'yes', resume: true });
  }
  return { ...setup, reply, resume, use: (name, input) => reply(call(name, input)) };
}

const path = 'a.txt';

test('a write is refused over what the model has not seen, also after a resume', async () => {
  const { use, reply, resume, repo } = await withFiles();
  const write = (content = 'mine\n') => use('write', { path, content });
  expect(await write()).toMatch(/have not read it/);
  const both = [...call('read', { path }).tools, ...call('write', { path, content: 'blind\n' }).tools];
  expect(await reply({ tools: both })).toMatch(/before you saw/);
  appendFileSync(repo.path(path), 'theirs\nlast\n');
  await resume();
  expect(await write()).toMatch(/has changed since/);
  // An edit does not show the model the rest of the file.
  expect(await use('edit', { path, old: 'alpha', new: 'beta' })).toMatch(/^Wrote/);
  expect(await write()).toMatch(/has changed since/);
  await use('read', { path, limit: 1 });
  await use('edit', { path, old: 'beta', new: 'one\ntwo' });
  expect(await write()).toMatch(/only part.*offset 3/);
  expect(repo.read(path)).toBe('one\ntwo\ntheirs\nlast\n');
  await use('read', { path: `./${path}`, offset: 3 });
  await resume();
  await write();
  await use('edit', { path, old: 'mine', new: 'edited' });
  await write('again\n');
  expect(repo.read(path)).toBe('again\n');
});

test('what changes while an approval is pending is not lost', async () => {
  let meanwhile = () => {};
  const approve = () => {
    meanwhile();
    return 'yes';
  };
  const { use, repo } = await withFiles({}, { approve });
  await use('read', { path });
  meanwhile = () => appendFileSync(repo.path(path), 'theirs\n');
  expect(await use('write', { path, content: 'mine' })).toMatch(/has changed since/);
  expect(await use('edit', { path, old: 'alpha', new: 'beta' })).toMatch(/^Wrote/);
  expect(await use('edit', { path, old: 'theirs', new: 'x', all: true })).toMatch(/changed while this call waited/);
  expect(repo.read(path)).toBe('beta\ntheirs\ntheirs\ntheirs\n');
  meanwhile = () => repo.write('new.txt', 'theirs');
  expect(await use('write', { path: 'new.txt', content: 'mine' })).toMatch(/have not read it/);
});

test('a line that read had to clip can be edited, and not written over', async () => {
  const long = `start ${'x'.repeat(60_000)} end\n`;
  const { use, repo } = await withFiles({ [path]: `${long}short\n` });
  expect(await use('read', { path })).toContain('Cut to fit');
  await use('read', { path, offset: 2 });
  await use('edit', { path, old: 'start', new: 'begin' });
  expect(await use('write', { path, content: 'begin end\nshort\n' })).toMatch(/Line 1 .* too long.*Use edit/);
  expect(repo.read(path)).toBe(`${long.replace('start', 'begin')}short\n`);
});

test('both tools keep encoding, endings, mode and links', async () => {
  const forms = [
    (word) => Buffer.from(`\ufeffcafé\r\n${word}\nend`),
    (word) => Buffer.from(`café\r\n${word}\r\nend\r\n`, 'latin1'),
    (word) => Buffer.from(`\ufeffcafé\r\n${word}\r\nend`, 'utf16le'),
    (word) => Buffer.from(`café\r${word}\rend\r`, 'utf16le').swap16(),
  ];
  const { use, repo } = await withFiles();
  chmodSync(repo.path(path), 0o751);
  linkSync(repo.path(path), repo.path('hard'));
  symlinkSync(path, repo.path('soft'));
  for (const form of forms) {
    repo.write(path, form('old'));
    expect(await use('read', { path })).toContain('1\tcafé\n2\told\n3\tend');
    await use('write', { path: 'soft', content: 'café\nnaïve\nend\n' });
    expect(readFileSync(repo.path('hard'))).toEqual(form('naïve'));
    await use('edit', { path: 'soft', old: 'naïve\nend\n', new: 'über\nend\n' });
    expect(readFileSync(repo.path('hard'))).toEqual(form('über'));
  }
  expect([statSync(repo.path(path)).mode & 0o777, lstatSync(repo.path('soft')).isSymbolicLink()]).toEqual([
    0o751,
    true,
  ]);
  chmodSync(repo.path(path), 0o444);
  expect(await use('edit', { path, old: 'end', new: '' })).toMatch(/read-only/);
  repo.write('image.png', Buffer.from([0x89, 0, 0, 1, 2]));
  expect(await use('write', { path: 'image.png', content: '' })).toMatch(/binary/);
});

test('the model decides the endings of a file that it made, until someone else changes them', async () => {
  const { use, repo } = await withFiles();
  for (const content of ['one', 'two\r\n', 'three\n']) {
    await use('write', { path: 'own', content });
    expect(repo.read('own')).toBe(content);
  }
  repo.write('own', 'three\r\n');
  await use('write', { path: 'own', content: 'four\n' });
  expect(repo.read('own')).toBe('four\r\n');
});

test("sloppy arguments are understood, by a caller's own tool too", async () => {
  const inputSchema = { type: 'object', properties: { n: { type: 'integer' }, text: { type: 'string' } } };
  const echo = { name: 'echo', description: 'Echo', inputSchema, run: (input) => JSON.stringify(input) };
  const { use, repo } = await withFiles({ [path]: '1\n1\n' }, { tools: [echo] });
  expect(await use('read', { path, offset: '2', limit: null })).toBe('2\t1');
  await use('edit', JSON.stringify(JSON.stringify({ path, old: '1', new: '{"a": 2}', all: 'true' })));
  expect(repo.read(path)).toBe('{"a": 2}\n{"a": 2}\n');
  expect(await use('echo', { n: '7', text: '007' })).toBe('{"n":7,"text":"007"}');
  expect(await use('chat_mark', { id: null, delete: 'false' })).toBe('no messages');
});

test('an argument that a tool lacks is refused where ignoring it would change something else', async () => {
  const { use, repo } = await withFiles({}, { bash: true, sandbox: false });
  await use('read', { path, encoding: 'utf8' });
  expect(await use('write', { path, content: 'more\n', append: true })).toMatch(/takes path, content, and not append/);
  expect(await use('bash', { command: `rm ${path}`, workdir: 'build' })).toMatch(/not workdir/);
  await use('edit', { path, old: 'alpha', new: 'beta', description: 'Rename it', dry_run: false });
  expect(repo.read(path)).toBe('beta\n');
});

test.skipIf(process.platform === 'win32')('a file is replaced in one step, and no copy is left', async () => {
  const { use, repo } = await withFiles();
  chmodSync(repo.path(path), 0o754);
  const reader = await open(repo.path(path));
  await use('edit', { path, old: 'alpha', new: 'b' });
  expect([await reader.readFile('utf8'), repo.read(path)]).toEqual(['alpha\n', 'b\n']);
  await reader.close();
  expect(statSync(repo.path(path)).mode & 0o777).toBe(0o754);
  expect(repo.git('status', '--porcelain')).toBe('M a.txt');
});
