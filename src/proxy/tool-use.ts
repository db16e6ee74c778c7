// What a tool call did. Clients name their tools and arguments freely, so this goes by the common spellings.

import { readFileSync, statSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Hunk, ToolUse } from '../base/events';
import { hunkBetween } from '../base/hunks';
import { asArray, asNumber, asObject, asString, type JsonObject, tryParse } from '../base/json';
import { scriptFromArgv } from '../base/shell/quote';
import { parsePatch } from '../hosts/dialects/codex-tools';
import { shellReads } from '../hosts/dialects/shell-reads';
import type { ToolResult, WireToolCall } from './formats/format';

const ARGUMENT_NAMES = {
  path: ['file_path', 'filePath', 'path', 'filename', 'file', 'target_file'],
  before: ['old_string', 'oldString', 'old_str', 'old_text', 'oldText', 'old', 'search'],
  after: ['new_string', 'newString', 'new_str', 'new_text', 'newText', 'new', 'replace'],
  content: ['content', 'contents', 'file_text', 'text'],
  command: ['command', 'cmd'],
};
const MAX_FILE_BYTES = 2 * 1024 * 1024;
const READS = /read|view|open|cat\b/i;
const WRITES = /write|create|save/i;
const NUMBERED_LINE = /^ *(\d+)(?:\t|→|[:|] ?)(.*)$/gm;
const FAILED_EXIT = /\bexit(?:ed with)?[ _](?:code|status)\W{0,4}[1-9]/i;
/** Codex's default model calls its tools from JavaScript. */
const SCRIPT_CALL = /\btools\.(?:apply_patch\(|exec_command\(\{[^}]*?\bcmd"?:)\s*("(?:[^"\\]|\\.)*"|`[^`]*`)/g;

const pick = (input: JsonObject, field: keyof typeof ARGUMENT_NAMES) =>
  ARGUMENT_NAMES[field].map((name) => input[name]).find((value) => typeof value === 'string') as string | undefined;

const isPatch = (text: unknown): text is string => typeof text === 'string' && /^\s*\*\*\* Begin Patch/.test(text);

function toFileRead(path: string, input: JsonObject, output: string) {
  const lines = [...output.matchAll(NUMBERED_LINE)];
  const start = Number(lines[0]?.[1]);
  const isNumbered = lines.length > 0 && lines.every(([, number], index) => Number(number) === start + index);
  if (isNumbered) return { path, start, text: lines.map(([, , line]) => line).join('\n') };
  return { path, start: asNumber(input.offset ?? input.start_line), text: output };
}

/** A replacement may cover only part of a line, so the rest of the line is read from the file that it has changed. */
function replacement(file: string, before: string, after: string): Hunk[] {
  const found = statSync(file, { throwIfNoEntry: false });
  const text = after && found?.isFile() && found.size < MAX_FILE_BYTES ? readFileSync(file, 'utf8') : '';
  const at = text.indexOf(after);
  if (!text || at < 0 || text.includes(after, at + 1)) return before.includes('\n') ? [hunkBetween(before, after)] : [];
  const head = text.slice(0, at).split('\n');
  const tail = after.endsWith('\n') ? '' : text.slice(at + after.length).split('\n', 1)[0];
  return [hunkBetween(head.at(-1) + before + tail, head.at(-1) + after + tail, head.length)];
}

function inferEffects({ name, input: given }: WireToolCall, output: string, cwd: string): Partial<ToolUse>[] {
  const input = asObject(given);
  const patch = [given, ...Object.values(input)].find(isPatch);
  if (patch) return [{ changes: parsePatch(patch) }];
  if (typeof given === 'string') {
    return [...given.matchAll(SCRIPT_CALL)].map(([, literal = '']) => {
      const text = asString(tryParse(literal)) ?? literal.slice(1, -1);
      return isPatch(text) ? { changes: parsePatch(text) } : { command: text, reads: shellReads(text) };
    });
  }
  const path = pick(input, 'path');
  const command = pick(input, 'command');
  if (!path) {
    const script = command ?? scriptFromArgv(asArray(input.command).map(String));
    return [{ command: asString(script), reads: shellReads(script, output) }];
  }
  const hunks = [input, ...asArray(input.edits).map(asObject)].flatMap((edit) => {
    const before = pick(edit, 'before');
    const after = pick(edit, 'after');
    return before === undefined || after === undefined ? [] : replacement(resolve(cwd, path), before, after);
  });
  // Anthropic's editor tool names its action in `command`.
  const action = `${name} ${command ?? ''}`;
  const content = pick(input, 'content');
  if (content !== undefined && WRITES.test(action)) hunks.push(hunkBetween('', content, 1));
  if (hunks.length > 0 || /edit|insert/i.test(command ?? name)) return [{ changes: [{ path, hunks }] }];
  return [READS.test(action) ? { reads: [toFileRead(path, input, output)] } : { command }];
}

/** More than one where the call is a script. */
export function toolUses(call: WireToolCall, { text, failed }: ToolResult, cwd: string): ToolUse[] {
  const effects = inferEffects(call, text, cwd);
  return (effects.length > 0 ? effects : [{}]).map((effect) => {
    const opening = text.slice(0, 400);
    const hasFailed =
      failed ||
      (effect.command
        ? effects.length === 1 && FAILED_EXIT.test(opening)
        : !effect.reads && /^(error|script failed)\b/i.test(opening));
    return {
      id: call.id,
      name: call.name,
      ...effect,
      failed: hasFailed || failed,
      output: effect.reads?.length || effect.changes ? undefined : text,
      error: hasFailed ? text : undefined,
    };
  });
}
