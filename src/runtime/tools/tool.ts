import type { ToolUse } from '../../base/events';
import type { JsonObject } from '../../base/json';
import type { CopySource } from '../paging/copy-source';

/** What a call does to the project, for the user's approval and for memory. */
type Effects = Pick<ToolUse, 'reads' | 'changes' | 'command'>;

export interface ToolImage {
  /** `image/png`, `image/jpeg`, `image/gif` or `image/webp`. */
  mediaType: string;
  data: Uint8Array;
}

export interface ToolOutcome extends Effects {
  text: string;
  /** Shown after the text, to a model that takes images. */
  images?: readonly ToolImage[];
  failed?: boolean;
  copied?: CopySource;
  /** The call only waited for something that is still going on, so repeating it is no loop. */
  waiting?: boolean;
  /** Called once the result is stored in the session, for work such as marking messages read. */
  onStored?(): void;
}

export interface CallLimits {
  signal: AbortSignal;
  /** The most tokens of output that the model will see whole. Anything longer goes to a page. */
  tokens: number;
}

export interface AgentTool<Input = JsonObject> {
  name: string;
  description: string;
  /** The JSON Schema of its input. */
  inputSchema: JsonObject;
  /** A read-only tool needs no approval, and runs in parallel with others. */
  readOnly?: boolean;
  /** Needs no approval although it changes something. */
  trusted?: boolean;
  /** `run` returns soon after its signal aborts, with what it has so far, and that result is stored. */
  stopsOnAbort?: boolean;
  /** What the call would do. If this throws, the user is not asked. */
  preview?(input: Input): Effects & { needsPerson?: string };
  /** What it throws goes to the model as the result. */
  run(input: Input, limits: CallLimits): string | ToolOutcome | Promise<string | ToolOutcome>;
}

/** Other programs' tools, which may change during a session. */
export interface ToolServers {
  readonly tools: readonly AgentTool[];
  /** What each server says about the use of its tools. */
  instructions: readonly { server: string; text: string }[];
  /** Brings `tools` up to date. It asks only the servers that have announced a change. */
  refresh(signal: AbortSignal): Promise<unknown>;
}
