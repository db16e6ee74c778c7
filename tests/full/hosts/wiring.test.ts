// What the real clients make of the wiring.
import { spawnSync } from 'node:child_process';
import { chmodSync, cpSync, existsSync, rmSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { listHooks } from '../../../src/hosts/doctor/codex-trust';
import { startProvider } from '../../fakes/provider.mjs';
import { CLIENTS, installClient, runClient, scripted } from '../../support/clients.mjs';
import { packageRoot, program } from '../../support/sandbox.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

test('doctor asks Codex which hooks it trusts, and that trust outlasts another init', async () => {
  const box = sandbox();
  const codex = box.at('bin').path('codex');
  symlinkSync(installClient('codex'), codex);
  box.env.PATH = box.path('bin') + delimiter + box.env.PATH;
  box.write('.codex/config.toml', 'analytics.enabled = false\n');
  box.grov('init');
  expect(box.run('grov', ['doctor']).stdout).toMatch(/Codex skips 9 hooks.*\n.*Start `codex`/);

  const { hooks, warnings, errors } = await listHooks(codex, box.env);
  expect([warnings, errors]).toEqual([[], []]);
  const trust = hooks.map(({ key, currentHash }) => `\n[hooks.state."${key}"]\ntrusted_hash = "${currentHash}"\n`);
  box.write('.codex/config.toml', box.read('.codex/config.toml') + trust.join(''));
  box.grov('disable');
  box.grov('init');
  expect(box.grov('doctor')).toContain('No problems found.');

  box.write('.codex/hooks.json', box.read('.codex/hooks.json').replace('"timeout": 10', '"timeout": 20'));
  expect(box.run('grov', ['doctor']).stdout).toContain('Codex skips 1 hook ');
});

const canMount = spawnSync('unshare', ['--map-root-user', '--mount', 'true']).status === 0;

test.skipIf(!canMount)('a config that is mounted by itself, as in a container, is wired and comes back', () => {
  const box = sandbox();
  const before = box.read(box.write('outside.json', { theme: 'dark' }));
  box.write('.claude.json', '');
  const mounted = [
    '--map-root-user',
    '--mount',
    'sh',
    '-c',
    'mount --bind outside.json .claude.json && exec "$@"',
    'sh',
  ];
  const grov = (...args) =>
    spawnSync('unshare', [...mounted, process.execPath, program('grov'), ...args], {
      cwd: box.dir,
      env: box.env,
      encoding: 'utf8',
    });
  expect(grov('init', 'claude')).toMatchObject({ status: 0, stderr: '' });
  expect(Object.keys(JSON.parse(box.read('outside.json')).mcpServers)).toEqual(['grove']);
  grov('disable');
  expect(box.read('outside.json')).toBe(before);
});

test("a host that the older grov's dead proxy had stopped works again after grov init", async () => {
  const box = sandbox();
  box.write('.claude/settings.json', { env: { ANTHROPIC_BASE_URL: 'http://127.0.0.1:8080' } });
  const older = await startProvider(undefined, { port: 8080 });
  const whileAlive = await box.runAsync('grov', ['init', 'claude']).finally(older.close);
  expect([whileAlive.status, whileAlive.stdout]).toEqual([0, expect.not.stringContaining('base URL')]);
  expect(box.run('grov', ['doctor']).stdout).toContain('still has the base URL http://127.0.0.1:8080');
  expect(box.grov('init', 'claude')).toContain('removed the base URL http://127.0.0.1:8080, which the older grov left');

  const provider = await startProvider(() => ({ text: 'Reached.' }));
  const { stdout } = await runClient('claude', box.repo(), { url: provider.url, prompt: 'Hi' }).finally(provider.close);
  expect(stdout).toContain('Reached.');
});

test.each([
  ['claude', ['--output-format=stream-json', '--verbose', '--include-hook-events'], /"outcome":"(\w+)"/g, 'success'],
  ['codex', [], /^hook: \w+ (\w+)/gm, 'Completed'],
])('once the package is gone, %s reports no failed hook', async (host, args, outcome, success) => {
  const box = sandbox();
  const copy = box.path('package');
  cpSync(join(packageRoot, 'dist'), join(copy, 'dist'), { recursive: true });
  symlinkSync(join(packageRoot, 'node_modules'), join(copy, 'node_modules'));
  expect(spawnSync(process.execPath, [join(copy, 'dist/cli.js'), 'init', host], { env: box.env }).status).toBe(0);
  rmSync(copy, { recursive: true });
  // Hides any Grove that is installed on this machine.
  chmodSync(box.write('bin/grov', ''), 0o755);
  box.env.PATH = box.path('bin') + delimiter + box.env.PATH;

  const provider = await startProvider(scripted(host, [CLIENTS[host].steps.shell('ls'), { text: 'Listed.' }]));
  const options = { url: provider.url, prompt: 'List the files', args };
  const { status, stdout, stderr } = await runClient(host, box.repo(), options).finally(provider.close);
  expect(status).toBe(0);
  const outcomes = [...(stdout + stderr).matchAll(outcome)].map(([, word]) => word);
  expect(stdout + stderr).toContain('PostToolUse');
  expect(new Set(outcomes)).toEqual(new Set([success]));
  expect(existsSync(box.path('.grov/memory.db'))).toBe(false);
});
