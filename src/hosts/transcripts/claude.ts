// Claude Code's transcripts as events. The format is undocumented and changes, so unknown rows are ignored.
import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { EventBody, EventSource, SessionEvent, ToolUse } from '../../base/events';
import { hunkBetween } from '../../base/hunks';
import { asArray, asObject, asString, type JsonObject } from '../../base/json';
import type { TranscriptCursor, TranscriptReader } from '../../memory/capture/capture-turn';
import { claudeTool, readReplacements } from '../dialects/claude-tools';
import { setBounded } from './bounded-map';
import { promptEvent } from './claude-prompts';
import { createRewindFinder, isFirstTurn, offsetOfRow, type SeenTurn } from './claude-rewinds';
import { isDelegation, openDelegations, subagentFile } from './claude-subagents';
import { readRows, rowTime } from './rows';

const MAX_FILES_SEEN = 30;
const MAX_OPEN_CALLS = 200;
const MAX_SUBAGENT_DEPTH = 4;

function contentText(content: unknown): string {
  if (typeof content === 'string') return content;
  const blocks = asArray(content).map(asObject);
  return blocks.flatMap(({ type, text }) => (type === 'text' && asString(text)) || []).join('\n');
}

/** A subagent's edits come without a diff. This makes one from what the transcript has shown of the file. */
function createDiffBuilder(): (tool: ToolUse, input: JsonObject) => ToolUse {
  const seen = new Map<string, { start: number; text: string }>();
  return (tool, input) => {
    for (const { path, start = 1, text } of tool.reads ?? [])
      if (text) setBounded(seen, path, { start, text }, MAX_FILES_SEEN);
    const [change] = tool.failed ? [] : (tool.changes ?? []);
    if (!change) return tool;
    const known = seen.get(change.path);
    const content = asString(input.content);
    const hunks = content && known?.start === 1 ? [hunkBetween(known.text, content, 1)] : [];
    if (content) setBounded(seen, change.path, { start: 1, text: content }, MAX_FILES_SEEN);
    for (const { from, to, everywhere } of content ? [] : readReplacements(input)) {
      if (!from) continue;
      if (!known?.text.includes(from)) {
        // The first and the last line may be parts of lines, but those between them are whole.
        const [before = '', after] = [from, to].map((text) => text.split('\n').slice(1, -1).join('\n'));
        if (after && after !== before) hunks.push(hunkBetween(before, after));
        continue;
      }
      const before = known.text;
      known.text = everywhere ? before.replaceAll(from, () => to) : before.replace(from, () => to);
      hunks.push(hunkBetween(before, known.text, known.start));
    }
    return hunks.length > 0 ? { ...tool, changes: [{ ...change, hunks }] } : tool;
  };
}

/** The prompt that a row of the main loop holds, if it holds one. */
function promptIn(row: JsonObject): EventBody | undefined {
  const { content } = asObject(row.message);
  const isResult = asArray(content).some((block) => asObject(block).type === 'tool_result');
  return row.type === 'user' && !isResult ? promptEvent(row, contentText(content)) : undefined;
}

/**
 * The turn that a rewind to this row would take back. A command that Claude Code runs itself is none: it shares its id
 * with a real turn, and resuming leaves `/exit` on a dead branch.
 */
function turnBegunBy(row: JsonObject, prompt: EventBody | undefined): string | undefined {
  if (prompt?.type !== 'prompt' || prompt.text.startsWith('<command-name>') || isCopied(row)) return undefined;
  return asString(row.promptId) ?? asString(row.uuid);
}

/** A subagent that sends a message is still at work. Its steps are read once, when it has ended. */
const reportsEnd = (event?: EventBody): event is Extract<EventBody, { type: 'prompt' }> =>
  event?.type === 'prompt' && event.origin === 'wake';

/** A forked session opens with a copy of its parent's turns, all under the id of the fork's own first prompt. */
const isCopied = (row: JsonObject) => !!row.turnPromptId && row.turnPromptId !== row.promptId;

