// Grove's plugin for OpenCode sends payloads in the format of Claude Code's hooks, with OpenCode's tools and providers.
import type { Endpoint, ToolUse } from '../../base/events';
import { hunkBetween, parseHunks } from '../../base/hunks';
import { asNumber, asObject, asString, type JsonObject } from '../../base/json';
import { parsePatch } from './codex-tools';
import type { Dialect } from './dialect';
import { parseHookPayload } from './hook-payload';
import { asWakeUp } from './prompt-origin';
import { askedHunks } from './replacements';
import { shellReads } from './shell-reads';

const DEFAULT_URLS = new Map([
  ['anthropic', 'https://api.anthropic.com'],
  ['openai', 'https://api.openai.com/v1'],
  ['google', 'https://generativelanguage.googleapis.com/v1beta'],
]);

function parseTool(payload: JsonObject, hasRun: boolean): ToolUse {
  const input = asObject(payload.tool_input);
  const result = asObject(payload.tool_response);
  const name = asString(payload.tool_name) ?? '';
  const id = asString(payload.tool_use_id);
  const error = asString(payload.error);
  const path = asString(input.filePath);
  const command = asString(input.command);
  const patch = asString(input.patchText);
  const output = asString(result.output);
  const tool = { id, name, error: error ?? output, failed: hasRun ? !!error || !!asNumber(result.exit) : undefined };
  if (command && name === 'bash') {
    const folder = asString(input.workdir);
    return { ...tool, command, folder, output, reads: folder ? [] : shellReads(command, output) };
  }
  if (patch) return { ...tool, changes: parsePatch(patch) };
  if (!path) return { ...tool, output };
  const { text, lineStart } = asObject(result.display);
  if (name === 'read') return { ...tool, reads: [{ path, start: asNumber(lineStart), text: asString(text) }] };
  if (name === 'write')
    return { ...tool, changes: [{ path, hunks: [hunkBetween('', asString(input.content) ?? '', 1)] }] };
  if (name !== 'edit') return tool;
  // `result.diff` has its indentation stripped, so `filediff.patch` is used.
  const diff = asString(asObject(result.filediff).patch) ?? '';
  const asked = askedHunks([{ from: asString(input.oldString) ?? '', to: asString(input.newString) ?? '' }]);
  return { ...tool, changes: [{ path, hunks: hasRun ? parseHunks(diff.split(/\r?\n/)) : asked }] };
}

/**
 * Each prompt may go to another provider.
 * An unknown one gets an empty URL, so that Grove stops using the previous one.
 */
function parseEndpoint({ id, baseUrl, sendsVariable }: JsonObject): Endpoint {
  const provider = asString(id) ?? 'unknown';
  const defaultUrl = DEFAULT_URLS.get(provider);
  const key = sendsVariable ? 'variable' : undefined;
  return { provider, baseUrl: defaultUrl ? (asString(baseUrl) ?? defaultUrl) : '', key };
}

export const opencode: Dialect = {
  events: (payload, at) =>
    parseHookPayload('opencode', payload, at, parseTool).map((event) =>
      event.type === 'prompt' ? { ...event, endpoint: parseEndpoint(asObject(payload.provider)) } : event,
    ),
  answer: (_payload, advice) => ({ ...advice, continue: advice.continue && asWakeUp(advice.continue) }),
  choosesEndpoint: true,
};
