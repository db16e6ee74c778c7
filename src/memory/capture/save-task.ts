import { resolve } from 'node:path';
import type { Checkout } from '../../base/checkout';
import { findProject, rereadCheckout } from '../../base/clones';
import type { Database } from '../../base/database';
import type { SessionKey } from '../../base/events';
import { projectById } from '../../base/project';
import { clip, oneLine } from '../../base/text';
import { applyRewrite, type RewriteState, readSavedRewriteState, saveRewriteState } from '../extract/rewrites';
import { type Memory, newMemory } from '../memory';
import { addMemories, isForgotten, memoryById, replaceMemory, taskMemoriesById } from '../memory-store';
import { noteOrigin } from '../origins';
import { otherProjectKeys } from '../other-projects';
import { finishPins } from '../pins/pin-changes';
import { listStrays, withoutStrays } from '../strays';
import { linkSuperseded } from '../succession';
import { isQuestion, promptKind } from './prompt-kind';
import { constraintsIn, decisionsIn, splitPoints } from './statements';
import { readCapture } from './step-log';
import type { Task, TaskAnswer } from './task';
import { isCoveredBy, otherCheckouts, splitTask, subjectParts } from './task-parts';

export type Origin = Pick<Memory, 'host' | 'session' | 'author'> & Partial<Pick<Memory, 'visibility'>>;

export type Source = 'live' | 'import';

const MAX_TRACE_POINTS = 30;
const MAX_STATEMENTS = 8;
/** With no tool used, a shorter answer has nothing to teach. */
const MIN_BARE_ANSWER = 40;

/** The outcome comes first: the answers of turns that changed files, latest first, and then the rest as they came. */
function buildTrace({ answers, findings, subagentFindings = [] }: Task): { trace: string[]; own: string[] } {
  const main = answers.filter(({ bySubagent }) => !bySubagent);
  const ordered = [...main.filter(({ reportsChange }) => reportsChange).reverse(), ...main];
  const points = (from: TaskAnswer[], limit: number) => from.flatMap(({ text }) => splitPoints(text).slice(0, limit));
  const delegated = points(
    answers.filter(({ bySubagent }) => bySubagent),
    5,
  ).slice(0, 10);
  const concluded = [...new Set(points(ordered, MAX_TRACE_POINTS))].slice(0, MAX_TRACE_POINTS);
  const own = [...concluded, ...findings];
  return { trace: [...new Set([...own, ...subagentFindings, ...delegated])], own };
}

function taskStatus({ finished, prompts, answers }: Task, changedFiles: boolean): Memory['status'] {
  if (!finished) return 'partial';
  const isOpen = isQuestion(prompts[0] ?? '') || /[?？]$/.test(answers.at(-1)?.text ?? '');
  return isOpen && !changedFiles ? 'question' : 'complete';
}

/** Undefined for a task that taught nothing. */
function buildMemory(task: Task, origin: Origin): Memory | undefined {
  const changes = task.files.filter(({ action }) => action !== 'read');
  const { trace, own } = buildTrace(task);
  const prompts = task.prompts.filter(
    (prompt, index) => index === 0 || prompt.length > 12 || promptKind(prompt) === 'task',
  );
  // Another agent's demands bind nobody, whether a subagent makes them or the answer to a peer repeats them.
  const constraints = task.unasked ? [] : constraintsIn([...prompts, ...own]).slice(0, MAX_STATEMENTS);
  const hasFinding = task.unasked && task.cited.length > 0;
  const isAsked = task.kind === 'task' || (task.kind === 'command' && task.usedTools);
  const isAnswered = task.usedTools || constraints.length > 0 || trace.join('').length >= MIN_BARE_ANSWER;
  const hasLesson = changes.length > 0 || task.commands.some(({ worked }) => worked);
  if (!(hasLesson || hasFinding || (isAsked && isAnswered))) return undefined;

  // Without a request to use as the title, the agent's first conclusion is used.
  const title = (isAsked ? prompts[0] : own[0]) || `Work on ${changes[0]?.path ?? task.commands[0]?.failed}`;
  const pins = changes.length > 0 ? task.changed : task.cited;
  return newMemory({
    id: task.id,
    project: task.project,
    kind: 'turn',
    task: clip(oneLine(title), 200),
    goal: clip(prompts.join('\n') || title, 4000),
    status: taskStatus(task, changes.length > 0),
    reasoning_trace: trace,
    decisions: decisionsIn([...trace, ...prompts]).slice(0, MAX_STATEMENTS),
    constraints,
    commands: task.commands.map(({ failed, error, worked }) => ({ failed, error, worked })),
    files: [...changes, ...task.files.filter(({ action }) => action === 'read')],
    pins: finishPins(pins),
    ...origin,
    branch: task.branch ?? null,
    created_at: new Date(task.startedAt).toISOString(),
    updated_at: new Date(task.lastPromptAt).toISOString(),
  });
}

const CONTENT = [
  'goal',
  'request',
  'status',
  'reasoning_trace',
  'commands',
  'files',
  'pins',
  'keywords',
  'written_by',
  'trivial',
  'other_projects',
] as const;

const contentKey = (memory: Memory) => JSON.stringify(CONTENT.map((field) => memory[field]));

