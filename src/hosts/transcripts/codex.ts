// Codex's rollout files as events. Unknown rows are ignored.
import type { EventBody, EventSource, SessionEvent } from '../../base/events';
import { asObject, asString } from '../../base/json';
import type { TranscriptCursor, TranscriptReader } from '../../memory/capture/capture-turn';
import { promptOrigin } from '../dialects/prompt-origin';
import { createCallReader } from './rollout/calls';
import { earlierThreadFiles, findThreadFile } from './rollout/files';
import { findCopy } from './rollout/forks';
import { revertedTurns, rolledBackTurns } from './rollout/rewinds';
import { endsTurn, isPrompt, messageText, type RolloutRow, rolloutRows } from './rollout/rollout-rows';
import { subagentsIn } from './rollout/subagents';

const MAX_SUBAGENT_DEPTH = 4;
const MAX_HELD_EVENTS = 2000;

interface Reading {
  known: Partial<EventSource>;
  depth: number;
  /** The session is over, so a subagent that has not reported back never will. */
  isPast: boolean;
  /** Picks a subagent's turns, by their first rows. Its file holds the work of every turn that called on it. */
  wants?(opening: RolloutRow): boolean;
}

function toEventBody(row: RolloutRow): EventBody | undefined {
  const { kind, fields } = row;
  if (isPrompt(row)) return { type: 'prompt', text: messageText(row), ...promptOrigin(messageText(row)) };
  if (kind === 'AgentMessage' || kind === 'agent_message') return { type: 'say', text: messageText(row) };
  if (kind === 'task_complete' && !fields.error) return { type: 'stop', text: asString(fields.last_agent_message) };
  return endsTurn(row) ? { type: 'interrupt' } : undefined;
}

/** Without a fork's copy of its parent, and of a subagent's file only the turns that are wanted. */
async function* ownRows(path: string, cursor: TranscriptCursor, { known, wants }: Reading): AsyncGenerator<RolloutRow> {
  let header: RolloutRow | undefined;
  let ownFrom: number | undefined;
  let isWanted = !wants;
  for await (const row of rolloutRows(path, cursor, known.at)) {
    if (row.kind === 'session_meta') {
      const { id, forked_from_id, parent_thread_id, source } = row.fields;
      // A subagent's work is read through its parent's file. Older versions name the parent only in `source`.
      if (!header && (parent_thread_id || asObject(source).subagent) && !known.agent) return;
      header ??= row;
      // The oldest forks do not name their parent, but the copy begins with its header.
      const parent = asString(id === header.fields.id ? forked_from_id : id);
      if (parent) ownFrom ??= (await findCopy(path, header, parent)).until;
    }
    const isOwn = row.end >= (ownFrom ?? 0);
    if (wants && isOwn && row.opensTurn) isWanted = wants(row);
    if (row === header || (isOwn && isWanted)) yield row;
  }
}

async function rewoundTurns(path: string, row: RolloutRow, reading: Reading): Promise<string[]> {
  if (row.kind === 'session_meta') {
    // An earlier Grove learned a fork's copy of its parent as the fork's own turns.
    const parent = reading.isPast && asString(row.fields.forked_from_id);
    return [...(parent ? (await findCopy(path, row, parent)).duplicates : []), ...(await revertedTurns(path, row))];
  }
  if (row.kind !== 'thread_rolled_back') return [];
  // A hook reads only the end of the file, and the turns may lie before that.
  return rolledBackTurns(ownRows(path, { offset: 0, torn: 0 }, reading), row.end);
}

