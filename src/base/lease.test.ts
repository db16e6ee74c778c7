import { spawnSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { pidSpace } from './host-process';
import { isHeld, keepRenewing, mayTake } from './lease';

const TERM = 100;
const HORIZON = 2 * TERM;

test('a lease is held up to its end, and not from beyond the horizon', () => {
  const heldAt = (now) => isHeld({ until: 1000 }, now, HORIZON);
  expect([799, 800, 999, 1000].map(heldAt)).toEqual([false, true, true, false]);
  expect([isHeld({ until: 1000 }, -1e12), isHeld(undefined, 0)]).toEqual([true, false]);
});

test('a holder that is dead or has let go loses its lease at once, and one that cannot be seen keeps it', () => {
  const dead = spawnSync(process.execPath, ['-e', '0']).pid;
  const heldBy = (pid, space = pidSpace()) => isHeld({ until: TERM, pid, pidSpace: space }, 0);
  expect([heldBy(process.pid), heldBy(dead), heldBy(null), heldBy(dead, null)]).toEqual([true, false, false, true]);
});

test('while the clock runs forward, nobody takes a lease within the term of another', () => {
  const attempts = fc.array(fc.record({ holder: fc.constantFrom('a', 'b', 'c'), after: fc.nat(TERM + 20) }));
  fc.assert(
    fc.property(attempts, (steps) => {
      let now = 0;
      let last: { holder: string; at: number } | undefined;
      for (const { holder, after } of steps) {
        now += after;
        const isGranted = mayTake(last && { holder: last.holder, until: last.at + TERM }, holder, now, HORIZON);
        expect(isGranted).toBe(!last || last.holder === holder || now - last.at >= TERM);
        if (isGranted) last = { holder, at: now };
      }
    }),
  );
});

test('however far the clock jumps, a lease that is not renewed is free now or at the horizon', () => {
  const jumps = fc.oneof(fc.integer({ min: -3 * HORIZON, max: 3 * HORIZON }), fc.integer());
  fc.assert(
    fc.property(jumps, (now) => {
      const lease = { holder: 'silent', until: TERM };
      expect([now, now + HORIZON].some((at) => mayTake(lease, 'other', at, HORIZON))).toBe(true);
    }),
  );
});

test('renewals come three times a term, go on after one throws or rejects, and stop when told', async () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const renew = vi
    .fn()
    .mockRejectedValueOnce('rejected')
    .mockImplementationOnce(() => JSON.parse('{'));
  const errors = [];
  const stop = keepRenewing(300, renew, (error) => errors.push(error));
  await vi.advanceTimersByTimeAsync(300);
  stop();
  await vi.advanceTimersByTimeAsync(3000);
  expect(renew).toHaveBeenCalledTimes(3);
  expect(errors).toEqual(['rejected', expect.any(SyntaxError)]);
});
