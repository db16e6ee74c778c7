// A project that is new to the store cannot be created while the store is locked. Until then it has a stand-in for an
// id, which describes its checkout.
import type { Checkout } from '../../base/checkout';
import { type Database, HOOK_LOCK_TIMEOUT_MS } from '../../base/database';
import type { SessionEvent } from '../../base/events';
import { logFault } from '../../base/fault-log';
import type { Place } from '../../base/place';
import { isLocked, isStoreError } from '../../base/store-error';
import { checkoutProject } from '../clone-project';
import type { EventContext } from '../context';
import { placeInProject, resolvePlace } from '../places';
import { startSpooling } from './write';

const PREFIX = 'unsaved ';

/** `resolvePlace` for a live event, which must not fail for a lock. */
export function livePlace(context: EventContext, event: SessionEvent, checkout: Checkout): Place {
  const { grove, settings } = context;
  try {
    const wait = context.spooled ? 0 : HOOK_LOCK_TIMEOUT_MS;
    return grove.db.withLockTimeout(wait, () => resolvePlace(grove, checkout, settings));
  } catch (error) {
    if (!isStoreError(error)) throw error;
    if (!isLocked(error)) logFault(grove.env, `${event.host} ${event.type} (session)`, error);
    startSpooling(context, event);
    return placeInProject(PREFIX + JSON.stringify(checkout), checkout, grove.env, settings);
  }
}

/** A copy of spooled data with real projects for its stand-ins. They are created if need be. */
export function withRealProjects<Data>(db: Database, data: Data): Data {
  return JSON.parse(JSON.stringify(data), (key, value) =>
    key === 'project' && typeof value === 'string' && value.startsWith(PREFIX)
      ? checkoutProject(db, JSON.parse(value.slice(PREFIX.length)))
      : value,
  );
}
