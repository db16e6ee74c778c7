// The one way in for every adapter's events: through the gate, to the event's handler, and back with its advice.
import { HOOK_LOCK_TIMEOUT_MS } from '../base/database';
import type { Advice, SessionEvent } from '../base/events';
import { logFault } from '../base/fault-log';
import { isDiskFull } from '../base/store-error';
import type { EventContext, Transcripts } from './context';
import { bindFeatures, type Features } from './features';
import { admitEvent, markIfPrivate } from './gate';
import type { Grove } from './grove';
import { HANDLERS } from './handlers';
import { listSpool, sessionTag } from './spool/files';
import { replayInHook } from './spool/replay';
import { spoolEvent, wakeReplay } from './spool/spool-event';
import { isMidTurn, startSpooling } from './spool/write';
import { trackSession } from './track-session';

type AnyHandler = (features: Features<SessionEvent>, event: SessionEvent) => Promise<void>;

const DISK_FULL = 'Grove cannot save anything: the disk is full. `grov import` learns the missed turns later.';

const SEPARATORS: Readonly<Record<keyof Advice, string>> = {
  context: '\n\n',
  notice: ' · ',
  deny: '\n',
  continue: '\n',
};

export function joinAdvice(all: readonly (Advice | undefined)[]): Advice {
  const joined = Object.entries(SEPARATORS).map(([kind, separator]) => [
    kind,
    all.flatMap((advice) => advice?.[kind as keyof Advice] || []).join(separator),
  ]);
  return Object.fromEntries(joined.filter(([, text]) => text));
}

/** The session's earlier events go into the store first. If some cannot, this one queues behind them. */
function catchUpWithSpool(context: EventContext, event: SessionEvent): void {
  const earlier = listSpool(context.grove.env, sessionTag(event));
  // One hook may report many steps, and must not wait for the lock at each.
  if (!replayInHook(context, earlier, isMidTurn(event) ? 0 : HOOK_LOCK_TIMEOUT_MS)) startSpooling(context, event);
}

/** Decides what Grove does about an event. Never fails: a fault is logged, and costs only the action that met it. */
export async function handleEvent(grove: Grove, event: SessionEvent, transcripts?: Transcripts): Promise<Advice> {
  const errors: unknown[] = [];
  async function attempt<Result>(part: string, work: () => Result | Promise<Result>): Promise<Result | undefined> {
    try {
      return await work();
    } catch (error) {
      errors.push(error);
      logFault(grove.env, `${event.host} ${event.type} (${part})`, error);
      return undefined;
    }
  }

  // Settings that cannot be read may hold an exclusion, so nothing is done without them.
  const settings = await attempt('settings', () => admitEvent(grove, event));
  if (!settings) return {};
  const context: EventContext = { grove, settings, transcripts };
  await attempt('spool', () => catchUpWithSpool(context, event));
  context.place = await attempt('session', () => trackSession(context, event));
  await attempt('privacy', () => markIfPrivate(context, event));

  const advice: Advice[] = [];
  const features = bindFeatures(context, event, async (feature, work) => {
    advice.push((await attempt(feature, work)) ?? {});
  });
  await attempt('handler', () => (HANDLERS[event.type] as AnyHandler)(features, event));
  await attempt('spool', () => spoolEvent(context));
  await attempt('spool', () => wakeReplay(context, event));
  // The log of faults is on the full disk too, so a notice is the only way to tell the user.
  if (errors.some(isDiskFull) && ['start', 'prompt', 'stop'].includes(event.type)) advice.push({ notice: DISK_FULL });
  return joinAdvice(advice);
}
