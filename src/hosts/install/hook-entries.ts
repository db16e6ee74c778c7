// Each host's hooks, as entries of its config.
import { asArray, asObject } from '../../base/json';
import type { Env } from '../../base/paths';
import type { ConfigEntry } from './entries';
import { LAUNCHER_NAME, launchLine } from './launcher';

export const SERVER_NAME = 'grove';

/** Once-a-turn events, with their timeouts in seconds. Codex warns of more than 3 for Interrupt and SessionEnd. */
const TURN_HOOKS = {
  SessionStart: 5,
  UserPromptSubmit: 5,
  Stop: 10,
  Interrupt: 3,
  SubagentStop: 5,
  PostCompact: 5,
  SessionEnd: 3,
};

/** In seconds. Long enough for an MCP server that is still starting. */
const TOOL_TIMEOUT = 3;

const TOOL_FIELDS = [
  'hook_event_name',
  'session_id',
  'cwd',
  'transcript_path',
  'tool_name',
  'tool_use_id',
  'tool_input',
];

const LAUNCH = new RegExp(`${LAUNCHER_NAME}(?:\\.cmd)?['"]?((?: [a-z-]+)+)`);

/** What a handler asks of Grove, such as `hook claude`, wherever the launcher is. Undefined for anyone else's. */
export function parseGroveCall(handler: unknown): string | undefined {
  const { command, server, tool } = asObject(handler);
  return server === SERVER_NAME && tool === 'hook' ? tool : LAUNCH.exec(String(command))?.[1]?.trim();
}

/** How hooks reach Grove. */
export interface HookLauncher {
  /** The start of a command line. */
  line: string;
  /** The name by which the host knows the MCP server, and more input for each call to it. */
  server: string;
  input?: object;
}

/** Through the launcher that `grov init` writes. `shell` is the one that the host uses on Windows. */
export function viaLauncher(env: Env, shell?: 'powershell'): HookLauncher {
  const line = launchLine(env);
  return { line: shell && line.startsWith('"') ? `& ${line}` : line, server: SERVER_NAME };
}

type IsHandler = (found: unknown) => boolean;

/** In the format of Claude Code, Codex and Gemini CLI, where an event has groups and a group has handlers. */
export function hookPath(event: string, isHandler: IsHandler): ConfigEntry['path'] {
  return ['hooks', event, (group) => asArray(asObject(group).hooks).some(isHandler), 'hooks', isHandler];
}

function hookEntry(event: string, handler: object, entryPath = hookPath): ConfigEntry {
  const isOurs = (found: unknown) => parseGroveCall(found) === parseGroveCall(handler);
  return { name: `the ${event} hook`, path: entryPath(event, isOurs), value: handler };
}

const commandHook = (
  { line }: HookLauncher,
  words: string,
  event: string,
  fields: object,
  entryPath = hookPath,
): ConfigEntry => ({
  ...hookEntry(event, { type: 'command', command: `${line} hook ${words}`, ...fields }, entryPath),
  needs: line,
});

const commandHooks = (
  launch: HookLauncher,
  host: string,
  timeouts: Record<string, number>,
  entryPath = hookPath,
): ConfigEntry[] =>
  Object.entries(timeouts).map(([event, timeout]) => commandHook(launch, host, event, { timeout }, entryPath));

/** Starts the process that wakes an idle session for a chat message. It runs in the background, for a week at most. */
const wakeHook = (launch: HookLauncher, event: string): ConfigEntry => ({
  ...commandHook(launch, 'claude wake', event, {
    asyncRewake: true,
    // Without these two, the user and the model would be told that a stop hook had failed.
    rewakeSummary: 'Message from another agent',
    rewakeMessage: 'Chat:',
    timeout: 604_800,
  }),
  name: `the wake-up hook at ${event}`,
});

/** Answered by the running MCP server. Such a hook cannot pass on its whole payload, so each field is named. */
const toolHooks = (
  { server, input: more }: HookLauncher,
  host: string,
  events: Record<string, string[]>,
): ConfigEntry[] =>
  Object.entries(events).map(([event, fields]) => {
    const placeholders = Object.fromEntries([...TOOL_FIELDS, ...fields].map((field) => [field, `\${${field}}`]));
    const input = { host, ...more, ...placeholders };
    return hookEntry(event, { type: 'mcp_tool', server, tool: 'hook', input, timeout: TOOL_TIMEOUT });
  });

export const claudeHooks = (launch: HookLauncher): ConfigEntry[] => [
  ...commandHooks(launch, 'claude', { ...TURN_HOOKS, StopFailure: 5 }),
  ...['SessionStart', 'Stop'].map((event) => wakeHook(launch, event)),
  ...toolHooks(launch, 'claude', {
    PreToolUse: ['prompt_id', 'agent_id'],
    PostToolUse: ['prompt_id', 'agent_id', 'tool_response'],
    PostToolUseFailure: ['prompt_id', 'agent_id', 'error', 'is_interrupt'],
  }),
];

export const codexHooks = (launch: HookLauncher): ConfigEntry[] => [
  ...commandHooks(launch, 'codex', TURN_HOOKS),
  // Codex fails a hook that names a missing field, and `agent_id` is missing outside a subagent.
  ...toolHooks(launch, 'codex', { PreToolUse: ['turn_id'], PostToolUse: ['turn_id', 'tool_response'] }),
];

/** Gemini CLI starts a process for each hook, so matchers leave out the calls that Grove would do nothing about. */
const GEMINI_GROUPS = {
  SessionStart: {},
  BeforeAgent: {},
  BeforeTool: { matcher: '^(replace|write_file|run_shell_command)$' },
  AfterTool: {},
  PreCompress: { matcher: 'manual' },
  SessionEnd: {},
};

export const geminiHooks = (launch: HookLauncher): ConfigEntry[] =>
  Object.entries(GEMINI_GROUPS).map(([event, group]) => ({
    ...commandHook(launch, 'gemini', event, { name: SERVER_NAME, timeout: 5000 }),
    group,
  }));

const CURSOR_HOOKS = {
  sessionStart: 5,
  beforeSubmitPrompt: 5,
  postToolUse: 5,
  postToolUseFailure: 5,
  afterFileEdit: 5,
  afterAgentResponse: 5,
  stop: 10,
  preCompact: 5,
  sessionEnd: 5,
};

export const cursorHooks = (launch: HookLauncher): ConfigEntry[] =>
  commandHooks(launch, 'cursor', CURSOR_HOOKS, (event, isOurs) => ['hooks', event, isOurs]);

/** Antigravity's payloads do not name their event, so the command does. */
export const antigravityHooks = (launch: HookLauncher): ConfigEntry[] =>
  Object.entries({ PreInvocation: 'pre-invocation', Stop: 'stop' }).map(([event, word]) =>
    commandHook(launch, `antigravity ${word}`, event, { timeout: 10 }, (_, isOurs) => [SERVER_NAME, event, isOurs]),
  );
