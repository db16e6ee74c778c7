// What Grove may take part in. Pauses, excluded folders and private sessions are decided here for every adapter, so
// the event handlers and the importer never test for them.
import { existsSync } from 'node:fs';
import { type Checkout, normaliseRemote } from '../base/checkout';
import { type FinderOptions, withFinder } from '../base/checkout-finder';
import type { EventSource, SessionEvent } from '../base/events';
import { realPath } from '../base/files';
import type { Env } from '../base/paths';
import { excludedFolders, isWithin, type Place } from '../base/place';
import type { Settings } from '../base/settings';
import type { TranscriptReader } from '../memory/capture/capture-turn';
import { MAKE_SESSION_PRIVATE } from '../sync/schema';
import type { EventContext } from './context';
import type { Grove } from './grove';
import { findSession } from './live-sessions';
import { noteSkipped, readPauses } from './pauses';
import { checkoutAt, isExcluded, placeAboveProjects, resolvePlace } from './places';
import { lastSpooled } from './spool/files';
import { type SpoolableWrite, writeOrSpool } from './spool/write';
import { isDoubtfulRewind } from './terminals';

/** False during a pause and in an excluded folder. */
export const isActiveAt = (cwd: string, env: Env, settings: Settings): boolean =>
  !settings.paused && !isExcluded(cwd, env, settings);

/** The settings for an event that is happening now, or undefined if Grove must ignore it. */
export function admitEvent(grove: Grove, event: SessionEvent): Settings | undefined {
  const settings = grove.settings();
  if (settings.paused) noteSkipped(grove.env, event);
  if (isActiveAt(event.cwd, grove.env, settings)) return settings;
  // A turn that steps into an excluded folder with `cd` must go off the record, and only its tool call shows that.
  const hasMoved = event.type === 'afterTool' && /\b(?:cd|pushd)\b/.test(event.tool.command ?? '');
  const began =
    hasMoved && !settings.paused && (lastSpooled(grove.env, event)?.place ?? findSession(grove.db, event))?.root;
  return began && isActiveAt(began, grove.env, settings) ? settings : undefined;
}

export const MARK_PRIVATE: SpoolableWrite<undefined> = {
  name: 'private',
  apply: ({ grove }, { session }) => grove.db.run(MAKE_SESSION_PRIVATE, session),
};

/** Must run before anything is captured, so that no memory of a private session is ever queued for the team. */
export function markIfPrivate(context: EventContext, event: SessionEvent): void {
  // A tool call saves no memory, and its hook is too frequent to spend a write on.
  if (!context.settings.private || event.type === 'beforeTool' || event.type === 'afterTool') return;
  writeOrSpool(context, event, MARK_PRIVATE, undefined);
}

/**
 * Reads a live session's transcript without the work done during a pause, and without doubtful rewinds. Prompts stay,
 * to show where tasks begin.
 */
export function admitTranscript(grove: Grove, read: TranscriptReader): TranscriptReader {
  const wasPaused = readPauses(grove.env, false, true);
  return async function* (...where) {
    for await (const event of read(...where)) {
      if (isDoubtfulRewind(grove.db, event)) continue;
      if (event.type === 'prompt' || event.type === 'rewind' || !wasPaused(event)) yield event;
    }
  };
}

/** Where a past session worked, although the folder may be gone. Undefined if it is excluded, or no project. */
export function admitPastCheckout(
  { cwd, remote }: Pick<EventSource, 'cwd' | 'remote'>,
  env: Env,
  settings: Settings,
  earlierRoot?: string,
): Checkout | undefined {
  const checkout = isExcluded(cwd, env, settings) ? undefined : checkoutAt(cwd, env, earlierRoot);
  if (!checkout || checkout.git || !remote || existsSync(checkout.root)) return checkout;
  return { ...checkout, git: { commonDir: `${checkout.root}/.git`, remote: normaliseRemote(remote) } };
}

function pastPlace(grove: Grove, settings: Settings, event: SessionEvent, finder: FinderOptions, earlier?: Place) {
  const { env } = grove;
  const cwd = realPath(event.cwd);
  const lost = finder.lost
    ?.filter(({ root }) => isWithin([root], cwd))
    .sort((a, b) => b.root.length - a.root.length)[0];
  const checkout = lost ?? admitPastCheckout(event, env, settings, earlier?.project ? earlier.root : undefined);
  if (isExcluded(cwd, env, settings) || (lost && isWithin(excludedFolders(settings.exclude, lost, env), cwd)))
    return undefined;
  const place = checkout ? resolvePlace(grove, checkout, settings) : placeAboveProjects(cwd, env, settings);
  // Today's branch says nothing about the session's. Its events name their own.
  return withFinder({ ...place, branch: undefined }, finder);
}

export interface PastSession extends Pick<FinderOptions, 'lost' | 'within'> {
  /** For another person's session, to which this user's pauses do not apply. */
  ignorePauses?: boolean;
}

/** The events of a past session that may be learned, each with its place. As when live, a prompt sets the place. */
export async function* admitPastEvents(
  grove: Grove,
  settings: Settings,
  events: AsyncIterable<SessionEvent>,
  { ignorePauses, lost, within }: PastSession = {},
): AsyncGenerator<{ event: SessionEvent; place: Place }> {
  const wasPaused = readPauses(grove.env, settings.paused);
  const finder = { env: grove.env, exclude: settings.exclude, lost, within, isPast: true };
  let cwd: string | undefined;
  let place: Place | undefined;
  for await (const event of events) {
    if ((event.type === 'prompt' || event.type === 'rewind') && !event.agent && event.cwd !== cwd) {
      place = pastPlace(grove, settings, event, finder, place);
      cwd = event.cwd;
    }
    if (!place || isDoubtfulRewind(grove.db, event)) continue;
    if (ignorePauses || event.type === 'rewind' || !wasPaused(event)) yield { event, place };
    // Passing it on as a private prompt keeps its follow-ups off the record too.
    else if (event.type === 'prompt') yield { event: { ...event, text: '<private>' }, place };
  }
}
