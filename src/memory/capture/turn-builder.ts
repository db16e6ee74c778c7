// Folds one session's steps into tasks. Every adapter uses it, so a live capture and a later import agree.
import { derivedId } from '../memory-id';
import { pinCitations, type Reading } from '../pins/pin-citations';
import { isReply, promptKind } from './prompt-kind';
import { findingsIn } from './statements';
import type { Step } from './step';
import { addTool, append, blankTask, offRecord, reachesTask, type Task, withTaskPaths } from './task';
import { MAX_HISTORY, rewindTasks, type TaskVersion, type Withdrawal } from './task-history';

/** Work left in the background can report back to a task this far behind the latest. */
export const OPEN_TASKS = 3;
const OPEN_UNASKED_TASKS = 2;
const MAX_READINGS = 40;

interface Turn {
  id: string;
  /** Undefined for a turn that belongs to no task, such as the end of private work. */
  task?: Task;
  /** The prompt was small talk or no person's, and the agent has used no tool since. Such a turn is not recorded. */
  idle?: boolean;
  changedFiles?: boolean;
  /** What the main loop and each subagent have said since their last tool call. */
  said: Map<string | undefined, string>;
  readings: Reading[];
}

export interface TurnBuilder {
  add(step: Step): void;
  /** Returns the tasks that have changed and that no later step can reach. */
  takeClosed(): Task[];
  /** Returns the tasks that rewinds have taken back. They must be withdrawn before any other task is saved. */
  takeWithdrawn(): Withdrawal[];
  /** Ends the current turn, and returns every changed task that `takeClosed` has not returned. */
  finish(): Task[];
}

type PromptStep = Extract<Step, { type: 'prompt' }>;

/** A slash command that did no work, such as /compact. */
const isIdleCommand = ({ kind, usedTools }: Task) => kind === 'command' && !usedTools;

