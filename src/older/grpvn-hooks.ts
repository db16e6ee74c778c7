// `grpvn hook`: the four hooks of the Go grpvn, for hosts that are still wired to them. The host's dialect turns each
// payload into events, the usual handler answers them with memory switched off, and the reply has the Go program's
// shape.
import { HOOK_LOCK_TIMEOUT_MS } from '../base/database';
import type { Advice, SessionEvent } from '../base/events';
import { asArray, asString, type JsonObject } from '../base/json';
import type { Env } from '../base/paths';
import { hostStateFile, userStateFile } from '../chat/host-state';
import { SESSION_VARIABLES } from '../chat/identity';
import { stateScope } from '../chat/state-scope';
import { adviseOnHook } from '../hosts/answer-hook';
import { DIALECTS } from '../hosts/dialects/dialects';
import { formatHookAnswer } from '../hosts/dialects/hook-payload';
import { SERVER_ENTRY } from '../hosts/install/parts';
import { readReceipts } from '../hosts/install/receipts';
import { openGrove } from '../session/grove';
import { joinAdvice } from '../session/handle-event';

export const GRPVN_HOOKS = ['session-start', 'prompt', 'posttool', 'stop'] as const;

type GrpvnHook = (typeof GRPVN_HOOKS)[number];

interface HookFormat {
  /** What the host's dialect calls each hook. */
  eventNames: Partial<Record<GrpvnHook, string>>;
  /** Plain text, a value to print as JSON, or nothing. */
  answer(advice: Advice, hook: GrpvnHook): unknown;
}

const CLAUDE_EVENTS = {
  'session-start': 'SessionStart',
  prompt: 'UserPromptSubmit',
  posttool: 'PostToolUse',
  stop: 'Stop',
};

const jsonAnswer = (advice: Advice, hook: GrpvnHook) =>
  formatHookAnswer({ hook_event_name: CLAUDE_EVENTS[hook] }, advice);

const FORMATS: Readonly<Record<string, HookFormat>> = {
  claude: {
    eventNames: CLAUDE_EVENTS,
    answer: (advice, hook) =>
      hook === 'session-start' || hook === 'prompt' ? advice.context : jsonAnswer(advice, hook),
  },
  codex: { eventNames: CLAUDE_EVENTS, answer: jsonAnswer },
  gemini: {
    eventNames: { 'session-start': 'SessionStart', prompt: 'BeforeAgent', posttool: 'AfterTool' },
    answer: ({ context }) => context && { hookSpecificOutput: { additionalContext: context } },
  },
  cursor: {
    eventNames: {
      'session-start': 'sessionStart',
      prompt: 'beforeSubmitPrompt',
      posttool: 'postToolUse',
      stop: 'stop',
    },
    answer: ({ context, continue: reason }) =>
      (reason && { followup_message: reason }) || (context && { additional_context: context }),
  },
};

export const GRPVN_HOOK_FORMATS = Object.keys(FORMATS);

/** True if `grov init` has wired the host for the same agent, which would then get every notice twice. */
function isAnsweredElsewhere(env: Env, host: string): boolean {
  const hostFile = hostStateFile(env, host);
  if (env.GRPVN_AS || (env.GRPVN_STATE || hostFile) !== hostFile) return false;
  return Object.values(readReceipts(env)).some((file) => file.host === host && SERVER_ENTRY in file.written);
}

/** The hook must address the participant that the agent's own `grpvn` commands speak as. */
async function findCaller(given: Env, host: string, payload: JsonObject) {
  const cwd = asString(asArray(payload.workspace_roots)[0]) ?? asString(payload.cwd) ?? '';
  const variable = SESSION_VARIABLES[host];
  const id = asString(payload.session_id) ?? asString(payload.conversation_id) ?? (variable && given[variable]);
  // Unless the host tells its shell which session it is, those commands use the default state file.
  const usesDefaultFile = !(id && variable) && !given.GRPVN_AS && !given.GRPVN_STATE;
  const env = usesDefaultFile ? { ...given, GRPVN_STATE: userStateFile(given) } : given;
  return { env, cwd, session: id || env.GRPVN_AS || (await stateScope(env, cwd)).file };
}

function toEvents(
  host: string,
  name: string | undefined,
  payload: JsonObject,
  session: string,
  cwd: string,
): SessionEvent[] {
  const at = Date.now();
  // Gemini CLI's dialect has no stop hook, since holding a turn makes it write its reply again. This one never holds.
  if (!name) return [{ type: 'stop', continued: true, host, session, cwd, at }];
  // These hooks may be run with no payload at all, so the fields that each dialect requires are filled in.
  const required = {
    hook_event_name: name,
    session_id: session,
    conversation_id: session,
    cwd,
    workspace_roots: [cwd],
  };
  // Cursor also runs Claude Code's hooks. That dialect ignores such calls; here they get notices, but are never held.
  const fromCursor = payload.cursor_version ? { cursor_version: undefined, stop_hook_active: true } : {};
  return DIALECTS.get(host)?.events({ ...payload, ...required, ...fromCursor }, at) ?? [];
}

/** What to print, which may be nothing. `host` is one of `GRPVN_HOOK_FORMATS`. */
export async function answerGrpvnHook(given: Env, host: string, hook: GrpvnHook, payload: JsonObject): Promise<string> {
  const format = FORMATS[host];
  if (!format || isAnsweredElsewhere(given, host)) return '';
  const { env, session, cwd } = await findCaller(given, host, payload);
  const grove = openGrove(env, HOOK_LOCK_TIMEOUT_MS, { memory: false });
  const advice: Advice[] = [];
  for (const event of toEvents(host, format.eventNames[hook], payload, session, cwd))
    advice.push(await adviseOnHook(grove, event));
  grove.leaveOpenUntilExit();
  const answer = format.answer(joinAdvice(advice), hook) ?? '';
  return typeof answer === 'string' ? answer : JSON.stringify(answer);
}
