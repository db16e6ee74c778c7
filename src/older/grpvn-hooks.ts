// The Go program's four hooks, for hosts that are wired to them: chat's part of the one handler, in four formats.
import { HOOK_LOCK_TIMEOUT_MS } from '../base/database';
import type { Advice, EventBody, SessionEvent } from '../base/events';
import { asArray, asNumber, asString, type JsonObject } from '../base/json';
import type { Env } from '../base/paths';
import { hostStateFile, userStateFile } from '../chat/host-state';
import { SESSION_VARIABLES } from '../chat/identity';
import { stateScope } from '../chat/state-scope';
import { adviseOnHook } from '../hosts/answer-hook';
import { DIALECTS } from '../hosts/dialects/dialects';
import { answerOfAdvice } from '../hosts/dialects/hook-payload';
import { readReceipts } from '../hosts/install/receipts';
import { openGrove } from '../session/grove';

const EVENT_NAMES = {
  'session-start': 'SessionStart',
  prompt: 'UserPromptSubmit',
  posttool: 'PostToolUse',
  stop: 'Stop',
};

type Hook = keyof typeof EVENT_NAMES;

export const CHAT_HOOKS = Object.keys(EVENT_NAMES) as Hook[];

interface ChatHookFormat {
  /** Whether the end of a turn can be held, given the stop hook's payload. */
  mayHold?(payload: JsonObject): boolean;
  answer(advice: Advice, hook: Hook): unknown;
}

const shared = (advice: Advice, hook: Hook) => answerOfAdvice({ hook_event_name: EVENT_NAMES[hook] }, advice);

const FORMATS: Readonly<Record<string, ChatHookFormat>> = {
  claude: {
    answer: (advice, hook) => (hook === 'session-start' || hook === 'prompt' ? advice.context : shared(advice, hook)),
  },
  codex: { answer: shared },
  // Gemini's refusal of a stop makes it write the whole reply again.
  gemini: {
    mayHold: () => false,
    answer: ({ context }) => context && { hookSpecificOutput: { additionalContext: context } },
  },
  cursor: {
    mayHold: ({ loop_count, status }) => !asNumber(loop_count) && (status ?? 'completed') === 'completed',
    answer: ({ context, continue: reason }) =>
      (reason && { followup_message: reason }) || (context && { additional_context: context }),
  },
};

export const CHAT_HOOK_FORMATS = Object.keys(FORMATS);

function bodyOf(hook: Hook, payload: JsonObject, format: ChatHookFormat): EventBody {
  if (hook === 'session-start') return { type: 'start', source: 'startup' };
  if (hook === 'prompt') return { type: 'prompt', text: asString(payload.prompt) ?? '', origin: 'human' };
  if (hook === 'posttool') return { type: 'afterTool', tool: { name: asString(payload.tool_name) ?? '' } };
  return { type: 'stop', continued: !format.mayHold?.(payload) };
}

/** A hook that the user kept beside those of `grov init` would tell the same agent everything a second time. */
function isAnsweredElsewhere(env: Env, host: string): boolean {
  const hostFile = hostStateFile(env, host);
  if (env.GRPVN_AS || (env.GRPVN_STATE || hostFile) !== hostFile) return false;
  return Object.values(readReceipts(env)).some((file) => file.host === host && 'the MCP server' in file.written);
}

/** What to print, which may be nothing. */
export async function answerChatHook(given: Env, host: string, hook: Hook, payload: JsonObject): Promise<string> {
  if (isAnsweredElsewhere(given, host)) return '';
  const format = FORMATS[host] as ChatHookFormat;
  const cwd = asString(asArray(payload.workspace_roots)[0]) ?? asString(payload.cwd) ?? '';
  const variable = SESSION_VARIABLES[host];
  const told = asString(payload.session_id) ?? asString(payload.conversation_id) ?? (variable && given[variable]);
  // The hook must speak to the participant that the agent's own commands will be, and most hosts tell those nothing.
  const isAnonymous = !(told && variable) && !given.GRPVN_AS && !given.GRPVN_STATE;
  const env = isAnonymous ? { ...given, GRPVN_STATE: userStateFile(given) } : given;
  const session = told || env.GRPVN_AS || (await stateScope(env, cwd)).file;

  const at = Date.now();
  const native = { ...payload, hook_event_name: EVENT_NAMES[hook], session_id: session, cwd };
  const event: SessionEvent = (!format.mayHold && DIALECTS.get(host)?.events(native, at)[0]) || {
    host,
    session,
    cwd,
    at,
    ...bodyOf(hook, payload, format),
  };
  const grove = openGrove(env, HOOK_LOCK_TIMEOUT_MS, { memory: false });
  const answer = format.answer(await adviseOnHook(grove, event), hook) ?? '';
  grove.release();
  return typeof answer === 'string' ? answer : JSON.stringify(answer);
}
