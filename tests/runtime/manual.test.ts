import { spawn } from 'node:child_process';
import { mkdirSync, symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { providerEnv } from '../support/gro.mjs';
import { readPage, runShell, shown, startShell } from '../support/manual.mjs';
import { eventually, finished, packageRoot } from '../support/sandbox.mjs';
import { rig } from './rig';
import { done } from './worker/rig';

const blockIn = (language) => new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'ms').exec(readPage('docs/gro.md'))[1];

test("the commands of gro's page run", async () => {
  const { repo, provider, turns } = await rig();
  repo.write('a.txt', 'beta\n');
  // Without a terminal, -i stands in for it.
  const fill = { 'gro --bash ': 'echo Hello | gro --bash -i ' };
  const stdout = await runShell(repo, shown('docs/gro.md', 'Review this'), { env: providerEnv(provider.url), fill });
  expect(stdout).toBe('Done.\n'.repeat(4));
  expect(turns()[2].raw.toString()).toMatch(/Review this.*\+beta.*Now add a test/);
  expect(turns()[3].model).toBe('gpt-6.1-sol');
});

test('so do its model row and its library call', async () => {
  const { box, repo, provider, gro, last, lastText } = await rig();
  box.write('.grov/models.json', blockIn('json').replace('http://gpu:8000', provider.url));
  const result = JSON.parse((await gro(['-m', 'my-coder', '--json', 'hi'])).stdout);
  expect([result.provider, result.cost > 0, last().model]).toEqual(['local', true, 'my-coder']);
  mkdirSync(repo.path('node_modules'));
  symlinkSync(packageRoot, repo.path('node_modules/grove-agents'));
  const options = { cwd: repo.dir, env: { ...repo.env, ...providerEnv(provider.url) } };
  const { status } = await finished(spawn(process.execPath, [repo.write('try.mjs', blockIn('js'))], options));
  expect([status, lastText()]).toEqual([0, expect.stringContaining('Fix the typo')]);
});

test("the commands of the workers' page run", async () => {
  const { repo, provider } = await rig({ reply: done });
  const { output, stop, closed } = startShell(repo, shown('docs/workers.md', '--persistent'), {
    env: providerEnv(provider.url),
  });
  await eventually(() => output.stdout.includes('Did Where is the tax rate set?'));
  await eventually(() => output.stderr.split('is ready').length === 3);
  stop('SIGTERM');
  await closed;
});
