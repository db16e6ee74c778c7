import type { Advice, SessionEvent } from '../base/events';
import { excludedFolders, type Place } from '../base/place';
import { redact } from '../base/redact';
import type { Settings } from '../base/settings';
import { clip, oneLine } from '../base/text';
import type { TranscriptReader } from '../memory/capture/capture-turn';
import { promptKind } from '../memory/capture/prompt-kind';
import { ownWords, type Step, toStep } from '../memory/capture/step';
import { workingFiles } from '../memory/pins/working-files';
import { noteEndpoint } from './endpoints';
import type { Grove } from './grove';
import { findSession, touchSession } from './live-sessions';
import { checkoutAt, resolvePlace } from './places';

/** Loads the reader for the transcripts of the event's host. */
export type Transcripts = () => Promise<TranscriptReader>;

/** All that an adviser is given with an event. */
export interface Scene {
  grove: Grove;
  settings: Settings;
  /** Undefined outside any project, and when the store cannot tell. */
  place?: Place;
  /** The place is unknown only because another process holds the store. */
  locked?: boolean;
  transcripts?: Transcripts;
  step?: Promise<Step | undefined>;
}

/** The event as it may be stored. It is made once, for all advisers. */
export function stepOf(scene: Scene, place: Place, event: SessionEvent): Promise<Step | undefined> {
  const isOnlyWitness = !scene.transcripts || !event.transcript;
  scene.step ??= toStep(event, place, isOnlyWitness ? workingFiles(place.root) : undefined);
  return scene.step;
}

export type Adviser = (scene: Scene, event: SessionEvent) => Promise<Advice | undefined>;

/** Tool calls say that a session is alive no more often than this. */
export const HEARTBEAT_MS = 15_000;

async function goalOf(event: SessionEvent): Promise<string | undefined> {
  const text = event.type === 'prompt' && event.origin === 'human' && ownWords(event.text);
  return text && promptKind(text) === 'task' ? clip(oneLine(await redact(text, 1000)), 200) : undefined;
}

/** Finds where an event happens, and notes that its session is alive. A turn stays in the place where it began. */
export async function enterSession(grove: Grove, settings: Settings, event: SessionEvent): Promise<Place | undefined> {
  const { db, env } = grove;
  const known = findSession(db, event);
  const isTool = event.type === 'beforeTool' || event.type === 'afterTool';
  let place: Place | undefined;
  if (known && event.type !== 'start' && event.type !== 'prompt') {
    const { project, root } = known;
    const checkout = (settings.exclude.length > 0 && checkoutAt(root, env)) || { root };
    place = {
      project,
      root,
      branch: known.branch ?? undefined,
      excluded: excludedFolders(settings.exclude, checkout, env),
    };
    if (isTool && Math.abs(event.at - known.seen_at) < HEARTBEAT_MS) return place;
  } else {
    const checkout = checkoutAt(event.cwd, env, known?.root);
    place = checkout && resolvePlace(grove, checkout, settings);
  }
  const goal = await goalOf(event);
  const tellsEndpoint = event.type === 'start' || (!isTool && event.endpoint);
  if (!place) return undefined;
  db.writeSoon(() => {
    touchSession(db, event, place, goal);
    if (tellsEndpoint) noteEndpoint(db, event);
  });
  return place;
}
