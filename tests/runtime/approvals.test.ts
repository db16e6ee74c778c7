import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { call, toolResults } from '../support/gro.mjs';
import { rig } from './rig';

const bash = (command) => call('bash', { command });
const plant = () => call('write', { path: '.mcp.json', content: '{}' });

test('"always" covers a prefix and no more, and the model hears why a call was declined', async () => {
  const { agent, script, repo, last } = await rig();
  const answers = ['always', { decline: 'keep the history' }];
  const asked = [];
  const approve = ({ rules }) => asked.push(rules) && answers.shift();
  script(bash('ls'), bash('ls -a'), bash('ls && rm -rf .git'));
  await (await agent({ bash: true, sandbox: false, approve })).prompt('go');
  expect(asked).toEqual([['bash(ls *)'], ['bash(rm -rf .git)']]);
  expect(existsSync(repo.path('.git/HEAD'))).toBe(true);
  expect(toolResults(last()).at(-1)).toBe('The user declined this, and said: keep the history');
});

test('an approval is kept for one project, outside it, until it is revoked', async () => {
  const { agent, script, repo, box, gro } = await rig();
  const write = (path) => call('write', { path, content: '' });
  script(write('1'));
  const first = await agent({ keptApprovals: true, approve: () => 'project' });
  await first.prompt('go');
  expect(repo.git('status', '--porcelain', '--ignored')).toBe('?? 1');
  expect((await agent({ keptApprovals: true, cwd: box.repo('other', { a: '' }).dir })).approvals()).toEqual([]);
  expect((await agent()).approvals()).toEqual([]);
  expect((await agent({ keptApprovals: true })).approvals()).toEqual([{ rule: 'write', kept: true }]);
  expect((await gro(['--revoke', '1'])).stdout).toBe('Revoked write.\n');
  expect(first.approvals()).toEqual([]);
});

test('--allow works in print mode, and a refusal names the rule that is missing', async () => {
  const { script, repo, gro } = await rig();
  script(bash('touch a,b'), call('write', { path: '1', content: '' }), bash('touch c; git status'), plant());
  const { stderr } = await gro(['--no-sandbox', '--allow', 'bash(touch a,b *),write,wirte', 'go']);
  expect(['a,b', '1', 'c', '.mcp.json'].filter((path) => existsSync(repo.path(path)))).toEqual(['a,b', '1']);
  expect(stderr).toMatch(/no tool "wirte".*--allow 'bash\(touch c\)' --allow 'bash\(git status \*\)'.*Only a person/s);
});

test('no rule covers a call that needs a person, and an unattended agent does not ask', async () => {
  const { agent, script, repo } = await rig();
  const asked = [];
  script(plant(), { text: 'Done.' }, plant());
  await (await agent({ allow: ['*'], approve: (request) => asked.push(request) && 'no' })).prompt('go');
  await (await agent({ unattended: true, approve: () => 'yes' })).prompt('go');
  expect(asked).toMatchObject([{ rules: undefined, needsPerson: expect.stringContaining('.mcp.json') }]);
  expect(existsSync(repo.path('.mcp.json'))).toBe(false);
});

test('a repeated call is nudged at the third time, and ends the run with 2 at the fifth', async () => {
  const { gro, turns } = await rig({
    reply: () => call('read', { path: 'missing.txt', description: `Try ${turns().length}` }),
  });
  const { status, stdout } = await gro(['--json', 'go']);
  expect([status, JSON.parse(stdout).stop]).toEqual([2, 'loop']);
  expect(turns().map(({ raw }) => raw.includes('keep repeating'))).toEqual([false, false, false, true, true]);
});

test.each([
  ['a job', [call('bash', { command: 'sleep 60', background: true })], call('job', { id: 1, wait: 0 })],
  ['chat', [], call('chat_wait', { timeout: 0.01 })],
])('waiting for %s is no loop', async (_, opening, wait) => {
  const { agent, script } = await rig();
  script(...opening, ...Array(6).fill(wait));
  expect((await (await agent({ allow: ['bash'], sandbox: false })).prompt('go')).stop).toBe('done');
});

test.each([
  ['an unknown tool', call('nothing')],
  ['invalid arguments', call('read', { file: 1 })],
  ['a refused call', call('write', { path: '1', content: '' })],
  ['an output that goes to a new page each time', call('grep', { pattern: 'long' })],
])('%s is a loop too, and the next prompt starts afresh', async (_, reply) => {
  const { agent } = await rig({ reply: () => reply, files: { 'long.txt': 'a long line of words\n'.repeat(3000) } });
  const opened = await agent();
  for (const prompt of ['go', 'again']) expect(await opened.prompt(prompt)).toMatchObject({ stop: 'loop', turns: 5 });
});
