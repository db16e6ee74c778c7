// Grove installs no stop hook in Gemini CLI. A turn's end is read from the transcript at the next prompt or at exit.
import type { EventBody, ToolUse } from '../../base/events';
import { parseHunks } from '../../base/hunks';
import { asArray, asObject, asString, type JsonObject } from '../../base/json';
import type { Dialect } from './dialect';
import { makeEventSource } from './hook-payload';
import { promptOrigin } from './prompt-origin';
import { askedHunks } from './replacements';
import { shellReads } from './shell-reads';
import { lastRows } from './transcript-ends';

const TRUNCATED = /^\s*IMPORTANT: The file content has been truncated[\s\S]*?lines (\d+)-[\s\S]*?\(truncated\) ---\n/;

/** Without `response`, the call has not run yet. */
function parseTool(name: string, input: JsonObject, response?: JsonObject): ToolUse {
  const { llmContent, returnDisplay, error } = response ?? {};
  const path = asString(input.file_path);
  const command = asString(input.command);
  const shown = asString(llmContent) ?? '';
  const tool: ToolUse = { name, failed: response && !!error, error: asString(asObject(error).message) };
  if (path && name === 'read_file') {
    const [notice = '', start = 1] = TRUNCATED.exec(shown) ?? [];
    tool.reads = [{ path, start: Number(start), text: shown.slice(notice.length) }];
  }
  if (path && (name === 'replace' || name === 'write_file')) {
    const edit = { from: asString(input.old_string) ?? '', to: asString(input.new_string ?? input.content) ?? '' };
    const diff = asString(asObject(returnDisplay).fileDiff) ?? '';
    tool.changes = [{ path, hunks: response ? parseHunks(diff.split(/\r?\n/)) : askedHunks([edit]) }];
  }
  if (!command || name !== 'run_shell_command') return path ? tool : { ...tool, output: shown };
  const output = asString(returnDisplay);
  const failed = response && (!!error || /^Exit Code: -?[1-9]/m.test(shown.slice(-300)));
  const folder = asString(input.dir_path);
  return { name, command, folder, failed, output, error: output, reads: folder ? [] : shellReads(command, output) };
}

const isMessage = ({ type }: JsonObject) => type === 'gemini' || type === 'user';

/** The event that ends the previous turn, if there was one. A turn that does not end in an answer was interrupted. */
function turnEnd(all: readonly JsonObject[]): EventBody[] {
  const rows = all.filter(isMessage);
  const { type, content, toolCalls } = rows.at(-1) ?? {};
  if (!rows.some((row) => row.type === 'gemini')) return [];
  const text = type === 'gemini' && asArray(toolCalls).length === 0 && asString(content);
  return [text ? { type: 'stop', text, continued: true } : { type: 'interrupt' }];
}

/** A prompt's row is written this soon after its hook, which gave the turn its time. */
const HOOK_TO_ROW_MS = 10_000;

/** What the user has rewound since the last message. Gemini CLI writes the same row to drop a cancelled tool call. */
function rewinds(rows: readonly JsonObject[]): EventBody[] {
  const timeOf = (row?: JsonObject) => Date.parse(asString(row?.timestamp) ?? '') || 0;
  return rows.slice(rows.findLastIndex(isMessage) + 1).flatMap(({ $rewindTo: id }) => {
    const at = id ? rows.findIndex((row) => row.id === id) : -1;
    const prompt = rows[at];
    const isResult = asArray(prompt?.content).some((part) => asObject(part).functionResponse);
    if (prompt?.type !== 'user' || isResult || !timeOf(prompt)) return [];
    const answered = timeOf(rows.slice(0, at).findLast(({ type }) => type === 'gemini'));
    return { type: 'rewind', turns: [], after: answered || timeOf(prompt) - HOOK_TO_ROW_MS };
  });
}

function sinceLastPrompt(transcript: string | undefined): EventBody[] {
  const rows = lastRows(transcript);
  return [...turnEnd(rows), ...rewinds(rows)];
}

function parseEvents(payload: JsonObject, at: number): (EventBody & { turn?: string; mute?: boolean })[] {
  const { source, tool_name, tool_input, tool_response } = payload;
  const name = asString(tool_name) ?? '';
  const input = asObject(tool_input);
  const transcript = asString(payload.transcript_path);
  switch (payload.hook_event_name) {
    case 'SessionStart':
      return [{ type: 'start', source: source === 'resume' || source === 'clear' ? source : 'startup' }];
    case 'BeforeAgent': {
      // A headless run puts the context from its start in front of the prompt.
      const text = (asString(payload.prompt) ?? '').replace(/^<hook_context>[^<]*<\/hook_context>\s*/, '');
      return [...sinceLastPrompt(transcript), { type: 'prompt', text, ...promptOrigin(text), turn: String(at) }];
    }
    case 'BeforeTool':
      return [{ type: 'beforeTool', tool: parseTool(name, input), mute: true }];
    case 'AfterTool':
      return [{ type: 'afterTool', tool: parseTool(name, input, asObject(tool_response)) }];
    case 'PreCompress':
      // Automatic compression is announced before every model call, whether or not it happens.
      return payload.trigger === 'manual' ? [{ type: 'compact' }] : [];
    case 'SessionEnd':
      return [...sinceLastPrompt(transcript), { type: 'end' }];
    default:
      return [];
  }
}

export const gemini: Dialect = {
  events: (payload, at) => {
    const source = makeEventSource('gemini', payload.session_id, payload.cwd, at);
    return parseEvents(payload, at).map((body) => ({
      ...source,
      transcript: asString(payload.transcript_path),
      ...body,
    }));
  },
  answer({ hook_event_name: hookEventName }, { context, notice, deny }) {
    if (hookEventName === 'SessionEnd' || !(context || notice || deny)) return undefined;
    return {
      ...(context && { hookSpecificOutput: { hookEventName, additionalContext: context } }),
      ...(deny && { decision: 'deny', reason: deny }),
      systemMessage: notice,
    };
  },
  lacksTurns: true,
  endpoint: async (env, session) => (await import('./gemini-endpoint')).geminiEndpoint(env, session?.cwd),
};
