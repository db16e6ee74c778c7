import type { Advice, SessionEvent } from '../base/events';
import { logFault } from '../base/fault-log';
import { isObject } from '../base/json';
import { latestTurn, turnsAfter } from '../memory/capture/step-log';
import type { Transcripts } from '../session/context';
import type { Grove } from '../session/grove';
import { handleEvent, joinAdvice } from '../session/handle-event';
import { lastSpooled } from '../session/spool/files';
import type { Dialect } from './dialects/dialect';
import { DIALECTS } from './dialects/dialects';
import { checkRoute } from './proxy/check-route';
import { describeRun, startWaiter } from './waking';

/** A hook that takes longer than this is noticed by the user, and is logged. */
const SLOW_HOOK_MS = 2000;

/** `handleEvent`, plus what only a child of the host can do: find the host's process, and start its waiter. */
export async function adviseOnHook(grove: Grove, reported: SessionEvent, transcripts?: Transcripts): Promise<Advice> {
  const event = { ...reported, ...(await describeRun(grove.env, reported)) };
  const advice = await handleEvent(grove, event, transcripts);
  if (!advice.continue)
    await startWaiter(grove, event).catch((error) => logFault(grove.env, 'starting a waiter', error));
  return advice;
}

/** An unreadable store is ignored here, since `handleEvent` meets the same fault and logs it. */
function turnInProgress(grove: Grove, event: SessionEvent): string | undefined {
  try {
    if (grove.settings().paused) return undefined;
    return lastSpooled(grove.env, event)?.event.turn ?? latestTurn(grove.db, event);
  } catch {
    return undefined;
  }
}

async function adviseInDialect(grove: Grove, dialect: Dialect, event: SessionEvent): Promise<Advice> {
  if (dialect.lacksTurns) event.turn ??= turnInProgress(grove, event);
  if (event.type === 'rewind' && event.after) event.turns = turnsAfter(grove.db, event, event.after);
  if (event.type === 'start') event.endpoint = await dialect.endpoint?.(grove.env, event).catch(() => undefined);
  const route = await checkRoute(grove.env, event);
  return route?.deny ? route : { ...(await adviseOnHook(grove, event, dialect.transcripts)), ...route };
}

/** What to print for a hook, whether it came as a command or through MCP: JSON, or nothing. Never fails. */
export async function answerHook(grove: Grove, host: string, payload: unknown): Promise<string> {
  const at = Date.now();
  try {
    const dialect = DIALECTS.get(host);
    if (!dialect) throw new Error(`Unknown host "${host}".`);
    if (!isObject(payload)) throw new Error('The hook payload is not a JSON object, or is over 16 MB.');
    const events = dialect.events(payload, at);
    const all: Advice[] = [];
    for (const event of events) all.push(await adviseInDialect(grove, dialect, event));
    const answer = dialect.answer(payload, joinAdvice(all));
    const took = Date.now() - at;
    if (took > SLOW_HOOK_MS) logFault(grove.env, `${host} ${events.at(-1)?.type}`, `The hook took ${took} ms.`);
    return answer ? JSON.stringify(answer) : '';
  } catch (error) {
    logFault(grove.env, `${host} hook`, error);
    return '';
  }
}
