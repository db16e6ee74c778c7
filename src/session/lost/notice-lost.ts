// A transcript is read after the fact, when a worktree that it used may have been merged and removed.
import type { Checkout } from '../../base/checkout';
import type { SessionEvent } from '../../base/events';
import type { Grove } from '../grove';
import { collectTraces, lossDetector } from './traces';

interface LossSearch {
  readAgain(): AsyncIterable<SessionEvent>;
  lost: Checkout[];
  isForeign?: boolean;
}

/**
 * Passes on a session's events. Before the first that may be from a checkout that is gone, it reads them all once
 * more, and adds such checkouts to `lost`. Most sessions have none, and are read only once.
 */
export async function* noticeLostCheckouts(
  grove: Grove,
  events: AsyncIterable<SessionEvent>,
  { readAgain, lost, isForeign = false }: LossSearch,
): AsyncGenerator<SessionEvent> {
  const mayBeLost = lossDetector();
  let isSearched = false;
  for await (const event of events) {
    if (!isSearched && mayBeLost(event)) {
      isSearched = true;
      const { findLostCheckouts } = await import('./find-lost');
      lost.push(...findLostCheckouts(grove, await collectTraces(readAgain()), isForeign));
    }
    yield event;
  }
}
