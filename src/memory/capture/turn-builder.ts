// Folds one session's steps into tasks. Every adapter uses it, so a live capture and a later import agree.
import { derivedId } from '../memory-id';
import { pinCitations, type Reading } from '../pins/pin-citations';
import { isReply, promptKind } from './prompt-kind';
import { findingsIn } from './statements';
import type { Step } from './step';
import { addTool, append, blankTask, offRecord, reachesTask, type Task, withTaskPaths } from './task';

/** Work left in the background can report back to a task this far behind the latest. */
const OPEN_TASKS = 3;
const MAX_READINGS = 40;

interface Turn {
  id: string;
  /** Undefined for a turn that belongs to no task, such as an answer to a peer. */
  task?: Task;
  /** The prompt was small talk, and the agent has used no tool since. Such a turn is not recorded. */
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
  /** Ends the current turn, and returns every changed task that `takeClosed` has not returned. */
  finish(): Task[];
}

/** `tasks` holds the session's open tasks, and is updated in place. */
export function turnBuilder(host: string, session: string, tasks: Task[]): TurnBuilder {
  const changed = new Set<Task>();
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
    if (task && !task.turns.includes(id)) append(task.turns, id, 100);
    turn = { id, task, idle, said: new Map(), readings: [] };
    return turn;
  }

  function onPrompt(step: Extract<Step, { type: 'prompt' }>): void {
    const { text, at, project } = step;
    // A prompt that is typed while the agent works has the id of the running turn.
    const runningTask = tasks.find(({ turns }) => turns.includes(step.turn));
    if (step.origin !== 'human') {
      const resumed = tasks.find(({ background }) => background.includes(step.resumes ?? ''));
      if (!runningTask) beginTurn(step.turn, resumed);
      if (!runningTask && resumed) resumed.lastPromptAt = at;
      return;
    }
    if (!step.isPrivate && runningTask?.prompts.includes(text)) return;
    // A slash command that did no work, such as /compact, does not come between a task and its follow-up.
    const latest = tasks.findLast((task) => task.kind !== 'command' || task.usedTools);
    const asked = latest?.answers.findLast(({ bySubagent }) => !bySubagent)?.text ?? '';
    const kind = step.isPrivate ? 'task' : isReply(text, asked) ? 'follow-up' : promptKind(text);
    let task =
      runningTask ??
      (kind !== 'task' && kind !== 'command' && latest && reachesTask(latest, step) ? latest : undefined);
    if (!task) {
      const id = derivedId(host, session, step.turn);
      task = { ...blankTask({ id, project, startedAt: at }), kind, root: step.root, branch: step.branch };
      tasks.push(task);
    }
    task.root ??= step.root;
    if (!runningTask) beginTurn(step.turn, task, kind === 'chatter');
    tasks.splice(0, tasks.length - OPEN_TASKS);
    if (step.isPrivate) Object.assign(task, offRecord(task));
    if (task.offRecord || kind === 'chatter') return;
    append(task.prompts, text, 12);
    task.lastPromptAt = at;
    task.finished = false;
    changed.add(task);
  }

  function add(step: Step): void {
    if (step.type === 'prompt') {
      if (!step.agent) onPrompt(step);
      return;
    }
    const owner = tasks.find(({ turns }) => turns.includes(step.turn));
    // A subagent may have turn ids of its own.
    const current = turn && (turn.id === step.turn || (step.agent && !owner)) ? turn : beginTurn(step.turn, owner);
    const { task, said } = current;
    if (!task || task.offRecord) return;
    if (step.type === 'tool' && step.excluded) {
      Object.assign(task, offRecord(task));
      return;
    }
    const before = said.get(step.agent) ?? '';
    if (step.type === 'say' || step.type === 'stop') {
      if (!before.includes(step.text)) said.set(step.agent, `${before}\n\n${step.text}`.trim().slice(-24_000));
    } else if (step.type !== 'interrupt') {
      for (const finding of findingsIn(before))
        if (!task.findings.includes(finding)) append(task.findings, finding, 12);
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
    finish() {
      endTurn();
      return takeChanged(() => true);
    },
  };
}
