// Cursor's hooks. `preToolUse` is not used: it has to allow or deny each call, and that is the user's decision.
import type { EventBody, ToolUse } from '../../base/events';
import { asArray, asNumber, asString, type JsonObject } from '../../base/json';
import { readReplacements } from './claude-tools';
import { type Dialect, decodeObject } from './dialect';
import { makeEventSource } from './hook-payload';
import { asWakeUp, promptOrigin } from './prompt-origin';
import { changeMade } from './replacements';
import { shellReads } from './shell-reads';

function parseTool(payload: JsonObject): ToolUse {
  const input = decodeObject(payload.tool_input);
  const output = decodeObject(payload.tool_output);
  const name = asString(payload.tool_name) ?? '';
  const id = asString(payload.tool_use_id);
  const command = asString(input.command);
  const path = asString(input.file_path) ?? asString(input.path);
  const failed = payload.hook_event_name === 'postToolUseFailure' || !!asNumber(output.exitCode);
  const stdout = asString(output.stdout) ?? asString(output.output);
  const tool = { id, name, failed, error: asString(payload.error_message) ?? asString(output.stderr) ?? stdout };
  if (name === 'Grep') return { ...tool, folder: path, output: stdout ?? asString(payload.tool_output) };
  if (command && name === 'Shell') return { ...tool, command, output: stdout, reads: shellReads(command, stdout) };
  if (path && name === 'Read') return { ...tool, reads: [{ path }] };
  return path && name === 'Delete' ? { ...tool, changes: [{ path, hunks: [], deleted: true }] } : tool;
}

function parseEvent(payload: JsonObject, cwd: string): (EventBody & { mute?: boolean }) | undefined {
  const text = asString(payload.prompt ?? payload.text) ?? '';
  const path = asString(payload.file_path);
  switch (payload.hook_event_name) {
    case 'sessionStart':
      return { type: 'start', source: 'startup' };
    case 'beforeSubmitPrompt':
      return { type: 'prompt', text, ...promptOrigin(text) };
    case 'postToolUse':
      return { type: 'afterTool', tool: parseTool(payload) };
    case 'postToolUseFailure':
      return { type: 'afterTool', tool: parseTool(payload), mute: true };
    case 'afterFileEdit': {
      const changes = path ? [changeMade(cwd, path, readReplacements(payload))] : [];
      return { type: 'afterTool', tool: { name: 'Edit', changes, failed: false }, mute: true };
    }
    case 'afterAgentResponse':
      return { type: 'say', text };
    case 'stop':
      if ((payload.status ?? 'completed') !== 'completed') return { type: 'interrupt' };
      return { type: 'stop', continued: !!asNumber(payload.loop_count) };
    case 'preCompact':
      return { type: 'compact' };
    case 'sessionEnd':
      return { type: 'end' };
    default:
      return undefined;
  }
}

const TAKES_CONTEXT: unknown[] = ['sessionStart', 'beforeSubmitPrompt', 'postToolUse'];

export const cursor: Dialect = {
  events(payload, at) {
    // On Windows a root is written as `/c:/shop`. A window with no folder has none.
    const root = asString(asArray(payload.workspace_roots)[0])?.replace(/^\/(?=[a-z]:)/i, '');
    if (!root) return [];
    const source = makeEventSource(
      'cursor',
      payload.conversation_id ?? payload.session_id,
      asString(payload.cwd) ?? root,
      at,
    );
    const body = parseEvent(payload, source.cwd);
    const turn = body?.type === 'prompt' ? (asString(payload.generation_id) ?? String(at)) : undefined;
    return body ? [{ ...source, turn, ...body }] : [];
  },
  answer: ({ hook_event_name: name }, advice) => ({
    ...(name === 'beforeSubmitPrompt' && { continue: true }),
    ...(TAKES_CONTEXT.includes(name) && { additional_context: advice.context }),
    // It comes back as a prompt, which must not be taken for the user's.
    ...(name === 'stop' && advice.continue && { followup_message: asWakeUp(advice.continue) }),
  }),
  lacksTurns: true,
};
