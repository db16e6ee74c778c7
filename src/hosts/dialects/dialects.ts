import { asString, type JsonObject } from '../../base/json';
import { antigravity } from './antigravity';
import { claudeEndpoint } from './claude-endpoint';
import { claudeTool } from './claude-tools';
import { codexTool } from './codex-tools';
import { cursor } from './cursor';
import { type Dialect, decodeObject } from './dialect';
import { gemini } from './gemini';
import { formatHookAnswer, parseHookPayload } from './hook-payload';
import { opencode } from './opencode';

const readCall = (payload: JsonObject) => ({
  id: asString(payload.tool_use_id),
  name: asString(payload.tool_name) ?? '',
  input: decodeObject(payload.tool_input),
});

const claude: Dialect = {
  events: (payload, at) =>
    parseHookPayload('claude', payload, at, (call, hasRun) => {
      const failed = call.hook_event_name === 'PostToolUseFailure';
      const result = { response: decodeObject(call.tool_response), text: asString(call.error), failed };
      const { id, name, input } = readCall(call);
      return claudeTool(id, name, input, hasRun ? result : undefined);
    }),
  answer: formatHookAnswer,
  transcripts: async () => (await import('../transcripts/claude')).readClaudeTranscript,
  endpoint: async (env) => claudeEndpoint(env),
};

const codex: Dialect = {
  events: (payload, at) =>
    parseHookPayload('codex', payload, at, (call, hasRun) => {
      const { id, name, input } = readCall(call);
      return codexTool(id, name, input, hasRun ? (asString(call.tool_response) ?? '') : undefined);
    }),
  answer: formatHookAnswer,
  transcripts: async () => (await import('../transcripts/codex')).readCodexTranscript,
  endpoint: async (env, session) => (await import('./codex-endpoint')).codexEndpoint(env, session),
};

export const DIALECTS: ReadonlyMap<string, Dialect> = new Map(
  Object.entries({ claude, codex, cursor, gemini, antigravity, opencode }),
);
