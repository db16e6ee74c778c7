// Which project an event belongs to, and the record of live sessions that the dashboard and `grpvn who` show.
import { withFinder } from '../base/checkout-finder';
import type { Endpoint, SessionEvent } from '../base/events';
import { excludedFolders, type Place } from '../base/place';
import { redact } from '../base/redact';
import { isStoreError } from '../base/store-error';
import { clip, oneLine } from '../base/text';
import { ownWords, withoutFences } from '../memory/capture/own-words';
import { promptKind } from '../memory/capture/prompt-kind';
import type { EventContext } from './context';
import { isSafeToStore, noteEndpoint } from './endpoints';
import { findSession, HEARTBEAT_MS, type LiveSession, touchSession } from './live-sessions';
import { checkoutAt, placeAboveProjects } from './places';
import { lastSpooled } from './spool/files';
import { livePlace } from './spool/stand-in';
import { type SpoolableWrite, writeOrSpool } from './spool/write';
import { noteTerminal, type Terminal, terminalOf } from './terminals';

type KnownSession = Pick<LiveSession, 'project' | 'root' | 'branch' | 'seen_at'>;

interface SessionUpdate {
  place: Omit<Place, 'excluded'>;
  goal?: string;
  /** Null drops the endpoint on record. */
  endpoint?: Endpoint | null;
  terminal?: Terminal | null;
}

export const TOUCH_SESSION: SpoolableWrite<SessionUpdate> = {
  name: 'session',
  apply({ grove: { db } }, event, { place, goal, endpoint, terminal }) {
    touchSession(db, event, place, goal);
    if (endpoint !== undefined) noteEndpoint(db, event, endpoint ?? undefined);
    if (terminal !== undefined) noteTerminal(db, event, terminal);
  },
};

async function taskSummary(event: SessionEvent): Promise<string | undefined> {
  const isHuman = event.type === 'prompt' && event.origin === 'human' && !event.agent;
  const text = isHuman && withoutFences(ownWords(event.text));
  return text && promptKind(text) === 'task' ? clip(oneLine(await redact(text, 1000)), 200) : undefined;
}

function storedPlace({ grove: { env }, settings: { exclude } }: EventContext, known: KnownSession): Place {
  const { project, root } = known;
  const checkout = (exclude.length > 0 && checkoutAt(root, env)) || { root };
  const excluded = excludedFolders(exclude, checkout, env);
  return withFinder({ project, root, branch: known.branch ?? undefined, excluded }, { env, exclude });
}

function currentPlace(context: EventContext, event: SessionEvent, known?: KnownSession): Place {
  const checkout = checkoutAt(event.cwd, context.grove.env, known?.project ? known.root : undefined);
  return checkout
    ? livePlace(context, event, checkout)
    : placeAboveProjects(event.cwd, context.grove.env, context.settings);
}

function knownSession({ grove, spooled }: EventContext, event: SessionEvent): KnownSession | undefined {
  const last = spooled && lastSpooled(grove.env, event);
  if (last?.place) return { ...last.place, branch: last.place.branch ?? null, seen_at: last.event.at };
  try {
    return findSession(grove.db, event);
  } catch (error) {
    if (!isStoreError(error)) throw error;
    // `livePlace` meets the same fault, and reports it.
    return undefined;
  }
}

/** Finds the event's place, and records that its session is alive. A turn stays in the place where it began. */
export async function trackSession(context: EventContext, event: SessionEvent): Promise<Place> {
  const known = knownSession(context, event);
  const isMidTurn = known && event.type !== 'start' && event.type !== 'prompt';
  const place = isMidTurn ? storedPlace(context, known) : currentPlace(context, event, known);
  const isToolCall = event.type === 'beforeTool' || event.type === 'afterTool';
  if (known && isToolCall && Math.abs(event.at - known.seen_at) < HEARTBEAT_MS) return place;

  const { project, root, branch } = place;
  const update: SessionUpdate = {
    place: { project, root, branch },
    goal: project ? await taskSummary(event) : undefined,
    terminal: terminalOf(event),
  };
  if (event.type === 'start' || (event.endpoint && !isToolCall))
    update.endpoint = event.endpoint && isSafeToStore(event.endpoint.baseUrl) ? event.endpoint : null;
  writeOrSpool(context, event, TOUCH_SESSION, update);
  return place;
}
