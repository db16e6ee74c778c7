import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { sandbox } from '../../tests/support/test-sandbox.mjs';
import { claude, codex, HOSTS } from '../hosts/install/hosts';
import { unwire } from '../hosts/install/installer';
import { toml } from '../hosts/install/toml';
import { olderBlockFormat } from './config-entries';
import { wireReplacingOlder } from './wiring';

const baseUrl = (box) => JSON.parse(box.read('.claude/settings.json')).env?.ANTHROPIC_BASE_URL;

test.each([
  ['http://127.0.0.1:8080', true, undefined],
  ['http://127.0.0.1:8080', false, 'http://127.0.0.1:8080'],
  ['http://127.0.0.1:4000', true, 'http://127.0.0.1:4000'],
  ['http://127.0.0.1:8080/anthropic', true, 'http://127.0.0.1:8080/anthropic'],
])('the base URL %s, dead: %s, becomes %s', async (url, isGone, expected) => {
  const box = sandbox();
  box.write('.claude/settings.json', { env: { ANTHROPIC_BASE_URL: url, OTHER: '1' } });
  const files = await wireReplacingOlder(box.env, claude, {}, async () => isGone);
  expect(baseUrl(box)).toBe(expected);
  expect(box.read('.claude/settings.json')).toContain('"OTHER"');
  expect(JSON.stringify(files).includes('older grov')).toBe(expected === undefined);
});

const OLDER = '\n[model_providers.grov]\nname = "Grov Memory Proxy"\nbase_url = "http://127.0.0.1:8080/v1"\n';

test.each([
  [`model = "x"\nmodel_provider = "grov"\n${OLDER}`, { model: 'x' }],
  [
    `model_provider = "grov"\n_grov_original_provider = "azure"\n\n[model_providers.azure]\nname = "a"\n${OLDER}`,
    { model_provider: 'azure', model_providers: { azure: { name: 'a' } } },
  ],
  [`model_provider = "ollama"\n${OLDER}`, { model_provider: 'ollama' }],
])('Codex gets back the provider that it had before the older grov (%#)', async (text, expected) => {
  const box = sandbox();
  box.write('.codex/config.toml', text);
  await wireReplacingOlder(box.env, codex, {}, async () => true);
  await unwire(box.env, codex);
  expect(toml.parse(box.read('.codex/config.toml'))).toEqual(expected);
});

test("the older grpvn's block without an end mark goes as far as its paragraph", () => {
  const block = '<!-- grpvn:coordination -->\n## grpvn: chat\n\nCheck unread messages\nat each turn.\n';
  expect(olderBlockFormat.remove(`Mine.\n\n${block}\nMine too.\n`, ['block'])).toBe('Mine.\n\nMine too.\n');
});

test.each([
  ['// Written by grpvn skill install\n', false],
  ['// My own plugin\n', true],
])("OpenCode's grpvn-doorbell.js that begins %j stays: %s", async (text, stays) => {
  const box = sandbox();
  const plugin = box.write('.config/opencode/plugins/grpvn-doorbell.js', text);
  await wireReplacingOlder(
    box.env,
    HOSTS.find(({ name }) => name === 'opencode'),
  );
  expect(existsSync(plugin)).toBe(stays);
});
