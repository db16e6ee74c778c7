// The hook payloads and answers that Claude Code and Codex share. OpenCode's plugin sends them too, and adds `Say` and `Rewind`.
import type { Advice, EventBody, EventSource, SessionEvent, ToolUse } from '../../base/events';
import { asArray, asString, type JsonObject } from '../../base/json';
import { clip } from '../../base/text';
import { promptOrigin } from './prompt-origin';

/** Both hosts cut longer context. */
const MAX_CONTEXT_CHARACTERS = 10_000;

const TAKES_CONTEXT = ['SessionStart', 'UserPromptSubmit', 'PreToolUse', 'PostToolUse', 'PostToolUseFailure'];

type ToolReader = (payload: JsonObject, hasRun: boolean) => ToolUse;

function parseEvent(payload: JsonObject, parseTool: ToolReader): EventBody | undefined {
  const { source, stop_hook_active: continued } = payload;
  const stop = {
    type: 'stop',
    text: asString(payload.last_assistant_message),
    continued: continued === true || continued === 'true',
  } as const;
  switch (payload.hook_event_name) {
    case 'SessionStart':
      if (source === 'compact') return { type: 'compact' };
      return { type: 'start', source: source === 'resume' || source === 'clear' ? source : 'startup' };
    case 'UserPromptSubmit': {
      const text = asString(payload.prompt) ?? '';
      return { type: 'prompt', text, ...promptOrigin(text) };
    }
    case 'PreToolUse':
      return { type: 'beforeTool', tool: parseTool(payload, false) };
    case 'PostToolUse':
    case 'PostToolUseFailure':
      return { type: 'afterTool', tool: parseTool(payload, true) };
    case 'Say':
      return { type: 'say', text: asString(payload.text) ?? '' };
    case 'Rewind':
      return { type: 'rewind', turns: asArray(payload.turns).flatMap((turn) => asString(turn) ?? []) };
    case 'Stop':
      return stop;
    case 'SubagentStop':
      // Compaction is reported as a subagent with no type.
      return asString(payload.agent_type) && asString(payload.agent_id) ? stop : undefined;
    case 'Interrupt':
    case 'StopFailure':
      return { type: 'interrupt' };
    case 'PostCompact':
      return { type: 'compact' };
    case 'SessionEnd':
      return { type: 'end' };
    default:
      return undefined;
  }
}

export function makeEventSource(host: string, id: unknown, folder: unknown, at: number): EventSource {
  const session = asString(id);
  const cwd = asString(folder);
  if (!session || !cwd) throw new Error('The hook payload lacks session_id or cwd.');
  return { host, session, cwd, at };
}

export function parseHookPayload(host: string, payload: JsonObject, at: number, parseTool: ToolReader): SessionEvent[] {
  // Cursor runs Claude Code's hooks too, beside its own.
  if (payload.cursor_version) return [];
  const source = makeEventSource(host, payload.session_id, payload.cwd, at);
  const body = parseEvent(payload, parseTool);
  const turn = asString(payload.prompt_id) ?? asString(payload.turn_id);
  const agent = payload.agent_id === source.session ? undefined : asString(payload.agent_id);
  return body ? [{ ...source, agent, turn, transcript: asString(payload.transcript_path), ...body }] : [];
}

/** Undefined when there is nothing to say. Each host rejects fields that an event does not take. */
export function formatHookAnswer(payload: JsonObject, advice: Advice): JsonObject | undefined {
  const hookEventName = asString(payload.hook_event_name) ?? '';
  const isToolDenied = advice.deny && hookEventName === 'PreToolUse';
  const specific = {
    ...(advice.context &&
      TAKES_CONTEXT.includes(hookEventName) && { additionalContext: clip(advice.context, MAX_CONTEXT_CHARACTERS) }),
    ...(isToolDenied && { permissionDecision: 'deny', permissionDecisionReason: advice.deny }),
  };
  const isStop = hookEventName === 'Stop' || hookEventName === 'SubagentStop';
  const reason = isStop ? advice.continue : hookEventName === 'UserPromptSubmit' && advice.deny;
  const answer = {
    ...(Object.keys(specific).length > 0 && { hookSpecificOutput: { hookEventName, ...specific } }),
    ...(reason && { decision: 'block', reason }),
    ...(advice.notice && hookEventName !== 'SessionEnd' && { systemMessage: advice.notice }),
  };
  return Object.keys(answer).length > 0 ? answer : undefined;
}
