import type { Advice, Endpoint, SessionEvent } from '../../base/events';
import { asObject, type JsonObject, tryParse } from '../../base/json';
import type { Env } from '../../base/paths';
import type { Transcripts } from '../../session/context';

/** How one host's hooks speak. */
export interface Dialect {
  /** In order. Several, where a hook is the first to show what the host did not report; none, if Grove has no use for it. */
  events(payload: JsonObject, at: number): SessionEvent[];
  answer(payload: JsonObject, advice: Advice): JsonObject | undefined;
  /** Whether only a prompt names its turn, so that other events belong to the latest. */
  lacksTurns?: boolean;
  /** Whether each prompt tells the endpoint, so that none is known outside a session. */
  choosesEndpoint?: boolean;
  transcripts?: Transcripts;
  /** Where a session sends its requests; without `session`, one that would start now. Undefined in any doubt. */
  endpoint?(env: Env, session?: SessionEvent): Promise<Endpoint | undefined>;
}

/** Some hosts send objects as JSON text. */
export const structured = (value: unknown): JsonObject => asObject(typeof value === 'string' ? tryParse(value) : value);
