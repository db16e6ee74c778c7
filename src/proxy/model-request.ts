// Who sent a request, from which folder, and whether it is a step of their work.
import type { IncomingHttpHeaders } from 'node:http';
import { fileURLToPath } from 'node:url';
import { asArray, asNumber, asObject, asString, tryParse } from '../base/json';
import { contentTexts } from './formats/format';
import { digest, fieldBytes, fieldValue, type Outline, readItems } from './outline';
import { statedFolder } from './stated-folder';

export interface ClientRequest extends Outline {
  /** The client's own name for the session. */
  session?: string;
  agent?: string;
  /** The folder where the conversation began, and the one it is in now. */
  home?: string;
  cwd?: string;
  /** Whether the client asks for a title, a suggestion or a summary, which is no step of the conversation. */
  isAuxiliary: boolean;
  /** The client's library says that it has sent this before. */
  isRetry: boolean;
  /** The provider keeps the history, injections included, and the request holds only what is new. */
  isStateful: boolean;
  /** The provider's id for the reply that such a request continues. */
  previous?: string;
}

const SESSION_HEADERS = [
  'x-grov-session',
  'x-claude-code-session-id',
  'x-opencode-session-id',
  'x-session-id',
  'x-session-affinity',
  'session-id',
  'session_id',
];
const MAX_NAME_LENGTH = 200;
const AUXILIARY_PROMPT = /^(?:\[SUGGESTION MODE|CRITICAL:[\s\S]*<summary>|Generate a title for this conversation)/;
const AUXILIARY_SYSTEM = /\b(?:title generator|tasked with summari[sz]ing conversations)\b/i;

function isAuxiliary(outline: Outline, headers: IncomingHttpHeaders, system: string[]): boolean {
  const claudeClass = asString(headers['x-claude-code-request-class']);
  if (claudeClass) return claudeClass !== 'main' && claudeClass !== 'subagent';
  const codex = asObject(tryParse(asString(headers['x-codex-turn-metadata']) ?? '{}'));
  if (codex.request_kind) return codex.request_kind !== 'turn' || codex.thread_source === 'thread_title';

  if (fieldValue(outline, 'compaction')) return true;
  const { schema } = asObject(asObject(fieldValue(outline, 'output_config')).format);
  if (asArray(asObject(schema).required).join() === 'title') return true;
  if ((asNumber(fieldValue(outline, 'max_tokens')) ?? Infinity) <= 1) return true;
  const last = outline.entries.findLastIndex(({ role }) => role !== 'system');
  if (AUXILIARY_PROMPT.test(readItems(outline, last, last + 1)[0]?.texts.at(-1) ?? '')) return true;
  if (fieldBytes(outline, 'tools').length > '[]'.length) return false;
  const opening = outline.entries[0]?.role === 'system' ? readItems(outline, 0, 1) : [];
  return [...system, ...opening.flatMap(({ texts }) => texts)].some((text) =>
    AUXILIARY_SYSTEM.test(text.slice(0, 300)),
  );
}

/** Node reads a header's bytes as Latin-1. A client that cannot send UTF-8 there can send a `file:` URL. */
function headerPath(value: string): string {
  try {
    return fileURLToPath(value);
  } catch {
    return Buffer.from(value, 'latin1').toString();
  }
}

/** A session's or an agent's name is stored with every step and logged, so a very long one is replaced by its hash. */
const shortenName = (name: string | undefined) => (name && name.length > MAX_NAME_LENGTH ? digest(name) : name);

export function describeRequest(outline: Outline, headers: IncomingHttpHeaders): ClientRequest {
  const header = (name: string) => asString(headers[name]);
  const system = contentTexts(fieldValue(outline, outline.format.system ?? 'system'));
  const project = header('x-grov-project');
  const folders = project
    ? [headerPath(project)]
    : [statedFolder({ role: 'system', texts: system }), ...outline.entries.map(({ folder }) => folder)];
  const stored = fieldValue(outline, 'conversation');
  const previous = asString(
    fieldValue(outline, 'previous_response_id') ?? asObject(fieldValue(outline, 'thread')).previous_message_id,
  );
  return {
    ...outline,
    session: shortenName(SESSION_HEADERS.map(header).find(Boolean) ?? asString(asObject(stored).id ?? stored)),
    agent: shortenName(header('x-claude-code-agent-id') ?? (header('x-openai-subagent') && header('thread-id'))),
    home: folders.find(Boolean),
    cwd: folders.findLast(Boolean),
    isAuxiliary: isAuxiliary(outline, headers, system),
    isStateful: !!(stored || previous),
    previous,
    isRetry: Number(header('x-stainless-retry-count')) > 0,
  };
}
