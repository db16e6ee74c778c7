// Grove's plugin for OpenCode speaks as Claude Code's hooks do, about OpenCode's own tools and providers.
import type { Endpoint, ToolUse } from '../../base/events';
import { hunkBetween, parseHunks } from '../../base/hunks';
import { asNumber, asObject, asString, type JsonObject } from '../../base/json';
import { parsePatch } from './codex-tools';
import type { Dialect } from './dialect';
import { eventsOfPayload } from './hook-payload';
import { asWakeUp } from './prompt-origin';
import { askedHunks } from './replacements';
import { shellReads } from './shell-reads';

const VENDORS = new Map([
  ['anthropic', 'https://api.anthropic.com'],
  ['openai', 'https://api.openai.com/v1'],
  ['google', 'https://generativelanguage.googleapis.com/v1beta'],
]);

function toolOf(payload: JsonObject, hasRun: boolean): ToolUse {
  const input = asObject(payload.tool_input);
  const result = asObject(payload.tool_response);
  const [name = '', id, error] = [payload.tool_name, payload.tool_use_id, payload.error].map(asString);
  const [path, command, patch, output] = [input.filePath, input.command, input.patchText, result.output].map(asString);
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
  // The `diff` beside it has lost its indentation.
  const diff = asString(asObject(result.filediff).patch) ?? '';
  const asked = askedHunks([{ from: asString(input.oldString) ?? '', to: asString(input.newString) ?? '' }]);
  return { ...tool, changes: [{ path, hunks: hasRun ? parseHunks(diff.split(/\r?\n/)) : asked }] };
}

/** Each prompt may go to another provider. One that Grove does not know gets no URL, which ends the use of the last. */
function endpointOf({ id, baseUrl, sendsVariable }: JsonObject): Endpoint {
  const provider = asString(id) ?? 'unknown';
  const home = VENDORS.get(provider);
  const key = sendsVariable ? 'variable' : undefined;
  return { provider, baseUrl: home ? (asString(baseUrl) ?? home) : '', key };
}

export const opencode: Dialect = {
  events: (payload, at) =>
    eventsOfPayload('opencode', payload, at, toolOf).map((event) =>
      event.type === 'prompt' ? { ...event, endpoint: endpointOf(asObject(payload.provider)) } : event,
    ),
  answer: (_payload, advice) => ({ ...advice, continue: advice.continue && asWakeUp(advice.continue) }),
  choosesEndpoint: true,
};