/** `tasks` holds the session's open tasks, and `history` their earlier versions. Both are updated in place. */
export function turnBuilder(host: string, session: string, tasks: Task[], history: TaskVersion[] = []): TurnBuilder {
  const changed = new Set<Task>();
  const withdrawn: Withdrawal[] = [];
  let turn: Turn | undefined;

  function endTurn(): void {
    const { id, task, idle, changedFiles, said, readings } = turn ?? {};
    turn = undefined;
    if (!id || !task || idle || task.offRecord) return;
    for (const [agent, text] of said ?? []) {
      const from = agent ?? id;
      if (task.answers.some((answer) => answer.text === text && (!agent || answer.from === from))) continue;
      append(task.answers, { from, text, bySubagent: !!agent, reportsChange: changedFiles }, 12);
    }
    if (task.changed.length > 0 || !said?.size) return;
    const cited = pinCitations([...said.values()].join('\n'), readings ?? []);
    task.cited = [...task.cited.filter(({ path }) => !cited.some((pin) => pin.path === path)), ...cited].slice(-20);
  }

  function beginTurn(id: string, task: Task | undefined, idle = false): Turn {
    endTurn();
    if (task && !task.turns.includes(id)) {
      if (task.turns.length > 0 && !task.offRecord)
        history.push({ turn: id, task: task.id, earlier: JSON.stringify(task) });
      history.splice(0, history.length - MAX_HISTORY);
      append(task.turns, id, 100);
    }
    turn = { id, task, idle, said: new Map(), readings: [] };
    return turn;
  }

  function close(closing: readonly Task[]): void {
    tasks.splice(0, tasks.length, ...tasks.filter((task) => !closing.includes(task)));
  }

  /** Tasks that nobody asked for have their own places, so that a run of wake-ups closes none of the user's. */
  function open({ turn: id, at, project, root, branch }: PromptStep, fields: Pick<Task, 'kind' | 'unasked'>): Task {
    const followsPrivate = tasks.some((task) => task.offRecord || task.followsPrivate) || undefined;
    const task = {
      ...blankTask({ id: derivedId(host, session, id), project, startedAt: at }),
      ...fields,
      root,
      branch,
      followsPrivate,
    };
    close(tasks.filter(({ unasked, usedTools }) => unasked && !usedTools));
    tasks.push(task);
    close(tasks.filter(({ unasked }) => unasked).slice(0, -OPEN_UNASKED_TASKS));
    close(tasks.filter(({ unasked }) => !unasked).slice(0, -OPEN_TASKS));
    return task;
  }

  function putOffRecord(task: Task): void {
    Object.assign(task, offRecord(task));
    history.splice(0, history.length, ...history.filter((version) => version.task !== task.id));
  }

  /** The prompt's words are not kept. Its work goes to the task that started its sender, or else to one of its own. */
  function onUntypedPrompt(step: PromptStep): void {
    const resumed = tasks.find(({ background }) => background.includes(step.resumes ?? ''));
    const mayBePrivate = tasks.some((task) => task.offRecord || (step.resumes && task.followsPrivate));
    const isRecorded = !mayBePrivate && !step.isPrivate;
    const task = resumed ?? (isRecorded ? open(step, { kind: 'follow-up', unasked: true }) : undefined);
    beginTurn(step.turn, task, !resumed);
    if (resumed) resumed.lastPromptAt = step.at;
  }

  function onPrompt(step: PromptStep): void {
    const { text, at } = step;
    // A prompt that is typed while the agent works has the id of the running turn.
    const findRunning = () => tasks.find(({ turns }) => turns.includes(step.turn));
    if (step.origin !== 'human') {
      if (!findRunning()) onUntypedPrompt(step);
      return;
    }
    if (!step.isPrivate && findRunning()?.prompts.includes(text)) return;
    // So has the prompt after a command such as /clear, which must not become its title.
    close(tasks.filter((task) => task === findRunning() && isIdleCommand(task)));
    const runningTask = findRunning();
    // Neither such a command nor another agent's message comes between a task and its follow-up.
    const latest = tasks.findLast((task) => !isIdleCommand(task) && !task.unasked);
    const asked = latest?.answers.findLast(({ bySubagent }) => !bySubagent)?.text ?? '';
    const kind = step.isPrivate ? 'task' : isReply(text, asked) ? 'follow-up' : promptKind(text);
    const isFollowUp = kind !== 'task' && kind !== 'command' && latest && reachesTask(latest, step);
    const task = runningTask ?? (isFollowUp ? latest : open(step, { kind }));
    task.root ??= step.root;
    if (task.unasked && kind === 'task') Object.assign(task, { kind, unasked: undefined });
    if (!runningTask) beginTurn(step.turn, task, kind === 'chatter');
    if (step.isPrivate) putOffRecord(task);
    if (task.offRecord || kind === 'chatter') return;
    append(task.prompts, text, 12);
    task.lastPromptAt = at;
    task.finished = false;
    changed.add(task);
  }

  function onRewind(turns: readonly string[]): void {
    endTurn();
    for (const withdrawal of rewindTasks({ host, session }, tasks, history, turns)) {
      for (const task of changed) if (task.id === withdrawal.id) changed.delete(task);
      withdrawn.push(withdrawal);
    }
  }

  function add(step: Step): void {
    if (step.type === 'prompt') {
      if (!step.agent) onPrompt(step);
      return;
    }
    if (step.type === 'rewind') {
      onRewind(step.turns);
      return;
    }
    const owner = tasks.find(({ turns }) => turns.includes(step.turn));
    // A subagent may have turn ids of its own.
    const current = turn && (turn.id === step.turn || (step.agent && !owner)) ? turn : beginTurn(step.turn, owner);
    const { task, said } = current;
    if (!task || task.offRecord) return;
    if (step.type === 'tool' && step.excluded) {
      putOffRecord(task);
      return;
    }
    const before = said.get(step.agent) ?? '';
    if (step.type === 'say' || step.type === 'stop') {
      if (!before.includes(step.text)) said.set(step.agent, `${before}\n\n${step.text}`.trim().slice(-24_000));
    } else if (step.type !== 'interrupt') {
      const list = step.agent ? 'subagentFindings' : 'findings';
      for (const finding of findingsIn(before)) {
        task[list] ??= [];
        if (!task[list].includes(finding)) append(task[list], finding, 12);
      }
      said.delete(step.agent);
      current.idle = false;
    }
    if (step.type === 'tool') {
      const tool = withTaskPaths(task, step);
      addTool(task, tool);
      current.changedFiles ||= step.changes.length > 0;
      current.readings = [...current.readings, ...tool.reads].slice(-MAX_READINGS);
    }
    if (current.idle) return;
    if (!step.agent) task.finished = step.type === 'say' || step.type === 'stop';
    changed.add(task);
  }

  const takeChanged = (wanted: (task: Task) => boolean) =>
    [...changed].filter((task) => wanted(task) && changed.delete(task));

  return {
    add,
    takeClosed: () => takeChanged((task) => !tasks.includes(task)),
    takeWithdrawn: () => withdrawn.splice(0),
    finish() {
      endTurn();
      return takeChanged(() => true);
    },
  };
}
