import { expect, onTestFinished, test, vi } from 'vitest';
import { sandbox } from '../../tests/support/test-sandbox.mjs';
import { notifyWaiters, waitForChange } from './notify';

test('a ring is heard with no poll', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  const bell = sandbox().path('bell');
  let news;
  const waiting = waitForChange(bell, () => news);
  news = 'committed';
  notifyWaiters(bell);
  expect(await waiting).toBe('committed');
});

test('with a bell that can be neither rung nor watched, the poll still finds the change', async () => {
  const bell = sandbox().path('missing/bell');
  let news;
  const waiting = waitForChange(bell, () => news);
  news = 'committed';
  notifyWaiters(bell);
  expect(await waiting).toBe('committed');
});

test('an abort ends the wait, and a failing check fails it', async () => {
  const bell = sandbox().path('bell');
  expect(await waitForChange(bell, () => undefined, { signal: AbortSignal.timeout(1) })).toBeUndefined();
  await expect(waitForChange(bell, () => JSON.parse('{'))).rejects.toThrow(SyntaxError);
});
