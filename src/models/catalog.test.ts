import { expect, test } from 'vitest';
import { sandbox } from '../../tests/support/test-sandbox.mjs';
import { openStore } from '../session/store';
import { describeModel, loadCatalog } from './catalog';
import { spentToday } from './daily-cap';
import { recordSpend, totalSpend } from './ledger';
import { PROVIDERS } from './providers';
import { resolveModel } from './resolve-model';
import { hasPrice, usageCost } from './usage';

const none = { input: 0, cacheWrite: 0, cacheRead: 0, output: 0 };

test('prices each kind of token, and long requests', () => {
  const catalog = loadCatalog(sandbox().env);
  const cost = (id, usage) => usageCost(describeModel(catalog, id), { ...none, ...usage });
  expect(cost('claude-opus-5-5', { cacheRead: 100_000 })).toBeCloseTo(0.02);
  expect(cost('claude-opus-5-5[1m]', { cacheWrite: 100_000 })).toBeCloseTo(0.5);
  expect(cost('claude-opus-5-5', { cacheWrite: 100_000, cacheWriteHour: 100_000 })).toBeCloseTo(0.8);
  expect(cost('claude-haiku-4-5-20251001', { input: 1000, output: 1000 })).toBeCloseTo(0.006, 6);
  expect(cost('claude-haiku-5-5', { input: 100_000 })).toBeCloseTo(0.01, 6);
  expect(cost('claude-haiku-5-5', { input: 200_000 })).toBeCloseTo(0.1, 6);
  expect(cost('claude-opus-5', { input: 1000, cacheRead: 10_000 })).toBeCloseTo(0.01, 6);
  expect(cost('mystery', { input: 1000 })).toBeUndefined();
});

test("an unlisted version has no price, and a later one has its family's limits", () => {
  const box = sandbox();
  const about = (id) => describeModel(loadCatalog(box.env), id);
  expect(about('claude-opus-4-1')).toEqual({});
  expect(about('gpt-6.3-astra')).toEqual({ window: 922_000, maxOutput: 128_000, effort: true });
  box.write('.grov/models.json', { 'claude-opus-6': { input: 3, output: 9 } });
  expect(about('claude-opus-6-20270101')).toMatchObject({ window: 1_000_000, input: 3 });
  const defaults = Object.values(PROVIDERS).flatMap(({ defaultModel = [], smallModel = [] }) =>
    [defaultModel, smallModel].flat(),
  );
  expect(defaults.filter((id) => !hasPrice(about(id)))).toEqual([]);
});

test('against the cap, a call without a price counts as the dearest model, on its own day alone', () => {
  const { env } = sandbox();
  const db = openStore(env);
  const at = Date.now();
  const row = { ...none, at, model: 'mystery', input: 1e6 };
  recordSpend(db, { ...row, purpose: 'drift', output: 1e6 });
  recordSpend(db, { ...row, purpose: 'embedding' });
  recordSpend(db, { ...row, purpose: 'turn' });
  recordSpend(db, { ...row, purpose: 'drift', cost: 99, at: at + 3 * 86_400_000 });
  const rows = [...loadCatalog(env).values()];
  const dearest = (kind, among = rows) => Math.max(...among.map((info) => info[kind]));
  const embedders = rows.filter(({ output }) => output === 0);
  expect(spentToday(db, at)).toBeCloseTo(dearest('input') + dearest('output') + dearest('input', embedders));
});

test("the user's file adds and changes rows, and its mistakes are named", () => {
  const box = sandbox();
  const rows = '"mine": {"provider": "lmstudio", "window": 8000},\r\n"grok-4.3": {"input": 9},';
  box.write('.grov/models.json', `\ufeff// mine\r\n{${rows}}`);
  expect(resolveModel({ model: 'mine' }, box.env)).toMatchObject({ provider: 'lmstudio', info: { window: 8000 } });
  expect(resolveModel({ model: 'grok-4.3' }, box.env).info).toMatchObject({ input: 9, output: 2.5 });
  box.write('.grov/models.json', { mine: { window: '8k' } });
  expect(() => loadCatalog(box.env)).toThrow(/"window" of "mine" in .*models.json must be a number/);
  box.write('.grov/models.json', { mine: { provider: ' local ' } });
  expect(() => loadCatalog(box.env)).toThrow(/"provider" of "mine" in .*models.json must be one of/);
  box.write('.grov/models.json', '{\n"mine": {window: 1}}');
  expect(() => loadCatalog(box.env)).toThrow(/models.json, line 2/);
  box.write('.grov/models.json', Buffer.from('\ufeff{}', 'utf16le'));
  expect(() => loadCatalog(box.env)).toThrow(/models.json is not UTF-8/);
});

test.each([
  [{}, 'anthropic', 'https://api.anthropic.com/v1'],
  [{ model: 'claude-opus-4-1', baseUrl: 'http://h/' }, 'anthropic', 'http://h/v1'],
  [{ model: 'gpt-9', baseUrl: 'http://h/v1/' }, 'openai', 'http://h/v1'],
  [{ model: 'gemini-9', baseUrl: 'http://h/v1' }, 'google', 'http://h/v1beta'],
  [{ model: 'grok-9', baseUrl: 'http://h/gateway' }, 'xai', 'http://h/gateway/v1'],
  [{ model: 'openai/gpt-oss-20b', baseUrl: 'http://h' }, 'groq', 'http://h/openai/v1'],
  [{ model: 'gpt-oss:20b' }, 'local', 'http://127.0.0.1:11434/v1'],
  [{ model: 'mystery', baseUrl: 'box' }, 'local', 'http://box:11434/v1'],
  [{ model: 'gpt-9', provider: 'local', baseUrl: 'http://h/api/v4' }, 'local', 'http://h/api/v4'],
])('%o goes to %s at %s', (choice, provider, baseUrl) => {
  const id = choice.model ?? 'claude-sonnet-5-5';
  expect(resolveModel(choice, sandbox().env)).toMatchObject({ id, provider, baseUrl });
});

test('the ledger totals by session, purpose and time, and counts what it cannot price', () => {
  const db = openStore(sandbox().env);
  const row = { ...none, at: 10, model: 'm', purpose: 'turn', session: 'a', input: 5, cost: 1 };
  for (const change of [{}, { at: 20, purpose: 'summary' }, { session: 'b', cost: undefined }]) {
    recordSpend(db, { ...row, ...change });
  }
  expect(totalSpend(db, {})).toMatchObject({ calls: 3, input: 15, cost: 2, unpriced: 1 });
  expect(totalSpend(db, { session: 'a', purpose: 'turn' }).calls).toBe(1);
  expect(totalSpend(db, { since: 11 }).calls).toBe(1);
});

test('a model is free only where this machine runs it', () => {
  const { env } = sandbox();
  const price = (model, baseUrl) => resolveModel({ model, baseUrl, provider: 'lmstudio' }, env).info.input;
  expect([price('qwen3'), price('openai/gpt-oss-20b'), price('claude-opus-5-5')]).toEqual([0, 0, 4]);
  expect(price('qwen3', 'https://router.example.com')).toBeUndefined();
});
