// The one way in for every adapter's events: through the gate, to the event's handler, and back with its advice.
import type { Advice, SessionEvent } from '../base/events';
import { logFault } from '../base/fault-log';
import { isDiskFull, isLocked } from '../base/store-error';
import type { EventContext, Transcripts } from './context';
import { bindFeatures, type Features } from './features';
import { admitEvent, markIfPrivate } from './gate';
import type { Grove } from './grove';
import { HANDLERS, onDeferredTurnEnd } from './handlers';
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

async function dispatch(handler: AnyHandler, grove: Grove, event: SessionEvent, transcripts?: Transcripts) {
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
  context.place = await attempt('session', () => trackSession(context, event));
  context.isStoreLocked = errors.some(isLocked);
  await attempt('privacy', () => markIfPrivate(context, event));

  const advice: Advice[] = [];
  const features = bindFeatures(context, event, async (feature, work) => {
    advice.push((await attempt(feature, work)) ?? {});
  });
  await attempt('handler', () => handler(features, event));
  // The log of faults is on the full disk too, so a notice is the only way to tell the user.
  if (errors.some(isDiskFull) && ['start', 'prompt', 'stop'].includes(event.type)) advice.push({ notice: DISK_FULL });
  return joinAdvice(advice);
}

/** Decides what Grove does about an event. Never fails: a fault is logged, and costs only the action that met it. */
export const handleEvent = (grove: Grove, event: SessionEvent, transcripts?: Transcripts): Promise<Advice> =>
  dispatch(HANDLERS[event.type] as AnyHandler, grove, event, transcripts);

/** Captures a turn that its hook had no time for. */
export const handleDeferredTurnEnd = (grove: Grove, event: SessionEvent, transcripts?: Transcripts): Promise<Advice> =>
  dispatch(onDeferredTurnEnd, grove, event, transcripts);
