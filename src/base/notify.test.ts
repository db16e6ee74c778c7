import { expect, onTestFinished, test, vi } from 'vitest';
import { sandbox } from '../../tests/support/test-sandbox.mjs';
import { notifyWaiters, waitForChange } from './notify';

test('a notification wakes a waiter with no poll', async () => {
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  onTestFinished(() => vi.useRealTimers());
  const notifyFile = sandbox().path('notify');
  let news;
  const waiting = waitForChange(notifyFile, () => news);
  news = 'committed';
  notifyWaiters(notifyFile);
  expect(await waiting).toBe('committed');
});

test('with a file that can be neither written nor watched, the poll still finds the change', async () => {
  const notifyFile = sandbox().path('missing/notify');
  let news;
  const waiting = waitForChange(notifyFile, () => news);
  news = 'committed';
  notifyWaiters(notifyFile);
  expect(await waiting).toBe('committed');
});

test('an abort ends the wait, and a failing check fails it', async () => {
  const notifyFile = sandbox().path('notify');
  expect(await waitForChange(notifyFile, () => undefined, { signal: AbortSignal.timeout(1) })).toBeUndefined();
  await expect(waitForChange(notifyFile, () => JSON.parse('{'))).rejects.toThrow(SyntaxError);
});
