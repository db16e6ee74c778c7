import { readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { packageRoot } from '../../../tests/support/sandbox.mjs';
import { sandbox } from '../../../tests/support/test-sandbox.mjs';
import { replaceConfig } from './config-file';
import { CODEX_SERVER, claude } from './hosts';
import { wire } from './installer';
import { refusesConnections } from './refuses-connections';

test('a port is dead only once nothing listens there', async () => {
  const server = createServer();
  await new Promise((done) => server.listen(0, '127.0.0.1', done));
  const url = `http://127.0.0.1:${server.address().port}`;
  expect(await refusesConnections(url)).toBe(false);
  await new Promise((done) => server.close(done));
  expect(await refusesConnections(url)).toBe(true);
});

test('what the host writes during an edit is kept', async () => {
  const box = sandbox();
  const env = { EDITOR: 'vi' };
  box.write('.claude/settings.json', { env });
  // `cleanUp` runs between reading the file and replacing it: once in the trial pass, and then in the real one.
  let calls = 0;
  const cleanUp = (text) => {
    if (++calls === 2) box.write('.claude/settings.json', { env, model: 'opus' });
    return { text, changes: [] };
  };
  const files = claude
    .files(box.env)
    .map((file) => (file.path.endsWith('settings.json') ? { ...file, cleanUp } : file));
  await wire(box.env, { ...claude, files: () => files });
  expect(Object.keys(JSON.parse(box.read('.claude/settings.json')))).toEqual(['env', 'model', 'permissions', 'hooks']);
  expect(replaceConfig(box.path('.claude/settings.json'), 'stale', 'new')).toBe(false);
  expect(readdirSync(box.path('.claude'))).toEqual(['CLAUDE.md', 'settings.json', 'skills']);
});

test("Codex passes on every variable of Grove's that is read outside a command", () => {
  const src = join(packageRoot, 'src');
  const read = readdirSync(src, { recursive: true })
    .filter((file) => /(?<!\.test)\.ts$/.test(file) && !file.startsWith('cli'))
    .flatMap((file) => readFileSync(join(src, file), 'utf8').match(/(?<=env\.)(GROV|GRPVN)_[A-Z_]+/g) ?? []);
  expect(read).toContain('GROV_HOME');
  expect(read.filter((name) => !CODEX_SERVER.env_vars.includes(name))).toEqual([]);
});
