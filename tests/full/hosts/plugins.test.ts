// This repository as a plugin of the real clients: alone, and beside `grov init`.
import { spawnSync } from 'node:child_process';
import { cpSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { openStore } from '../../../src/session/store';
import { startProvider } from '../../fakes/provider.mjs';
import { CLIENTS, clientCommand, runClient, scripted } from '../../support/clients.mjs';
import { packageRoot, program } from '../../support/sandbox.mjs';
import { sandbox } from '../../support/test-sandbox.mjs';

const INSTALLS = {
  claude: (source) => [
    // It warns of the event names in the hooks of Gemini CLI, which must be at the root.
    ['plugin', 'validate', source],
    ['plugin', 'validate', '--strict', join(source, 'plugin')],
    ['plugin', 'marketplace', 'add', source],
    ['plugin', 'install', 'grove@grove'],
  ],
  codex: (source) => [
    ['plugin', 'marketplace', 'add', source],
    ['plugin', 'add', 'grove@grove'],
  ],
  gemini: (source) => [
    ['extensions', 'validate', source],
    ['extensions', 'install', source, '--consent'],
  ],
};

const SERVER = { claude: 'plugin_grove_grove', codex: 'grove', gemini: 'grove-plugin' };
// A plugin cannot grant its tools permission.
const ALLOW = {
  claude: [`--allowedTools=mcp__${SERVER.claude}`, '--verbose'],
  gemini: ['--allowed-tools=mcp_grove-plugin_chat_who'],
};

test.each(Object.keys(INSTALLS))('the plugin works in %s, and doubles nothing once grov init has run', async (host) => {
  const box = sandbox();
  const source = box.at('a clone').dir;
  for (const path of ['.claude-plugin', 'plugin', 'hooks', 'gemini-extension.json'])
    cpSync(join(packageRoot, path), join(source, path), { recursive: true });
  symlinkSync(program('grov'), box.at('bin').path('grov'));
  box.env.PATH = box.path('bin') + delimiter + box.env.PATH;
  for (const words of INSTALLS[host](source)) {
    const { file, cwd, env } = clientCommand(host, box);
    const { status, stdout, stderr } = spawnSync(file, words, { cwd, env, encoding: 'utf8', input: '' });
    expect(status, stdout + stderr).toBe(0);
  }
  const repo = box.repo('shop', { 'tax.js': 'export const rate = 0.1;\n' });
  const { steps } = CLIENTS[host];

  async function session(server, args = []) {
    const answers = [steps.read(repo.path('tax.js')), steps.mcp(server, 'chat_who', {}), { text: 'It is a tenth.' }];
    const provider = await startProvider(scripted(host, answers));
    const options = { url: provider.url, prompt: 'What is the tax rate?', args };
    const { status, stderr } = await runClient(host, repo, options).finally(provider.close);
    expect(status, stderr).toBe(0);
    const sent = JSON.stringify(provider.requests.at(-1).body);
    const db = openStore(box.env);
    const logged = db.all("DELETE FROM turn_steps RETURNING step ->> 'type' AS type").map(({ type }) => type);
    db.close();
    const [introduction, ...more] = sent.match(/You are @[\w-]+/g);
    expect(more).toEqual([]);
    expect(sent.split(introduction.slice('You are @'.length)).length).toBeGreaterThan(2);
    expect(logged.filter((type) => type !== 'stop')).toEqual(['prompt', 'tool', 'tool']);
    return sent;
  }

  const alone = await session(SERVER[host], ALLOW[host]);
  expect(box.grov('doctor')).toContain('Wired by the plugin.');
  box.grov('init', host, '--no-import');
  const sent = await session('grove');
  expect(sent).not.toMatch(/plugin_grove|grove-plugin_/);
  const instructions = (text) => text.match(/Grove remembers what earlier/g);
  expect(instructions(sent)).toEqual(instructions(alone));
});
