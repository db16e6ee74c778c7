import { isAbsolute, join } from 'node:path';
import { type Checkout, distinctCheckouts } from '../../base/checkout';
import { isWithin } from '../../base/place';
import { clip } from '../../base/text';
import type { FailedCommand, FileUse } from '../memory';
import { type FilePin, mergeRanges } from '../pins/pin';
import { applyEdits } from '../pins/pin-changes';
import type { PromptKind } from './prompt-kind';
import type { ChangeStep, InCheckout, Removal, ToolStep } from './step';

export interface TaskAnswer {
  /** The turn or subagent that gave it. */
  from: string;
  text: string;
  bySubagent?: boolean;
  /** Its turn changed files, so it says what was done. */
  reportsChange?: boolean;
}

interface TaskCommand extends FailedCommand {
  /** `worked` is only the next command that succeeded, and shares no word with the one that failed. */
  guessed?: boolean;
  readOnly?: boolean;
  /** The repository that it ran in. */
  root?: string;
}

/** A task so far: a request, its follow-ups, and all that was done for them. Plain data, of bounded size. */
export interface Task {
  id: string;
  project: string;
  /** Where it was asked. The paths of this checkout's files are relative, and those of any other's are absolute. */
  root?: string;
  /** All that it has used. */
  checkouts?: Checkout[];
  branch?: string;
  kind: PromptKind;
  startedAt: number;
  lastPromptAt: number;
  turns: string[];
  /** Ids of work that was left running, whose end will wake the session. */
  background: string[];
  prompts: string[];
  answers: TaskAnswer[];
  findings: string[];
  subagentFindings?: string[];
  files: FileUse[];
  /** The files that it made. One that it deletes again was only scratch work. */
  created: string[];
  changed: FilePin[];
  cited: FilePin[];
  commands: TaskCommand[];
  usedTools: boolean;
  finished: boolean;
  /** It was private, touched an excluded folder or was forgotten, so nothing more of it is kept. */
  offRecord?: boolean;
  /** An earlier task of its session was off the record, and may have left work running. */
  followsPrivate?: boolean;
  /** No person asked for it: another agent or the host began its turn. It has no prompts. */
  unasked?: boolean;
}

const MAX_FILES_READ = 40;
const MAX_COMMANDS = 8;
const MAX_CHECKOUTS = 100;

export const blankTask = ({ id, project, startedAt }: Pick<Task, 'id' | 'project' | 'startedAt'>): Task => ({
  id,
  project,
  kind: 'task',
  startedAt,
  lastPromptAt: startedAt,
  turns: [],
  background: [],
  prompts: [],
  answers: [],
  findings: [],
  files: [],
  created: [],
  changed: [],
  cited: [],
  commands: [],
  usedTools: false,
  finished: false,
});

/** Keeps only what it takes to recognise the task's follow-ups. */
export const offRecord = (task: Task): Task => ({
  ...blankTask(task),
  turns: task.turns,
  subagentFindings: undefined,
  unasked: undefined,
  offRecord: true,
});

/** Whether it was asked in the home folder or above, and has used no project. */
export const isOutsideProjects = ({ project, checkouts = [] }: Task): boolean => !project && checkouts.length === 0;

/** Keeps nothing that was said or done. Unlike a task that is off the record, it may yet go on to work on a project. */
export const withoutWords = (task: Task): Task => {
  const { root, turns, background, offRecord, followsPrivate, unasked } = task;
  return { ...blankTask(task), kind: 'follow-up', root, turns, background, offRecord, followsPrivate, unasked };
};

/** Appends, and past the limit drops from the middle: the first items give the context, and the last the outcome. */
export function append<Item>(items: Item[], item: Item, limit: number): void {
  if (items.push(item) > limit) items.splice(limit >> 1, 1);
}

/** Whether a path of a task is in another checkout than the one that the task was asked in. */
export const isElsewhere = (path: string): boolean => isAbsolute(path);

/** The step with its paths as the task holds them, so that one name in two checkouts is two files. */
export function withTaskPaths(task: Task, step: ToolStep): ToolStep {
  const taskPath = ({ root, path }: InCheckout) => (root && root !== task.root ? join(root, path) : path);
  return {
    ...step,
    reads: step.reads.map((read) => ({
      path: taskPath(read),
      lines: read.lines,
      get excerpt() {
        return read.excerpt;
      },
    })),
    changes: step.changes.map((change) => ({
      ...change,
      path: taskPath(change),
      movedFrom: change.movedFrom && taskPath({ ...change, path: change.movedFrom }),
    })),
    removals: step.removals?.map((removal) => ({ ...removal, path: taskPath(removal) })),
  };
}

