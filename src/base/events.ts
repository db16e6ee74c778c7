// The events that every adapter (host hooks, transcripts, the proxy and gro) translates its own format into.

/** Part of a unified diff: each line opens with a space, `-` or `+`. */
export interface Hunk {
  /** The number of its first line in the new file, where known. */
  start?: number;
  lines: string[];
}

/** Paths are absolute, or relative to the event's `cwd`. */
export interface FileChange {
  path: string;
  /** Empty when the adapter cannot tell which lines changed. */
  hunks: Hunk[];
  /** Set when `hunks` is empty: the edits that the call requested, which may cover only parts of lines. */
  asked?: Hunk[];
  deleted?: boolean;
  movedTo?: string;
}

export interface FileRead {
  path: string;
  /** The number of the first line of `text`. */
  start?: number;
  text?: string;
}

/** What a tool call did, or before it runs, what it is about to do. */
export interface ToolUse {
  id?: string;
  name: string;
  reads?: FileRead[];
  changes?: FileChange[];
  command?: string;
  /** Where a command ran or a search looked, if not in the event's `cwd`. */
  folder?: string;
  /** Undefined where the host does not tell. */
  failed?: boolean;
  /** The output of a command or a search. Used to detect that it reached an excluded folder, and never stored. */
  output?: string;
  /** The output of a failed call. */
  error?: string;
  /** The id of a background task that the call started. */
  background?: string;
}

/** Where a session's own model calls go. */
export interface Endpoint {
  /** The provider whose API the endpoint implements: a name in models/providers.ts. */
  provider: string;
  baseUrl: string;
  /** The session's model, used if the provider has no small one. */
  model?: string;
  /**
   * Set if the session itself sends the provider's API key to this endpoint. With `variable`, Grove may use only the
   * key in the provider's environment variable; with `any`, any key that it can find.
   */
  key?: 'variable' | 'any';
  /** The session came through a proxy that the user started by hand, which counts as a yes to spending its key. */
  isApproved?: boolean;
}

/** A session's id is unique only within its host. */
export interface SessionKey {
  host: string;
  session: string;
}

export interface EventSource extends SessionKey {
  /** The subagent's id; missing for the main agent. */
  agent?: string;
  turn?: string;
  cwd: string;
  at: number;
  /** Where the host keeps the session's transcript. */
  transcript?: string;
  /** The branch at the time of the event, if the adapter knows it. The checkout may be on another by now. */
  branch?: string;
  /** The URL of the repository, by which the project is found if `cwd` no longer exists. */
  remote?: string;
  /** The host's process. The session is over when it exits. Needed only on `start`. */
  pid?: number;
  /** True for an unattended run, which chat messages must not prolong. Needed only on `start`. */
  headless?: boolean;
  /**
   * Without it, Grove calls no model for the session unless the user names one. Needed on `start`, and when it changes.
   */
  endpoint?: Endpoint;
  /**
   * True if the adapter cannot deliver `context` at this tool event. Advice that is given only once then waits for a
   * later event.
   */
  mute?: boolean;
}

export type EventBody =
  | { type: 'start'; source: 'startup' | 'resume' | 'clear' }
  /**
   * Only a `human` prompt has the user's authority. A `wake` is a notice from the host or from Grove. A `peer` prompt
   * gives directions that no person typed: another agent's message, or a scheduled prompt. `resumes` is the
   * `background` id of the work that sent it.
   */
  | { type: 'prompt'; text: string; origin: 'human' | 'wake' | 'peer'; resumes?: string }
  | { type: 'say'; text: string }
  | { type: 'beforeTool'; tool: ToolUse }
  | { type: 'afterTool'; tool: ToolUse }
  /** `text` is the final answer. `continued` says that a stop hook has already kept this turn going. */
  | { type: 'stop'; text?: string; continued?: boolean }
  | { type: 'interrupt' }
  /** The user has taken these turns back. Oldest first. A host with no ids for turns gives a time that all came `after`. */
  | { type: 'rewind'; turns: string[]; after?: number }
  | { type: 'compact' }
  | { type: 'end' };

export type SessionEvent = EventSource & EventBody;

export type EventOf<Type extends SessionEvent['type']> = Extract<SessionEvent, { type: Type }>;

export interface Advice {
  /** Text for the model. */
  context?: string;
  /** A line for the user. */
  notice?: string;
  /** Why the tool call must not run. */
  deny?: string;
  /** Why the turn must go on. */
  continue?: string;
}
