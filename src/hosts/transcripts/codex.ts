// Codex's rollout files as events. Unknown rows are ignored.
import { existsSync, readdirSync } from 'node:fs';
import { dirname, join, resolve, win32 } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { EventBody, EventSource, FileChange, SessionEvent, ToolUse } from '../../base/events';
import { hunkBetween, parseHunks } from '../../base/hunks';
import { asArray, asObject, asString, type JsonObject } from '../../base/json';
import { scriptFromArgv } from '../../base/shell/quote';
import type { TranscriptCursor, TranscriptReader } from '../../memory/capture/capture-turn';
import { promptOrigin } from '../dialects/prompt-origin';
import { shellReads } from '../dialects/shell-reads';
import { isWindowsPath } from './checkpoints/foreign-paths';
import { readRows, rowTime } from './rows';

const MAX_SUBAGENT_DEPTH = 4;

const contentText = (content: unknown) =>
  asArray(content)
    .flatMap((part) => asString(asObject(part).text) ?? [])
    .join('\n');

function toFileChange(path: string, value: unknown): FileChange {
  const change = asObject(value);
  if (change.type === 'delete') return { path, hunks: [], deleted: true };
  if (change.type === 'add') return { path, hunks: [hunkBetween('', asString(change.content) ?? '', 1)] };
  return {
    path,
    hunks: parseHunks((asString(change.unified_diff) ?? '').split('\n')),
    movedTo: asString(change.move_path),
  };
}

/** Empty for a `file:` URL that is not valid on this system. */
function toFolderPath(cwd: string): string {
  try {
    return cwd.startsWith('file:') ? fileURLToPath(cwd) : cwd;
  } catch {
    return '';
  }
}

function toCommandUse(item: JsonObject): ToolUse {
  const words = asArray(item.command).flatMap((word) => asString(word) ?? []);
  const command = asString(item.command) ?? scriptFromArgv(words);
  const output = asString(item.aggregated_output);
  const folder = toFolderPath(asString(item.cwd) ?? '');
  // A checkpoint may come from Windows, whatever system reads it.
  const inFolder = (path: string) => (isWindowsPath(folder) ? win32.resolve : resolve)(folder, path);
  const reads = shellReads(command, output).map((read) => (folder ? { ...read, path: inFolder(read.path) } : read));
  const failed = typeof item.exit_code === 'number' ? item.exit_code !== 0 : undefined;
  return { name: 'Bash', command, folder, reads, failed, output, error: failed ? output : undefined };
}

function toEventBody(payload: JsonObject): EventBody | undefined {
  const item = payload.type === 'item_completed' ? asObject(payload.item) : payload;
  const text = contentText(item.content) || (asString(item.message) ?? '');
  const ran = (tool: ToolUse): EventBody => ({ type: 'afterTool', tool: { id: asString(item.id), ...tool } });
  switch (item.type) {
    case 'UserMessage':
    case 'user_message':
      return { type: 'prompt', text, ...promptOrigin(text) };
    case 'AgentMessage':
    case 'agent_message':
      return { type: 'say', text };
    case 'CommandExecution':
      return ran(toCommandUse(item));
    case 'FileChange':
      return ran({
        name: 'apply_patch',
        changes: Object.entries(asObject(item.changes)).map(([path, change]) => toFileChange(path, change)),
        failed: item.status !== 'completed',
      });
    case 'McpToolCall':
    case 'CollabAgentToolCall':
      return ran({ name: asString(item.tool) ?? '' });
    case 'task_complete':
      return item.error ? { type: 'interrupt' } : { type: 'stop', text: asString(item.last_agent_message) };
    case 'turn_aborted':
      return { type: 'interrupt' };
    default:
      return undefined;
  }
}

/** A subagent's file is beside its parent's, or in the folder of the day on which it ran. */
function findSubagentFile(parent: string, thread: string, at: number): string | undefined {
  const dayFolder = (time: number) =>
    join(dirname(parent), '../../..', ...new Date(time).toISOString().slice(0, 10).split('-'));
  for (const folder of [dirname(parent), ...[0, -1, 1].map((days) => dayFolder(at + days * 86_400_000))]) {
    const name =
      existsSync(folder) && readdirSync(folder).find((file) => file.replace(/\.zst$/, '').endsWith(`-${thread}.jsonl`));
    if (name) return join(folder, name);
  }
  return undefined;
}

async function* readFile(
  path: string,
  cursor: TranscriptCursor,
  known: Partial<EventSource>,
  depth: number,
): AsyncGenerator<SessionEvent> {
  let { session, cwd, turn, branch, remote } = known;
  let hasTurnIds = false;
  let isInherited = false;
  for await (const { row } of readRows(path, cursor)) {
    const payload = asObject(row.payload);
    if (row.type === 'session_meta') {
      // A subagent's work is read through its parent's file. Older versions name the parent only in `source`.
      const isSubagent = payload.parent_thread_id || asObject(payload.source).subagent;
      if (isSubagent && !known.agent) return;
      session ??= asString(payload.session_id) ?? asString(payload.id);
      branch = asString(asObject(payload.git).branch);
      remote = asString(asObject(payload.git).repository_url);
    }
    if (row.type === 'session_meta' || row.type === 'turn_context') cwd = asString(payload.cwd) ?? cwd;
    const body = row.type === 'event_msg' ? toEventBody(payload) : undefined;
    hasTurnIds ||= !!payload.turn_id;
    if (!known.agent)
      turn = asString(payload.turn_id) ?? (body?.type === 'prompt' && !hasTurnIds ? asString(row.timestamp) : turn);
    // A forked subagent's file opens with its parent's history, and holds the work of every turn that called on it.
    const rootTurn = payload.type === 'task_started' && asString(payload.root_turn_id);
    if (known.agent && rootTurn) isInherited = rootTurn === payload.turn_id || rootTurn !== turn;
    if (!session || !cwd || isInherited) continue;
    const at = rowTime(row, known.at);
    const source = { host: 'codex', session, agent: known.agent, turn, cwd, at, branch, remote };
    if (body) yield { ...source, ...body };

    const item = asObject(payload.item);
    const agent = item.type === 'SubAgentActivity' && item.kind === 'completed' && asString(item.agent_thread_id);
    const file = agent && depth < MAX_SUBAGENT_DEPTH && findSubagentFile(path, agent, at);
    if (!agent || !file) continue;
    const own = { offset: 0, torn: 0 };
    yield* readFile(file, own, { ...source, agent }, depth + 1);
    cursor.torn += own.torn;
  }
}

export const readCodexTranscript: TranscriptReader = (path, cursor, known = {}) => readFile(path, cursor, known, 0);
