// Antigravity's hooks carry neither the prompt nor a tool's result, and can add context only before a model call.
// That hook therefore reads the transcript to learn what has happened since the previous model call.
import type { EventBody, ToolUse } from '../../base/events';
import { asArray, asNumber, asObject, asString, type JsonObject, tryParse } from '../../base/json';
import type { Dialect } from './dialect';
import { makeEventSource } from './hook-payload';
import { promptOrigin } from './prompt-origin';
import { changeMade } from './replacements';
import { shellReads } from './shell-reads';
import { lastRows } from './transcript-ends';

const REQUEST = '<USER_REQUEST>';
const EDITS = /^(?:write_file|write_to_file|edit_file|(?:multi_)?replace_file_content)$/;

/** `transcript.jsonl` holds each argument as JSON text, and `transcript_full.jsonl` as it is. */
const decodeArguments = (args: unknown, isEncoded: boolean): JsonObject =>
  Object.fromEntries(
    Object.entries(asObject(args)).map(([name, value]) => [
      name,
      (isEncoded && tryParse(asString(value) ?? '')) || value,
    ]),
  );

function parseTool(name: string, args: JsonObject, result: JsonObject, cwd: string): ToolUse {
  const path = asString(args.Path ?? args.AbsolutePath ?? args.TargetFile);
  const command = asString(args.CommandLine);
  const output = (asString(result.content) ?? '').replace(/^(?:(?:Created|Completed) At: .*\n)+/, '');
  const failed = result.status === 'ERROR' || (!!command && /^Command exited with code -?[1-9]/.test(output));
  const tool = { name, failed, error: output.replace(/^Command (?:exited|output).*/gm, '') };
  if (command) return { ...tool, command, output, reads: shellReads(command) };
  if (path && (name === 'read_file' || name === 'view_file')) return { ...tool, reads: [{ path }] };
  if (!path || !EDITS.test(name)) return { ...tool, output };
  const edits = (Array.isArray(args.ReplacementChunks) ? args.ReplacementChunks.map(asObject) : [args]).map((edit) => ({
    from: asString(edit.Target ?? edit.TargetContent) ?? '',
    to: asString(edit.Replacement ?? edit.ReplacementContent ?? edit.Content ?? edit.CodeContent) ?? '',
  }));
  return { ...tool, changes: [changeMade(cwd, path, edits)] };
}

function parseEvents(payload: JsonObject, cwd: string): (EventBody & { turn?: string })[] {
  const transcript = asString(payload.transcriptPath);
  const rows = lastRows(transcript).filter(({ type, source }) => type === 'USER_INPUT' || source === 'MODEL');
  const at = rows.findLastIndex(({ type }) => type === 'USER_INPUT' || type === 'PLANNER_RESPONSE');
  const { type, source, content, tool_calls, step_index } = rows[at] ?? {};
  const step = asNumber(step_index);
  const text = asString(content) ?? '';
  const calls = asArray(tool_calls).map(asObject);

  if (payload.hook_event_name === 'stop') {
    if (asString(payload.error) || type !== 'PLANNER_RESPONSE' || calls.length > 0) return [{ type: 'interrupt' }];
    return [{ type: 'stop', text, continued: payload.fullyIdle === false }];
  }
  if (type === 'USER_INPUT') {
    const from = text.indexOf(REQUEST);
    const to = text.lastIndexOf('</USER_REQUEST>');
    const typed = from >= 0 && to > from ? text.slice(from + REQUEST.length, to) : text;
    const isFromUser = asString(source)?.startsWith('USER') ?? true;
    const origin = isFromUser ? promptOrigin(typed) : ({ origin: 'peer' } as const);
    const prompt = { type: 'prompt', text: typed.trim(), ...origin, turn: String(step) } as const;
    return at === 0 && Number(step) <= 1 ? [{ type: 'start', source: 'startup' }, prompt] : [prompt];
  }
  // Results follow in the order of the calls.
  const tools = calls.flatMap(({ name, args }, index): EventBody[] => {
    const result = rows[at + 1 + index];
    const input = decodeArguments(args, !transcript?.endsWith('_full.jsonl'));
    return result ? [{ type: 'afterTool', tool: parseTool(asString(name) ?? '', input, result, cwd) }] : [];
  });
  return text && tools.length > 0 ? [{ type: 'say', text }, ...tools] : tools;
}

export const antigravity: Dialect = {
  events(payload, at) {
    // A headless run may name no folder.
    const cwd = asString(asArray(payload.workspacePaths)[0]) ?? asString(payload.cwd);
    if (!cwd) return [];
    const source = makeEventSource('antigravity', payload.conversationId, cwd, at);
    return parseEvents(payload, cwd).map((body) => ({ ...source, ...body }));
  },
  answer({ hook_event_name: name }, { context, continue: reason }) {
    if (name === 'stop') return reason ? { decision: 'continue', reason } : {};
    return context ? { injectSteps: [{ ephemeralMessage: context }] } : {};
  },
  lacksTurns: true,
};
