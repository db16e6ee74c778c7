import type { SessionEvent } from '../base/events';
import type { Place } from '../base/place';
import type { Settings } from '../base/settings';
import type { TranscriptReader } from '../memory/capture/capture-turn';
import { type Step, toStep } from '../memory/capture/step';
import { checkoutFiles } from '../memory/pins/working-files';
import type { Grove } from './grove';
import type { SpoolEntry } from './spool/files';

/** Loads the reader for the transcripts of the event's host. */
export type Transcripts = () => Promise<TranscriptReader>;

/** What is known while one event is handled. */
export interface EventContext {
  grove: Grove;
  settings: Settings;
  /** Undefined only if looking for it has failed. */
  place?: Place;
  /** What is bound for the spool. Set once a write has failed, or if earlier events of the session still wait there. */
  spooled?: SpoolEntry;
  transcripts?: Transcripts;
  /** The result of `storableStep`. */
  step?: Promise<Step | undefined>;
}

/** Memory runs wherever there is a place, since files may be a project's although the session's folder is none. */
export type ProjectContext = EventContext & { place: Place };

export const hasPlace = (context: EventContext): context is ProjectContext => context.place !== undefined;

export const isInProject = (context: EventContext): context is ProjectContext => !!context.place?.project;

/** The event, redacted so that it may be stored. Memory and drift correction both need it, so it is made once. */
export function storableStep(context: ProjectContext, event: SessionEvent): Promise<Step | undefined> {
  const { place, transcripts } = context;
  // With a transcript, the end of the turn reads the files. Without one, this is the only chance to.
  const files = transcripts && event.transcript ? undefined : checkoutFiles();
  context.step ??= toStep(event, place, files);
  return context.step;
}
