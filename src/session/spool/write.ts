// An event's changes to the store are plain data, so that one that cannot be made now can wait in the spool.
import { HOOK_LOCK_TIMEOUT_MS } from '../../base/database';
import type { SessionEvent } from '../../base/events';
import { isLocked, isStoreError } from '../../base/store-error';
import type { EventContext } from '../context';
import type { EventStamp, SpoolEntry } from './files';

export type WriteContext = Pick<EventContext, 'grove' | 'settings'>;

/**
 * A kind of change. Each must be listed in `replay.ts`. Its data goes to disk as JSON, so it must be redacted already,
 * and a project's id must be in a field named `project`.
 */
export interface SpoolableWrite<Data> {
  name: string;
  /** Runs inside a transaction, perhaps much later and in another process. */
  apply(context: WriteContext, event: EventStamp, data: Data): void;
}

export const stampOf = ({ type, host, session, agent, turn, at }: SessionEvent): EventStamp => ({
  type,
  host,
  session,
  agent,
  turn,
  at,
});

/** From now on all of the event's writes go to the spool, so that they stay in order. */
export function startSpooling(context: EventContext, event: SessionEvent): SpoolEntry {
  context.spooled ??= { event: stampOf(event), writes: [] };
  return context.spooled;
}

export const isMidTurn = ({ type }: EventStamp): boolean =>
  type === 'beforeTool' || type === 'afterTool' || type === 'say';

/** A process that lives on does not delay a step of the agent for a lock, since it can try again in a moment. */
const lockWait = ({ grove }: WriteContext, event: EventStamp): number =>
  isMidTurn(event) && !grove.isShortLived ? 0 : HOOK_LOCK_TIMEOUT_MS;

export function writeOrSpool<Data>(
  context: EventContext,
  event: SessionEvent,
  { name, apply }: SpoolableWrite<Data>,
  data: Data,
): void {
  const spool = () => void startSpooling(context, event).writes.push({ name, data });
  try {
    const change = () => apply(context, event, data);
    if (context.spooled || !context.grove.db.writeUnlessLocked(change, lockWait(context, event))) spool();
  } catch (error) {
    // A store that cannot be opened or is damaged may be usable again later, but the user must hear of it.
    if (isStoreError(error)) spool();
    if (!isLocked(error)) throw error;
  }
}