function removeByPath<Item extends { path: string }>(items: Item[], path: string | undefined): Item | undefined {
  const at = items.findIndex((item) => item.path === path);
  return at < 0 ? undefined : items.splice(at, 1)[0];
}

function addChange(task: Task, { path, created, deleted, movedFrom, edits, repin }: ChangeStep): void {
  // A file that a command wrote with nothing new in it was not changed.
  if (repin?.([]).length === 0 && !task.changed.some((pin) => pin.path === path)) return;
  const earlier = removeByPath(task.changed, movedFrom ?? path);
  const wasListed = removeByPath(task.files, movedFrom ?? path);
  if (created && !wasListed) task.created.push(path);
  if (deleted && task.created.includes(path)) return;
  const blocks = deleted ? [] : (repin ?? applyEdits)(earlier?.blocks ?? [], edits);
  if (movedFrom) addChange(task, { path: movedFrom, deleted: true, edits: [] });
  if (deleted || movedFrom || blocks.length > 0) task.changed.push({ path, deleted, blocks });
  const lines = mergeRanges(blocks.map((block) => block.lines));
  const use: FileUse = { path, action: deleted ? 'deleted' : 'changed', lines };
  if (wasListed?.action === 'changed') task.files.unshift(use);
  else task.files.push(use);
}

/** Records a deletion only for a file that git tracked or the task used, since others are mostly temporary. */
function addRemoval(task: Task, { path, tracked }: Removal): void {
  const known = task.files.map((file) => file.path).filter((file) => `${file}/`.startsWith(`${path}/`));
  for (const file of tracked ? [path] : known) addChange(task, { path: file, deleted: true, edits: [] });
}

/** A leading `cd` is left out, since unrelated commands share it. */
const keywords = (commandLine: string): string[] =>
  commandLine.replace(/^cd \S+ *(?:&&|;)/, '').match(/[a-z][\w.-]{2,}/gi) ?? [];

/** Pairs a failed command with the first similar one that succeeds. Until then, the very next success is used. */
function addCommand({ commands }: Task, { command, effect, failed, error = '', checkouts }: ToolStep): void {
  if (!command || failed === undefined) return;
  const readOnly = effect === 'read-only';
  if (failed) {
    const isNew = !commands.some((known) => known.failed === command && (!known.worked || known.guessed));
    // A search that finds nothing also exits with an error code.
    const root = checkouts?.find(({ git }) => git)?.root;
    if (isNew && (error || !readOnly)) append(commands, { failed: command, error, readOnly, root }, MAX_COMMANDS);
    return;
  }
  const words = keywords(command);
  for (const open of commands.filter(({ worked, guessed }) => !worked || guessed)) {
    if (readOnly !== !!open.readOnly) continue;
    const guessed = !keywords(open.failed).some((word) => words.includes(word));
    if (!guessed || (!open.worked && open === commands.at(-1))) Object.assign(open, { worked: command, guessed });
  }
}

/** Whether a prompt in this place can be a follow-up, although the session may have moved since with `cd`. */
export function reachesTask(task: Task, { project, root }: Pick<Task, 'project' | 'root'>): boolean {
  const roots = [task.root, ...(task.checkouts ?? []).map((checkout) => checkout.root)];
  // What is off the record has no checkouts to go by, and its follow-ups must stay off it wherever they are asked.
  return task.offRecord || task.project === project || roots.some((used) => root && used && isWithin([root], used));
}

export function addTool(task: Task, step: ToolStep): void {
  const { reads, changes, removals = [], background } = step;
  task.usedTools = true;
  if (step.checkouts)
    task.checkouts = distinctCheckouts([...(task.checkouts ?? []), ...step.checkouts]).slice(0, MAX_CHECKOUTS);
  for (const { path, lines } of reads) {
    const known = task.files.find((file) => file.path === path);
    if (known?.action === 'read') known.lines = mergeRanges([...known.lines, lines]);
    const hasRoom = task.files.filter(({ action }) => action === 'read').length < MAX_FILES_READ;
    if (!known && hasRoom) task.files.push({ path, action: 'read', lines: mergeRanges([lines]) });
  }
  for (const change of changes) addChange(task, change);
  for (const removal of removals) addRemoval(task, removal);
  addCommand(task, step);
  if (background) append(task.background, clip(background, 100), 100);
}