async function* readFile(path: string, cursor: TranscriptCursor, reading: Reading): AsyncGenerator<SessionEvent> {
  const { known, depth, isPast } = reading;
  const readCalls = createCallReader();
  const working = new Set<string>();
  const turnsRead = new Set<string>();
  let { session, cwd, branch, remote } = known;
  let source: EventSource | undefined;
  let turnStart: number | undefined;
  let hasEnded = false;
  let lacksPrompt = false;
  // A subagent's file is read when it reports back, but its parent may have edited the same lines again by then. So
  // while one is at work, events wait here to be put in order.
  const held: SessionEvent[] = [];
  const release = () => held.splice(0).sort((a, b) => a.at - b.at);

  async function readSubagent(agent: string, parent: EventSource): Promise<void> {
    working.delete(agent);
    const file = depth < MAX_SUBAGENT_DEPTH && findThreadFile(path, agent, parent.at);
    if (!file) return;
    function wants({ fields: { root_turn_id: root }, turn, at, end }: RolloutRow): boolean {
      const isOfTurn = root ? root === parent.turn && root !== turn : at >= (turnStart ?? 0);
      const key = `${agent} ${end}`;
      return isOfTurn && at <= parent.at && !turnsRead.has(key) && !!turnsRead.add(key);
    }
    const own = { offset: 0, torn: 0 };
    const events = readFile(file, own, { known: { ...parent, agent }, depth: depth + 1, isPast, wants });
    for await (const event of events) held.push(event);
    cursor.torn += own.torn;
  }

  async function* readUnreported(): AsyncGenerator<SessionEvent> {
    for (const agent of isPast ? working : []) if (source) await readSubagent(agent, source);
    yield* release();
  }

  for await (const row of ownRows(path, cursor, reading)) {
    const { kind, fields, at } = row;
    if (row.opensTurn) yield* readUnreported();
    if (row.opensTurn || turnStart === undefined) turnStart = at;
    if (kind === 'session_meta') {
      session ??= asString(fields.session_id) ?? asString(fields.id);
      branch = asString(asObject(fields.git).branch);
      remote = asString(asObject(fields.git).repository_url);
    }
    if (kind === 'session_meta' || kind === 'turn_context') cwd = asString(fields.cwd) ?? cwd;
    if (row.opensTurn || kind === 'turn_context' || isPrompt(row) || endsTurn(row)) hasEnded = endsTurn(row);
    if (!session || !cwd) continue;
    const turn = known.agent ? known.turn : (row.turn ?? known.turn);
    source = { host: 'codex', session, agent: known.agent, turn, cwd, at, branch, remote };

    const turns = known.agent ? [] : await rewoundTurns(path, row, reading);
    if (turns.length > 0) yield* [...release(), { ...source, type: 'rewind', turns }];
    const body = toEventBody(row);
    // A command that ends between two turns would make the finished one look unfinished.
    const tools = hasEnded ? [] : readCalls(row);
    // Codex starts a turn by itself to work towards a goal.
    if (lacksPrompt && tools.length > 0) yield { ...source, type: 'prompt', text: '', origin: 'wake' };
    lacksPrompt = (lacksPrompt || row.opensTurn) && !isPrompt(row) && tools.length === 0 && !known.agent;

    for (const { thread, isDone } of subagentsIn(row)) {
      if (!isDone) working.add(thread);
      else await readSubagent(thread, known.agent ? source : { ...source, turn: row.namedTurn ?? turn });
    }
    if (hasEnded) yield* readUnreported();
    const isWaiting = working.size > 0 && !hasEnded && body?.type !== 'prompt' && held.length < MAX_HELD_EVENTS;
    if (!isWaiting) yield* release();
    const own: SessionEvent[] = body ? [{ ...source, ...body }] : [];
    for (const tool of tools) own.push({ ...source, type: 'afterTool', tool });
    if (isWaiting) held.push(...own);
    else yield* own;
  }
  yield* readUnreported();
}

export const readCodexTranscript: TranscriptReader = async function* (path, cursor, known = {}) {
  const reading = { known, depth: 0, isPast: !known.session };
  // A follow-up can be taken out of its task, or added to it, only after the turns before it have been read.
  for (const earlier of reading.isPast ? earlierThreadFiles(path) : [])
    yield* readFile(earlier, { offset: 0, torn: 0 }, reading);
  yield* readFile(path, cursor, reading);
};
