// Hands a session the correction that is waiting for it, and refuses its changes while it is halted.
import type { Advice, EventOf, SessionEvent } from '../../base/events';
import type { Settings } from '../../base/settings';
import { DENIAL, haltNotice, wrapInTag } from '../../drift/correction';
import { changeWatch, readDriftStatus, readGoal, takeNotice } from '../../drift/drift-store';
import { takeCorrection } from '../../drift/watch';
import type { EventContext } from '../context';
import { isUnseenTurn } from './goal';

/** Whether a halt refuses tool calls. The proxy cannot, since it learns of a call only after it has run. */
export const isEnforced = (settings: Settings, host: string): boolean =>
  settings['drift.enforce'] && settings['drift.maxLevel'] === 'halt' && host !== 'proxy';

export function deliverCorrection(
  { grove: { db }, settings }: EventContext,
  event: EventOf<'beforeTool' | 'afterTool'>,
): Advice | undefined {
  const { level, hasPending } = readDriftStatus(db, event) ?? {};
  const isBefore = event.type === 'beforeTool';
  const enforced = isEnforced(settings, event.host);
  const isDenied = level === 'halt' && enforced && isBefore && !!(event.tool.command || event.tool.changes?.length);
  const hasNews = isDenied || (hasPending && !event.mute);
  if (!hasNews || isUnseenTurn(readGoal(db, event), event)) return undefined;

  const correction = hasPending
    ? changeWatch(db, event, event.at, (watch) => takeCorrection(watch, Number(isBefore)))
    : undefined;
  if (correction?.level === 'halt') {
    const notice = haltNotice(!!event.agent, enforced);
    changeWatch(db, { ...event, agent: undefined }, event.at, (main) => Object.assign(main, { notice }));
  }
  const notice = takeNotice(db, event, event.at);
  const text = correction && wrapInTag(correction);
  // The correction goes inside a denial, since not every host shows context that comes beside one.
  return isDenied ? { deny: text ? `${DENIAL} ${text}` : DENIAL, notice } : { context: text, notice };
}

/** Tells the user of a halt that no tool hook could announce. */
export const deliverNotice = ({ grove }: EventContext, event: SessionEvent): Advice => ({
  notice: takeNotice(grove.db, event, event.at),
});
