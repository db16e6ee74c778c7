import fc from 'fast-check';
import { expect, test } from 'vitest';
import { backoffDelay, sleepUnlessAborted } from './backoff';

const delays = (backoff, count) => Array.from({ length: count }, (_, earlier) => backoffDelay(backoff, earlier + 1));

test('the delay doubles up to its limit, or grows by the given factor', () => {
  expect(delays({ firstMs: 200, maxMs: 1000 }, 5)).toEqual([200, 400, 800, 1000, 1000]);
  expect(delays({ firstMs: 30, factor: 4 }, 4)).toEqual([30, 120, 480, 1920]);
});

const backoffs = fc.record(
  {
    firstMs: fc.integer({ min: 1, max: 60_000 }),
    factor: fc.integer({ min: 1, max: 10 }),
    maxMs: fc.integer({ min: 1, max: 3_600_000 }),
  },
  { requiredKeys: ['firstMs'] },
);
const failures = fc.integer({ min: 1, max: 5000 });
const share = fc.nat(999).map((thousandths) => thousandths / 1000);

test('after any number of failures the delay is finite, within its limit, and no shorter than the one before', () => {
  fc.assert(
    fc.property(backoffs, failures, (backoff, count) => {
      const delay = backoffDelay(backoff, count + 1);
      expect(delay).toBeGreaterThanOrEqual(backoffDelay(backoff, count));
      expect(delay).toBeLessThanOrEqual(backoff.maxMs ?? Number.MAX_SAFE_INTEGER);
    }),
  );
});

test('jitter only shortens a delay, by no more than its share, and also at the limit', () => {
  fc.assert(
    fc.property(backoffs, failures, share, share, (backoff, count, jitter, drawn) => {
      const ratio = backoffDelay({ ...backoff, jitter }, count, () => drawn) / backoffDelay(backoff, count);
      expect(ratio).toBeGreaterThanOrEqual(1 - jitter);
      expect(ratio < 1).toBe(jitter > 0 && drawn > 0);
      expect(ratio).toBeLessThanOrEqual(1);
    }),
  );
});

test('a sleep says whether it ran to its end, and an abort ends it at once', async () => {
  const stop = new AbortController();
  expect(await sleepUnlessAborted(1, stop.signal)).toBe(true);
  const long = sleepUnlessAborted(3_600_000, stop.signal);
  stop.abort();
  expect([await long, await sleepUnlessAborted(3_600_000, stop.signal)]).toEqual([false, false]);
});