/** Brings a stored memory up to date with its capture and its rewrite. False if it already was. */
export function reviseMemory(db: Database, state: RewriteState): boolean {
  const memory = withoutStrays(applyRewrite(state), state.strays);
  const stored = memoryById(db, memory.id);
  if (!stored || contentKey(stored) === contentKey(memory)) return false;
  const { revision, visibility, superseded_by, project } = stored;
  replaceMemory(db, { ...memory, revision: revision + 1, visibility, superseded_by, project });
  return true;
}

/** A transcript and a hook give slightly different times for the same prompt. */
const CLOCK_SLACK_MS = 2000;

/** Stores a memory, or revises it. A correction is never overwritten, and an import revises only one that has fallen behind. */
function saveMemory(db: Database, whole: Memory, strays: string[], source: Source): void {
  const memory = withoutStrays(whole, strays);
  const stored = memoryById(db, memory.id);
  if (stored) {
    const isBehind =
      stored.status === 'partial' || Date.parse(memory.updated_at) > Date.parse(stored.updated_at) + CLOCK_SLACK_MS;
    if (stored.corrected_by !== undefined) return;
    // A revision keeps the stored memory's visibility, and would carry private text to the team.
    if (memory.visibility === 'private' && stored.visibility !== 'private') return;
    // An earlier Grove may have read the transcript without understanding its tool calls.
    const gainsFiles = stored.files.length === 0 && memory.files.length > 0;
    const isCutShort = memory.status === 'partial' && !(gainsFiles && stored.status === 'partial');
    if (source === 'import' && (isCutShort || !(isBehind || gainsFiles))) return;
  } else if (addMemories(db, [memory]).length === 0) return;
  const earlier = stored && readSavedRewriteState(db, memory.id);
  const state = { calls: 0, ...earlier, captured: memory, strays };
  if (earlier || strays.length > 0) saveRewriteState(db, state);
  if (!stored || reviseMemory(db, state)) linkSuperseded(db, memory);
}

export interface SavedMemory extends Pick<Memory, 'id' | 'project'> {
  isNew: boolean;
}

/** Stores or revises a task's memory in each project that it was about. Without `addProject`, only in known ones. */
export function saveTask(
  db: Database,
  asked: Task,
  origin: Origin,
  source: Source,
  addProject?: (checkout: Checkout) => string,
): SavedMemory[] {
  if (asked.offRecord) return [];
  const task = { ...asked, project: projectById(db, asked.project)?.id ?? asked.project };
  const parts = splitTask(task, (checkout) => findProject(db, checkout)?.id);
  const subjects = subjectParts(parts, task.project);
  const built = parts.flatMap((part) => {
    const memory = (subjects.includes(part) || memoryById(db, part.task.id)) && buildMemory(part.task, origin);
    return memory ? { part, memory } : [];
  });
  if (built.length === 0) return [];
  return db.write(() => {
    if (isForgotten(db, task.id)) return [];
    const session = { host: origin.host, session: origin.session ?? '' };
    const stored = taskMemoriesById(db, session.session, task.id);
    const unsplit = stored.find(({ id }) => id === task.id)?.files_touched ?? [];
    const isPrivate = stored.some(({ visibility }) => visibility === 'private');
    const strays = listStrays(db, origin, task.turns);
    const since = task.startedAt - CLOCK_SLACK_MS;

    return built.flatMap(({ part, memory }) => {
      const isElsewhere = memory.id !== task.id;
      if (isElsewhere && source === 'import' && isCoveredBy(part, unsplit)) return [];
      const [checkout] = part.checkouts;
      const project = isElsewhere && checkout && addProject ? addProject(rereadCheckout(checkout)) : part.project;
      if (!project) return [];
      const id = stored.find((earlier) => earlier.part_of && earlier.project === project)?.id ?? memory.id;
      const others = otherProjectKeys(db, project, session, otherCheckouts(part, parts), since);
      const whole: Memory = {
        ...memory,
        id,
        project,
        ...(id !== task.id && { part_of: task.id }),
        ...(others.length > 0 && { other_projects: others }),
        ...(isPrivate && { visibility: 'private' }),
      };
      const ownStrays = strays.map((subject) => part.ownPath(resolve(task.root ?? '/', subject)) ?? subject);
      const before = memoryById(db, id);
      saveMemory(db, whole, ownStrays, source);
      const after = memoryById(db, id);
      const madeIn = checkout ?? (task.root && { root: task.root });
      if (madeIn && (!before || (source === 'live' && after?.revision !== before.revision))) noteOrigin(db, id, madeIn);
      return { id, project, isNew: !before && !!after };
    });
  });
}

/**
 * For a drift verdict that came after its turn was captured.
 * Returns the ids of the memories that it may have changed.
 */
export function resaveTurn(db: Database, key: SessionKey, turn: string): string[] {
  return readCapture(db, key).tasks.flatMap((task) => {
    const stored = task.turns.includes(turn) && taskMemoriesById(db, key.session, task.id)[0];
    if (!stored) return [];
    const { host, session, author } = stored;
    return saveTask(db, task, { host, session, author }, 'live').map(({ id }) => id);
  });
}
