// The language that every adapter speaks: host hooks, transcripts, the proxy and gro.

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
  /** In place of empty `hunks`: what the call asked for, which may be parts of lines. */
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
  /** What a command or a search brought back. It shows whether an excluded folder was reached, and is never stored. */
  output?: string;
  /** The output of a failed call. */
  error?: string;
  /** The id of work that goes on after the call has returned. */
  background?: string;
}

/** Where a session's own model calls go. */
export interface Endpoint {
  /** Whose API it speaks: a name in models/providers.ts. */
  provider: string;
  baseUrl: string;
  /** For a provider that has no small model. */
  model?: string;
  /** The session itself sends the provider's API key there: that of its `variable`, or `any` that Grove would find. */
  key?: 'variable' | 'any';
}

export interface EventSource {
  host: string;
  session: string;
  /** The subagent, unless this is the main loop. */
  agent?: string;
  turn?: string;
  cwd: string;
  at: number;
  /** Where the host keeps the session's transcript. */
  transcript?: string;
  /** The branch at the time, where the adapter knows better than today's checkout. */
  branch?: string;
  /** The URL of the repository, which finds the project of a folder that is gone. */
  remote?: string;
  /** The process that runs the session, which is over when that is gone. Needed only at a start. */
  pid?: number;
  /** Whether nobody is watching, so that chat must not keep the run going. Needed only at a start. */
  headless?: boolean;
  /** Without it, no model is used for the session unless the user names one. Needed at a start, and when it changes. */
  endpoint?: Endpoint;
  /** The adapter cannot pass `context` on at this tool event, so whatever is said only once must wait for the next. */
  mute?: boolean;
}

export type EventBody =
  | { type: 'start'; source: 'startup' | 'resume' | 'clear' }
  /** `resumes` is the `background` id of the work whose end caused a wake-up. */
  | { type: 'prompt'; text: string; origin: 'human' | 'wake' | 'peer'; resumes?: string }
  | { type: 'say'; text: string }
  | { type: 'beforeTool'; tool: ToolUse }
  | { type: 'afterTool'; tool: ToolUse }
  /** `text` is the final answer. `continued` says that a stop hook has already kept this turn going. */
  | { type: 'stop'; text?: string; continued?: boolean }
  | { type: 'interrupt' }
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
