// The runtime's public types. They must not import from a bundled package, since a user does not have its types.
import type { FileChange } from '../base/events';
import type { JsonObject } from '../base/json';
import type { Env } from '../base/paths';
import type { ModelChoice } from '../models/model-choice';
import type { Usage } from '../models/usage';
import type { AgentTool, ToolServers } from './tools/tool';

export interface ToolRequest {
  id: string;
  name: string;
  input: JsonObject;
  /** The rules that `always` would add. Undefined if no rule can cover the call, and then `always` means `yes`. */
  rules?: string[];
  /** Why a person must see this call. No rule covers it, and an `unattended` agent refuses it without asking. */
  needsPerson?: string;
}

/**
 * `always` adds the request's rules until the agent is closed, and `project` keeps them (see `keptApprovals`).
 * `decline` is a no with a reason, which the model gets.
 */
export type Approval = 'yes' | 'no' | 'always' | 'project' | { decline: string };

export interface AllowedRule {
  rule: string;
  /** Whether it is kept for the project, or ends with the agent. */
  kept: boolean;
}

/** One move of old steps from the context to a page. */
export interface Move {
  page: string;
  steps: number;
  /** The size of a request before the move and after it, in tokens. */
  before: number;
  after: number;
}

export type AgentEvent =
  /** A piece of the reply, without its markers. */
  | { type: 'text'; text: string }
  | { type: 'thinking'; text: string }
  /** The call is being retried: discard the `text` and `thinking` pieces since the last `reply`. */
  | { type: 'retry'; reason: string; waitMs: number }
  | { type: 'reply'; text: string; model: string; usage: Usage }
  /** `changes` is what the call is about to do. */
  | ({ type: 'tool_call'; changes?: FileChange[] } & ToolRequest)
  | { type: 'tool_result'; id: string; name: string; text: string; failed: boolean }
  | ({ type: 'move' } & Move)
  | { type: 'notice'; text: string };

export interface AgentOptions extends ModelChoice {
  cwd: string;
  env: Env;
  /** A session's id, or `true` for the folder's last. Its model and memory settings hold unless given here. */
  resume?: string | true;
  /** False keeps the session in RAM only, and out of runs.db. */
  persist?: boolean;
  systemPrompt?: string;
  appendSystemPrompt?: string;
  contextTokens?: number;
  /** The policy: `virtual`, `simple`, `fragmentation` or `hnsw`. */
  memory?: string;
  summarizerModel?: string;
  /** False sends no cache breakpoints. */
  caching?: boolean;
  /** The most model calls for one prompt. */
  maxTurns?: number;
  /** The most US dollars for this agent, summaries included. */
  maxCost?: number;
  bash?: boolean;
  /** False runs the shell with no OS sandbox. */
  sandbox?: boolean;
  /** Whether commands in the sandbox can use the network. By default they can, unless `unattended` is set. */
  network?: boolean;
  /** Whether commands run with no person approving them. The shell then refuses to open without a working sandbox. */
  unattended?: boolean;
  /** Folders outside the project that the tools may use. */
  addDirs?: readonly string[];
  /** Each a file's path, or JSON, in the usual `mcpServers` form. */
  mcpConfigs?: readonly string[];
  tools?: readonly AgentTool[];
  /** Whether a person is watching. Only then may a chat message hold the end of a turn. */
  attended?: boolean;
  /** Whether the prompts come from other agents. Then writing to memory or chat needs approval too. */
  forPeers?: boolean;
  /** Rules for calls that need no approval, such as `edit` and `bash(npm test *)`. A rule for `bash` implies a shell. */
  allow?: readonly string[];
  /** Whether the rules that the user keeps for this project hold too. */
  keptApprovals?: boolean;
  /** Asked about every call that is not read-only and that no rule allows. Without it, such calls are refused. */
  approve?(request: ToolRequest): Approval | Promise<Approval>;
  onEvent?(event: AgentEvent): void;
}

/** Not part of the library. */
export interface SessionOptions extends AgentOptions {
  /** MCP servers that the caller has connected and will close, in place of `mcpConfigs`. */
  servers?: ToolServers;
}

export interface PromptOptions {
  signal?: AbortSignal;
  /** Who is speaking. */
  origin?: 'human' | 'wake' | 'peer';
}

export interface TurnResult {
  /** The last reply, without its markers. */
  text: string;
  stop: 'done' | 'interrupted' | 'max_turns' | 'max_cost' | 'length' | 'refused' | 'loop';
  /** Model calls in this turn. */
  turns: number;
}
