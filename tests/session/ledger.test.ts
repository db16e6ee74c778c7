import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { spentToday } from '../../src/models/daily-cap';
import { recordSpend, totalSpend } from '../../src/models/ledger';
import { KEEP_ALIVE, KEPT_WARM } from '../../src/proxy/cache-miss';
import { openStore } from '../../src/session/store';
import { sandbox } from '../support/test-sandbox.mjs';

const DAY = 86_400_000;
const tokens = fc.nat(40_000);
const call = fc.record({
  age: fc.constantFrom(0, 1, 29, 40, 41, 400),
  host: fc.constantFrom('claude', 'gro'),
  purpose: fc.constantFrom('turn', 'drift', KEEP_ALIVE),
  detail: fc.constantFrom(undefined, 'expired', KEPT_WARM),
  cost: fc.constantFrom(undefined, 0.25, 2),
  input: tokens,
  cacheWrite: tokens,
  cacheRead: tokens,
  output: tokens,
});

const rounded = (json) => JSON.parse(json, (_, value) => (typeof value === 'number' ? value.toFixed(6) : value));

test.each([30, 0])('calls older than %i days become totals, and every figure stays as it was', (days) => {
  const box = sandbox();
  box.grov('config', 'memory.stepDays', String(days));
  const db = openStore(box.env);
  onTestFinished(() => db.close());
  const now = Date.now();
  db.write(() => {
    for (const [index, { age, ...spend }] of fc.sample(call, 3000).entries()) {
      const session = spend.host === 'gro' ? 'run' : `session ${index}`;
      recordSpend(db, { ...spend, session, model: 'claude-sonnet-5-5', at: now - age * DAY });
    }
  });
  const figures = () => [
    rounded(box.grov('stats', '--days', '1000', '--json')),
    totalSpend(db, { host: 'gro', session: 'run' }),
    spentToday(db, now),
  ];
  const before = figures();
  box.grov('gc');
  expect(figures()).toEqual(before);
  // Two hosts, three purposes and three details, with and without a price.
  expect(db.value('SELECT count(*) FROM spend WHERE at = ?', now - 400 * DAY)).toBeLessThanOrEqual(2 * 3 * 3 * 2);
  expect(db.value('SELECT count(calls) FROM spend WHERE at = ?', now)).toBe(0);
  expect(box.grov('gc')).toContain('Deleted 0');
});