/** For a reader that began at `start`, and so may not have seen the turns that this prompt takes back. */
async function catchUp(path: string, start: number, prompt: JsonObject, follows: readonly string[]) {
  const oldest = follows.at(-1);
  const offset = oldest === undefined ? undefined : await offsetOfRow(path, oldest, start);
  if (offset === undefined) return undefined;
  const rewinds = createRewindFinder();
  for await (const { row } of readRows(path, { offset, torn: 0 })) {
    if (row.uuid === prompt.uuid) break;
    if (row.isSidechain) continue;
    const event = promptIn(row);
    if (event?.type === 'prompt') rewinds.takenBackBy(row);
    rewinds.add(row, turnBegunBy(row, event));
  }
  return rewinds;
}

/** Whether a prompt after `prompt` goes on from the turns that it seemed to take back. Another terminal has them then. */
async function goesOnLater(path: string, end: number, [first]: readonly SeenTurn[], prompt: JsonObject) {
  const offset = first && (await offsetOfRow(path, first.row, end));
  if (!first || offset === undefined) return false;
  const branch = new Set<unknown>([first.row]);
  let isLater = false;
  for await (const { row } of readRows(path, { offset, torn: 0 })) {
    const isOnBranch = !row.isSidechain && !branch.has(row.uuid) && branch.has(row.parentUuid) && !isFirstTurn(row);
    if (isOnBranch && isLater && turnBegunBy(row, promptIn(row))) return true;
    if (isOnBranch) branch.add(row.uuid);
    isLater ||= row.uuid === prompt.uuid;
  }
  return false;
}

