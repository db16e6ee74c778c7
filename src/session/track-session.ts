// Which project an event belongs to, and the record of live sessions that the dashboard and `grpvn who` show.
import { withFinder } from '../base/checkout-finder';
import type { SessionEvent } from '../base/events';
import { excludedFolders, type Place } from '../base/place';
import { redact } from '../base/redact';
import { clip, oneLine } from '../base/text';
import { promptKind } from '../memory/capture/prompt-kind';
import { ownWords } from '../memory/capture/step';
import type { EventContext } from './context';
import { noteEndpoint } from './endpoints';
import { findSession, HEARTBEAT_MS, type LiveSession, touchSession } from './live-sessions';
import { checkoutAt, placeAboveProjects, resolvePlace } from './places';

async function taskSummary(event: SessionEvent): Promise<string | undefined> {
  const text = event.type === 'prompt' && event.origin === 'human' && !event.agent && ownWords(event.text);
  return text && promptKind(text) === 'task' ? clip(oneLine(await redact(text, 1000)), 200) : undefined;
}

function storedPlace({ grove: { env }, settings: { exclude } }: EventContext, known: LiveSession): Place {
  const { project, root } = known;
  const checkout = (exclude.length > 0 && checkoutAt(root, env)) || { root };
  const excluded = excludedFolders(exclude, checkout, env);
  return withFinder({ project, root, branch: known.branch ?? undefined, excluded }, { env, exclude });
}

function currentPlace({ grove, settings }: EventContext, cwd: string, known?: LiveSession): Place {
  const checkout = checkoutAt(cwd, grove.env, known?.project ? known.root : undefined);
  return checkout ? resolvePlace(grove, checkout, settings) : placeAboveProjects(cwd, grove.env, settings);
}

/** Finds the event's place, and records that its session is alive. A turn stays in the place where it began. */
export async function trackSession(context: EventContext, event: SessionEvent): Promise<Place> {
  const { db } = context.grove;
  const known = findSession(db, event);
  const isMidTurn = known && event.type !== 'start' && event.type !== 'prompt';
  const place = isMidTurn ? storedPlace(context, known) : currentPlace(context, event.cwd, known);
  const isToolCall = event.type === 'beforeTool' || event.type === 'afterTool';
  if (known && isToolCall && Math.abs(event.at - known.seen_at) < HEARTBEAT_MS) return place;

  const goal = !place.project ? undefined : await taskSummary(event);
  db.writeSoon(() => {
    touchSession(db, event, place, goal);
    if (event.type === 'start' || (event.endpoint && !isToolCall)) noteEndpoint(db, event);
  });
  return place;
}
