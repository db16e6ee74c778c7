// Claude Code's tool calls, which its hooks and its transcripts give in the same form.
import type { FileChange, Hunk, ToolUse } from '../../base/events';
import { hunkBetween } from '../../base/hunks';
import { asArray, asNumber, asObject, asString, type JsonObject } from '../../base/json';
import { shellReads } from './shell-reads';

export interface ClaudeResult {
  /** The structured result, which subagents' transcripts lack. */
  response: JsonObject;
  /** What the model was shown. */
  text?: string;
  failed: boolean;
}

/** The replacements that an Edit or a MultiEdit asks for. */
export const readReplacements = (input: JsonObject): { from: string; to: string; everywhere: boolean }[] =>
  (Array.isArray(input.edits) ? input.edits.map(asObject) : [input]).map((edit) => ({
    from: asString(edit.old_string) ?? '',
    to: asString(edit.new_string) ?? '',
    everywhere: edit.replace_all === true,
  }));

function editHunks(name: string, input: JsonObject, result?: ClaudeResult): Hunk[] {
  const patch = asArray(result?.response.structuredPatch).map(asObject);
  if (patch.length > 0) {
    return patch.map(({ newStart, lines }) => ({
      start: asNumber(newStart),
      lines: asArray(lines).flatMap((line) => asString(line) ?? []),
    }));
  }
  if (name === 'Write')
    return [hunkBetween(asString(result?.response.originalFile) ?? '', asString(input.content) ?? '', 1)];
  // These strings may be parts of lines: they show what is about to change, but a pin needs whole lines.
  return result ? [] : readReplacements(input).map(({ from, to }) => hunkBetween(from, to));
}

function parseRead(path: string, result?: ClaudeResult) {
  const file = asObject(result?.response.file);
  if (asString(file.content)) return { path, start: asNumber(file.startLine), text: asString(file.content) };
  const numbered = [...(result?.text ?? '').matchAll(/^ *(\d+)[\t→](.*)$/gm)];
  return { path, start: Number(numbered[0]?.[1] ?? 1), text: numbered.map(([, , line]) => line).join('\n') };
}

/** Joins both forms, since a hook gets only the structured result and a subagent's transcript only the text. */
const resultText = ({ response: { stdout, content, filenames }, text }: ClaudeResult) =>
  [text, stdout, content, ...asArray(filenames)].filter((part) => typeof part === 'string').join('\n');

/** Without `result`, the call has not run yet. */
export function claudeTool(id: string | undefined, name: string, input: JsonObject, result?: ClaudeResult): ToolUse {
  const { response = {}, failed } = result ?? {};
  const tool: ToolUse = { id, name, failed, error: failed ? result?.text : undefined };
  const path = asString(input.file_path) ?? asString(input.notebook_path);
  const command = asString(input.command);
  if (name === 'Grep' || name === 'Glob') tool.folder = asString(input.path);
  if (result && !path) tool.output = resultText(result);
  if (path && name === 'Read') tool.reads = [parseRead(path, result)];
  if (path && ['Edit', 'MultiEdit', 'Write', 'NotebookEdit'].includes(name)) {
    const hunks = editHunks(name, input, result);
    tool.changes = [{ path, hunks, asked: hunks.length > 0 ? undefined : editHunks(name, input) } satisfies FileChange];
  }
  if (command && (name === 'Bash' || name === 'PowerShell')) {
    Object.assign(tool, { command, reads: shellReads(command, asString(response.stdout) ?? result?.text) });
  }
  tool.background =
    asString(response.backgroundTaskId) ?? (response.status === 'completed' ? undefined : asString(response.agentId));
  return tool;
}
