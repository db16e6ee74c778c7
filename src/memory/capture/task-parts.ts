// Work belongs to the project that holds the files, so a task that worked in several leaves a memory in each.
import { resolve } from 'node:path';
import type { Checkout } from '../../base/checkout';
import { relativeTo } from '../../base/paths';
import { cloneFolder } from '../../base/project';
import { escapeRegExp } from '../../base/text';
import type { FileUse } from '../memory';
import { derivedId } from '../memory-id';
import { type FilePin, mergeRanges } from '../pins/pin';
import { withoutParts } from '../pins/surroundings';
import { isElsewhere, type Task } from './task';

/** What a task did in one project, in any number of its checkouts. */
export interface TaskPart {
  /** Undefined for a repository that Grove does not know yet. */
  project?: string;
  checkouts: Checkout[];
  /** With this project's files and commands only, and paths relative to it. */
  task: Task;
  /** A path of the whole task as this part has it. Undefined if it is another part's. */
  ownPath(path: string): string | undefined;
}

/** A file that was edited in two worktrees is one file of the project. */
function mergeByPath<Item extends { path: string }>(
  items: readonly Item[],
  ownPath: TaskPart['ownPath'],
  merge: (first: Item, second: Item) => Item,
): Item[] {
  const merged = new Map<string, Item>();
  for (const item of items) {
    const path = ownPath(item.path);
    const known = path && merged.get(path);
    if (path) merged.set(path, { ...(known ? merge(known, item) : item), path });
  }
  return [...merged.values()];
}

function mergePins(first: FilePin, second: FilePin): FilePin {
  if (first.deleted || second.deleted) return second;
  // Once a worktree is merged, a follow-up may edit the same lines again in the main checkout.
  const replaced = new Set(second.blocks.flatMap(({ removed }) => removed));
  const kept = first.blocks.flatMap((block) => withoutParts(block, replaced));
  const blocks = [...kept, ...second.blocks].map((block) => [JSON.stringify(block), block] as const);
  return { ...second, blocks: [...new Map(blocks).values()] };
}

function mergeUses(first: FileUse, second: FileUse): FileUse {
  if (first.action === second.action) return { ...second, lines: mergeRanges([...first.lines, ...second.lines]) };
  return second.action === 'read' ? first : second;
}

/** Makes `.worktrees/fix/src/a.js` in a sentence the `src/a.js` that it is to later sessions. */
function prefixRemover(home: string | undefined, checkouts: readonly Checkout[]): (text: string) => string {
  const prefixes = checkouts.flatMap(({ root }) =>
    root === home ? [] : [root, (home && relativeTo(home, root)) || root],
  );
  if (prefixes.length === 0) return (text) => text;
  const any = prefixes
    .sort((a, b) => b.length - a.length)
    .map(escapeRegExp)
    .join('|');
  const pattern = new RegExp(`(?<![\\w./-])(?:${any})/(?=[\\w.@])`, 'g');
  return (text) => text.replace(pattern, '');
}

function partIn(task: Task, project: string | undefined, checkouts: Checkout[]): TaskPart {
  const isHome = project === task.project;
  const roots = (task.checkouts ?? []).map(({ root }) => root).sort((a, b) => b.length - a.length);
  const isOwn = (root?: string) => checkouts.some((checkout) => checkout.root === root);
  function ownPath(path: string): string | undefined {
    if (!isElsewhere(path)) return isHome ? path : undefined;
    const root = roots.find((folder) => relativeTo(folder, path) !== undefined);
    return root && isOwn(root) ? relativeTo(root, path) : undefined;
  }
  const shorten = prefixRemover(task.root, checkouts);
  const [first] = checkouts;
  const changedIn = checkouts.find(({ root }) =>
    task.changed.some(({ path }) => isElsewhere(path) && ownPath(path) === relativeTo(root, path)),
  );
  const branchIn = changedIn ?? (isHome ? undefined : first);
  const part: Task = {
    ...task,
    id: isHome || !first ? task.id : derivedId(task.id, cloneFolder(first)),
    branch: branchIn ? branchIn.git?.branch : task.branch,
    answers: task.answers.map((answer) => ({ ...answer, text: shorten(answer.text) })),
    findings: task.findings.map(shorten),
    subagentFindings: task.subagentFindings?.map(shorten),
    files: mergeByPath(task.files, ownPath, mergeUses),
    changed: mergeByPath(task.changed, ownPath, mergePins),
    cited: mergeByPath(task.cited, ownPath, mergePins),
    commands: task.commands.filter(({ root }) => !root || isOwn(root)),
  };
  return { project, checkouts, task: part, ownPath };
}

/** One part for each project that the task used, and first one for the project that it was asked in. */
export function splitTask(task: Task, findProject: (checkout: Checkout) => string | undefined): TaskPart[] {
  const groups = new Map<string, { project?: string; checkouts: Checkout[] }>();
  if (task.project) groups.set(task.project, { project: task.project, checkouts: [] });
  for (const checkout of task.checkouts ?? []) {
    const project = checkout.root === task.root ? task.project : findProject(checkout);
    const key = project ?? checkout.git?.remote ?? cloneFolder(checkout);
    groups.set(key, { project, checkouts: [...(groups.get(key)?.checkouts ?? []), checkout] });
  }
  return [...groups.values()].map(({ project, checkouts }) => partIn(task, project, checkouts));
}

/** Running a command in the plain folder above some repositories is no use of that folder's own project. */
const isUsed = ({ checkouts, task }: TaskPart): boolean => task.files.length > 0 || checkouts.some(({ git }) => git);

/** The parts that the task was about: where it changed files, or else cited them, or else read them, or else ran. */
export function subjectParts(parts: readonly TaskPart[], home: string): TaskPart[] {
  const changing = parts.filter(({ task }) => task.files.some(({ action }) => action !== 'read'));
  const citing = parts.filter(({ task }) => task.cited.length > 0);
  if (changing.length + citing.length > 0) return changing.length > 0 ? changing : citing;
  const main =
    parts.find(({ task }) => task.files.length > 0) ??
    parts.find(isUsed) ??
    parts.find(({ project }) => project === home);
  return main ? [main] : [];
}

/** The checkouts of other projects that a part's text may tell of. A guessed worktree may have been another project too. */
export const otherCheckouts = (part: TaskPart, parts: readonly TaskPart[]): Checkout[] => [
  ...parts.filter((other) => other !== part && isUsed(other)).flatMap(({ checkouts }) => checkouts),
  ...part.checkouts.flatMap(({ root, lost }) => (lost === 'guessed' ? { root } : [])),
];

/** Whether a memory of the whole task, as older versions made them, holds this part's files already. */
export const isCoveredBy = ({ checkouts, task }: TaskPart, paths: readonly string[]): boolean =>
  paths.some((path) =>
    checkouts.some(
      ({ root }) => !!task.root && relativeTo(task.root, root) && relativeTo(root, resolve(task.root, path)),
    ),
  );
