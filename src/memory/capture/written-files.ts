// Which of the files that differ were written by a turn's commands, judged by the time of each file's last change.
import { lstatSync, type Stats } from 'node:fs';
import { join } from 'node:path';
import { projectPath } from '../../base/place';
import type { SimpleCommand } from '../../base/shell/command';
import { shellEffect } from '../../base/shell/effects';
import { parseShell } from '../../base/shell/parse';
import { changedPaths, mentionedPaths } from '../../base/shell/paths';
import { isPinnable } from '../pins/pin-changes';
import { mayHaveEdited, type Step } from './step';

/** Some adapters report several calls at once, when the last has run. */
const BURST_MS = 250;
/** File times come from a coarser clock than `Date.now()`, and may lag behind it. */
const CLOCK_SLACK_MS = 15;
const GIT_REWRITES_FILES = /\bgit\b[^;&|]* (?:stash|pull|rebase|merge|checkout|switch|restore|reset|cherry-pick)\b/;

export function statFile(root: string, path: string): Stats | undefined {
  try {
    const stats = lstatSync(join(root, path), { throwIfNoEntry: false });
    return stats?.isFile() ? stats : undefined;
  } catch {
    return undefined;
  }
}

/** A step keeps only the start of a long script. */
const isCutShort = (command: string) => command.endsWith('…');

/** When each command ran that may have written files, or had git write them: from the step before it to its result. */
function commandWindows(steps: readonly Step[]) {
  return steps.flatMap((step, index) => {
    if (step.type !== 'tool' || !step.command || step.effect === 'read-only') return [];
    const { command, at } = step;
    const edits: boolean = mayHaveEdited(step);
    const runsGit = edits ? GIT_REWRITES_FILES.test(command) : /\b(?:git|gh)\b/.test(command) || isCutShort(command);
    const before = steps.slice(0, index).findLast((earlier) => earlier.at <= at - BURST_MS);
    const from = before?.at ?? (steps[0]?.type === 'prompt' ? steps[0].at : at - 60_000);
    const window = { command, parsed: parseShell(command), edits, runsGit, from: from - CLOCK_SLACK_MS, to: at + 1 };
    return edits || runsGit ? window : [];
  });
}

/** Whether a command may write files that it does not name, as a script or a glob does. */
function writesUnnamed(command: SimpleCommand, cwd: string): boolean {
  const program = { ...command, outputs: [] };
  if (command.outputs.some(({ isLiteral }) => !isLiteral)) return true;
  if (shellEffect([program]) !== 'may-edit') return false;
  return changedPaths([program], cwd).length === 0 || command.args.some(({ isLiteral }) => !isLiteral);
}

/**
 * - `yes`: it was written while a command ran, or a command that edits has named it.
 * - `maybe`: git has rewritten it since, and a command could have written it without naming it.
 */
export type Written = 'yes' | 'maybe' | 'no';

export interface WrittenFiles {
  /** When the first command that may have edited began. */
  since: number;
  commands: SimpleCommand[];
  /** One of them may have stashed the uncommitted files, as `pull` and `rebase` do unasked for some users. */
  mayStash: boolean;
  named: ReadonlySet<string>;
  /** The files that the turn's tools have changed. */
  edited: string[];
  /** `isPast`: the change is in a commit or a stash that the checkout has since left. */
  judge(path: string, isPast?: boolean): Written;
}

/** Undefined if no command may have edited. `changedByOthers` gives the files that other sessions' tools changed. */
export function writtenFiles(
  root: string,
  cwd: string,
  steps: readonly Step[],
  changedByOthers: (since: number) => ReadonlySet<string>,
): WrittenFiles | undefined {
  const windows = commandWindows(steps);
  const editing = windows.filter(({ edits }) => edits);
  if (editing.length === 0) return undefined;
  const since = Math.min(...editing.map(({ from }) => from));
  const edited = new Map<string, number>();
  for (const step of steps) for (const { path } of step.type === 'tool' ? step.changes : []) edited.set(path, step.at);
  const others = changedByOthers(since);
  const named = new Set(
    editing
      .flatMap(({ command, parsed }) => mentionedPaths(command, parsed, cwd).paths)
      .flatMap((path) => projectPath(root, cwd, path) ?? []),
  );
  const hasUnnamed = editing.some(
    ({ command, parsed }) => isCutShort(command) || (parsed?.some((one) => writesUnnamed(one, cwd)) ?? true),
  );

  function judge(path: string, isPast = false): Written {
    if (!isPinnable(path)) return 'no';
    const time = statFile(root, path)?.ctimeMs;
    if (time === undefined ? !isPast : time < since) return 'no';
    const ifNamed = named.has(path) ? 'yes' : 'no';
    // A later edit with a tool hides when a command wrote the file.
    if (time && time <= (edited.get(path) ?? 0) + 1) return ifNamed;
    const window = windows.find(({ from, to }) => time && from <= time && time <= to);
    if (!window && !isPast) return 'no';
    if (named.has(path) || others.has(path)) return ifNamed;
    if (window && !window.runsGit) return 'yes';
    return hasUnnamed && !edited.has(path) ? 'maybe' : 'no';
  }

  const commands = windows.flatMap(({ parsed }) => parsed ?? []);
  const mayStash = windows.some(({ command }) => /stash|pull|rebase/.test(command) || isCutShort(command));
  return { since, commands, mayStash, named, edited: [...edited.keys()], judge };
}
