import type { Advice, Endpoint, SessionEvent } from '../../base/events';
import { asObject, type JsonObject, tryParse } from '../../base/json';
import type { Env } from '../../base/paths';
import type { Transcripts } from '../../session/context';

/** Translates one host's hook payloads into events, and advice into that host's answers. */
export interface Dialect {
  /** In order. One payload may reveal earlier events that had no hook of their own, or give none that Grove uses. */
  events(payload: JsonObject, at: number): SessionEvent[];
  answer(payload: JsonObject, advice: Advice): JsonObject | undefined;
  /** Whether only a prompt names its turn, so that other events belong to the latest. */
  lacksTurns?: boolean;
  /** Whether the endpoint comes with each prompt, and so is unknown outside a session. */
  choosesEndpoint?: boolean;
  transcripts?: Transcripts;
  /** Where a session sends its requests; without `session`, one that would start now. Undefined if unsure. */
  endpoint?(env: Env, session?: SessionEvent): Promise<Endpoint | undefined>;
}

/** Some hosts send objects as JSON text. */
export const decodeObject = (value: unknown): JsonObject =>
  asObject(typeof value === 'string' ? tryParse(value) : value);