async function* readFile(
  path: string,
  cursor: TranscriptCursor,
  known: Partial<EventSource>,
  subagents: string,
  depth: number,
): AsyncGenerator<SessionEvent> {
  const calls = new Map<string, { name: string; input: JsonObject }>();
  const withDiff = createDiffBuilder();
  let { turn } = known;
  let isInherited = false;
  const start = cursor.offset;
  let rewinds = createRewindFinder();
  const delegations = openDelegations(subagents);
  const eventsRead = new Map<string, number>();

  /** A subagent that is resumed goes on in the same file, so each reading gives only what is new. */
  async function* readSubagent(id: string | undefined, source: EventSource): AsyncGenerator<SessionEvent> {
    const file = subagentFile(subagents, id ?? '');
    if (!id || depth >= MAX_SUBAGENT_DEPTH || !existsSync(file)) return;
    const own = { offset: 0, torn: 0 };
    const earlier = eventsRead.get(id) ?? 0;
    let count = 0;
    for await (const event of readFile(file, own, { ...source, agent: id }, subagents, depth + 1))
      if (++count > earlier) yield event;
    eventsRead.set(id, Math.max(count, earlier));
    delegations.expect(id, own.offset < statSync(file).size ? source : undefined);
    cursor.torn += own.torn;
  }

  async function* readUnfinished(at: number): AsyncGenerator<SessionEvent> {
    for (const { agent, source } of delegations.take()) yield* readSubagent(agent, { ...source, at });
  }

  async function* readToolResults(
    row: JsonObject,
    blocks: JsonObject[],
    source: EventSource,
  ): AsyncGenerator<SessionEvent> {
    for (const block of blocks) {
      const id = asString(block.tool_use_id) ?? '';
      const call = calls.get(id);
      if (!call) continue;
      calls.delete(id);
      const result = {
        response: asObject(row.toolUseResult),
        text: contentText(block.content),
        failed: block.is_error === true,
      };
      const plain = claudeTool(id, call.name, call.input, result);
      const patched = withDiff(plain, call.input);
      const tool = row.toolUseResult ? plain : patched;
      const hasReport = isDelegation(call.name) && !tool.background && !tool.failed;
      if (!tool.failed) delegations.end(id);
      if (tool.background && isDelegation(call.name)) delegations.expect(tool.background, source);
      const agent = hasReport && (asString(result.response.agentId) ?? /agentId: (\w+)/.exec(result.text)?.[1] ?? id);
      if (agent) yield* readSubagent(agent, source);
      // The tool's result repeats the subagent's report, and is the only copy once the subagent's own file is deleted.
      if (agent) yield { ...source, agent, type: 'say', text: contentText(result.response.content) };
      yield { ...source, type: 'afterTool', tool };
    }
  }

  for await (const { row, line } of readRows(path, cursor)) {
    delegations.noteProgress(row);
    const session = known.session ?? asString(row.sessionId);
    const cwd = asString(row.cwd) ?? known.cwd;
    if (!session || !cwd) continue;
    const message = asObject(row.message);
    const blocks = asArray(message.content).map(asObject);
    const toolResults = blocks.filter(({ type }) => type === 'tool_result');
    const agent = known.agent ?? (row.isSidechain ? (asString(row.agentId) ?? 'subagent') : undefined);
    const prompt = agent ? undefined : promptIn(row);
    if (prompt?.type === 'prompt' && start > 0)
      rewinds = (await catchUp(path, start, row, rewinds.follows(row))) ?? rewinds;
    const rewound = prompt?.type === 'prompt' ? rewinds.takenBackBy(row) : [];
    if (!agent) rewinds.add(row, turnBegunBy(row, prompt));
    if (prompt?.type === 'prompt') isInherited = isCopied(row);
    if (isInherited || row.forkedFrom) continue;
    if (prompt?.type === 'prompt') turn = asString(row.promptId) ?? asString(row.uuid);
    else if (!agent) turn ??= asString(row.promptId);
    const at = rowTime(row, known.at);
    const source = { host: 'claude', session, agent, turn, cwd, at, branch: asString(row.gitBranch) };

    // A subagent's later prompt comes from a call that the parent has yet to make.
    const isResumed = known.agent && row.type === 'user' && toolResults.length === 0 && !row.isMeta && line > 1;
    if (isResumed && at > (known.at ?? at)) return;
    if (prompt) yield* readUnfinished(at);
    if (prompt?.type === 'prompt' && prompt.origin === 'human') delegations.notePrompt();
    const turns = rewound.flatMap(({ id }) => (id === turn ? [] : id));
    if (turns.length > 0 && !(await goesOnLater(path, cursor.offset, rewound, row)))
      yield { ...source, type: 'rewind', turns };
    if (prompt) yield { ...source, ...prompt };
    if (reportsEnd(prompt)) yield* readSubagent(prompt.resumes, source);
    if (row.type === 'user') yield* readToolResults(row, toolResults, source);

    // What arrives in the middle of a turn: a message that the user typed ahead, or the end of background work.
    const attachment = asObject(row.attachment);
    const queued =
      attachment.type === 'queued_command' && !agent
        ? promptEvent(attachment, contentText(attachment.prompt))
        : undefined;
    if (queued?.type === 'prompt') yield { ...source, ...queued };
    if (reportsEnd(queued)) yield* readSubagent(queued.resumes, source);

    if (row.type !== 'assistant') continue;
    if (row.isApiErrorMessage) yield { ...source, type: 'interrupt' };
    if (row.isApiErrorMessage || message.model === '<synthetic>') continue;
    const text = contentText(message.content);
    if (text) yield { ...source, type: 'say', text };
    for (const block of blocks.filter(({ type }) => type === 'tool_use')) {
      const id = asString(block.id) ?? '';
      const name = asString(block.name) ?? '';
      setBounded(calls, id, { name, input: asObject(block.input) }, MAX_OPEN_CALLS);
      if (isDelegation(name)) delegations.begin(id, source);
      yield { ...source, type: 'beforeTool', tool: { id, name } };
    }
  }
  yield* readUnfinished(known.at ?? Date.now());
  // While the session goes on, they may yet report back.
  for (const { agent, source } of known.session ? [] : delegations.overdue())
    yield* readSubagent(agent, { ...source, at: Date.now() });
}

/** A plan that is accepted with a cleared context opens a new session, but its row has the id of the old one. */
async function* withPromptsInTheirSessions(events: AsyncIterable<SessionEvent>): AsyncGenerator<SessionEvent> {
  let prompt: SessionEvent | undefined;
  for await (const event of events) {
    if (prompt) yield prompt.turn === event.turn ? { ...prompt, session: event.session } : prompt;
    prompt = event.type === 'prompt' ? event : undefined;
    if (!prompt) yield event;
  }
  if (prompt) yield prompt;
}

export const readClaudeTranscript: TranscriptReader = (path, cursor, known = {}) =>
  withPromptsInTheirSessions(readFile(path, cursor, known, join(path.replace(/\.jsonl$/, ''), 'subagents'), 0));
