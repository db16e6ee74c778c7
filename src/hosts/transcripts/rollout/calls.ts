// Pairs a rollout's calls with their results. Which of Codex's own events are written depends on its version and on the
// program that started it, while the model's calls always are. An event says more, so it is used where there is one.
import type { ToolUse } from '../../../base/events';
import { asObject, asString, type JsonObject, tryParse } from '../../../base/json';
import { setBounded } from '../bounded-map';
import { contentText, endsReview, type RolloutRow } from './rollout-rows';
import {
  type Command,
  commandEventUses,
  parseOutcome,
  patchEventUse,
  patchUse,
  shellUses,
  toCommand,
} from './tool-uses';

const MAX_CALLS = 200;
const SHELL_TOOL = /^(?:shell|shell_command|local_shell|exec_command|container\.exec)$/;
const STRING = /"(?:[^"\\\n]|\\.)*"/.source;

interface Call {
  id: string;
  name: string;
  /** The arguments. A tool that takes plain text has it in `input`. */
  input: JsonObject;
  /** Its result has been given, so any other record of it is a repetition. */
  isReported?: boolean;
}

function toCall(id: string, { name, input, action, arguments: json }: JsonObject): Call {
  if (action) return { id, name: 'local_shell', input: asObject(action) };
  return { id, name: asString(name) ?? '', input: input ? { input } : asObject(tryParse(asString(json) ?? '')) };
}

/** The commands that the JavaScript of an `exec` call spells out. One that it computes is not found. */
function commandsInCode(code: string): Command[] {
  const [, ...calls] = code.split(/\btools\.(?:exec_command|shell_command)\(/);
  return calls.flatMap((call) => {
    const literal = (key: string) => tryParse(new RegExp(`\\b${key}"?:\\s*(${STRING})\\s*[,}]`).exec(call)?.[1] ?? '');
    const command = toCommand({ cmd: literal('(?:cmd|command)'), workdir: literal('workdir') });
    // Codex writes an event for each patch, in every version that has this tool.
    return command.script && !command.script.includes('*** Begin Patch') ? command : [];
  });
}

function codeUses(code: string, result: string): ToolUse[] {
  const commands = commandsInCode(code);
  if (commands.length === 0 || result.startsWith('Script failed')) return [{ name: 'exec' }];
  // The code decides what is printed. Only a command's whole result tells how it ended.
  const { output = '' } = parseOutcome(result);
  const outcome =
    commands.length === 1 && output.trimStart().startsWith('{') ? parseOutcome(output.trim()) : { output };
  return commands.flatMap((command) => shellUses(command, outcome));
}

/** Gives, for each row in order, the tool uses that it completes. */
export function createCallReader(): (row: RolloutRow) => ToolUse[] {
  const calls = new Map<string, Call>();
  const running = new Map<string, { call: Call; output: string }>();
  let lastCode: Call | undefined;

  function onEvent(id: string, uses: ToolUse[]): ToolUse[] {
    const call = calls.get(id);
    if (call?.isReported) return [];
    if (call) call.isReported = true;
    return uses;
  }

  /** A command that goes on is given at once, in case nobody waits for its end, and again when it has ended. */
  function onShellResult(call: Call, result: string, earlier?: string): ToolUse[] {
    const outcome = parseOutcome(result);
    const output = (earlier ?? '') + outcome.output;
    if (outcome.process) setBounded(running, outcome.process, { call, output: output.slice(-1_000_000) }, MAX_CALLS);
    call.isReported = !outcome.process;
    return shellUses(toCommand(call.input), { ...outcome, output });
  }

  function onResult(call: Call, result: string): ToolUse[] {
    const { name, input } = call;
    if (SHELL_TOOL.test(name)) return onShellResult(call, result);
    call.isReported = true;
    if (name === 'apply_patch') return [patchUse(asString(input.input) ?? '', '', parseOutcome(result))];
    if (name === 'exec') return codeUses(asString(input.input) ?? '', result);
    const polled = name === 'write_stdin' && running.get(JSON.stringify(input.session_id));
    if (!polled || polled.call.isReported || result.startsWith('write_stdin failed')) return [{ name }];
    return onShellResult(polled.call, result, polled.output);
  }

  function readUses({ kind, fields }: RolloutRow, id: string): ToolUse[] {
    switch (kind) {
      case 'wire:function_call':
      case 'wire:custom_tool_call':
      case 'wire:local_shell_call': {
        const call = toCall(id, fields);
        setBounded(calls, id, call, MAX_CALLS);
        if (call.name === 'exec') lastCode = call;
        return [];
      }
      case 'wire:function_call_output':
      case 'wire:custom_tool_call_output': {
        const call = calls.get(id);
        const result = contentText(fields.output) || contentText(asObject(fields.output).content);
        return call && !call.isReported ? onResult(call, result) : [];
      }
      case 'CommandExecution':
      case 'exec_command_end':
        // A command that code has started has an id of its own.
        if (lastCode && !calls.has(id)) lastCode.isReported = true;
        return onEvent(id, commandEventUses(fields));
      case 'FileChange':
      case 'patch_apply_end':
        return onEvent(id, [patchEventUse(fields)]);
      case 'McpToolCall':
      case 'CollabAgentToolCall':
        return onEvent(id, [{ name: asString(fields.tool) ?? '' }]);
      default:
        // The reviewer's own calls are not in this file.
        return endsReview({ kind }) ? [{ name: 'review' }] : [];
    }
  }

  return (row) => {
    const id = asString(row.fields.call_id) ?? asString(row.fields.id);
    return readUses(row, id ?? '').map((use) => ({ id, ...use }));
  };
}
