// How long to wait before trying something again. Each caller keeps its own loop, since some sleep, some tell the user
// first, and the job queue stores the time for another process.
import { setTimeout as sleep } from 'node:timers/promises';

export interface Backoff {
  /** The delay after the first failure. */
  firstMs: number;
  /** What each further failure multiplies the delay by; 2 by default. */
  factor?: number;
  maxMs?: number;
  /** Up to this share of a delay is taken off at random, so that clients that failed together do not retry together. */
  jitter?: number;
}

/** The delay in milliseconds after `failures` failures in a row, counted from 1. */
export function backoffDelay(backoff: Backoff, failures: number, random = Math.random): number {
  const { firstMs, factor = 2, maxMs = Number.MAX_SAFE_INTEGER, jitter = 0 } = backoff;
  return Math.min(maxMs, firstMs * factor ** (failures - 1)) * (1 - jitter * random());
}

/** Resolves to true after `ms`, or to false as soon as `signal` aborts. */
export const sleepUnlessAborted = (ms: number, signal: AbortSignal): Promise<boolean> =>
  sleep(ms, true, { signal }).catch(() => false);
