// A step is an event as it may be stored: redacted, with paths relative to their checkouts, and code as hashes only.
import { resolve } from 'node:path';
import type { Checkout } from '../../base/checkout';
import { type CheckoutFile, locateFile, withExclusionsOf } from '../../base/checkout-finder';
import type { FileChange, FileRead, Hunk, SessionEvent, ToolUse } from '../../base/events';
import type { Place } from '../../base/place';
import { redact } from '../../base/redact';
import type { SimpleCommand } from '../../base/shell/command';
import { type ShellEffect, shellEffect } from '../../base/shell/effects';
import { parseShell } from '../../base/shell/parse';
import { changedPaths } from '../../base/shell/paths';
import { clip, oneLine } from '../../base/text';
import { type Block, isLineNumber, type LineRange } from '../pins/pin';
import { isPinnable, type PinnedEdit, pinHunks } from '../pins/pin-changes';
import { type Excerpt, makeExcerpt, type Reading } from '../pins/pin-citations';
import type { CurrentFile } from '../pins/surroundings';
import type { CheckoutFiles } from '../pins/working-files';
import { touchesExcluded } from './off-limits';
import { ownWords, withoutFences } from './own-words';
import { usedCheckouts } from './used-checkouts';

export { ownWords };

export interface InCheckout {
  path: string;
  /** The checkout that `path` is relative to. Without it, that of the turn's prompt. */
  root?: string;
}

interface ReadStep extends Reading, InCheckout {
  lines?: LineRange;
}

export interface ChangeStep extends InCheckout {
  created?: boolean;
  deleted?: boolean;
  movedFrom?: string;
  edits: PinnedEdit[];
  /** For an edit made through the shell: maps the task's earlier blocks in this file to the new ones. Never stored. */
  repin?: (earlier: readonly Block[]) => Block[];
}

export interface Removal extends InCheckout {
  /** Git tracked this file, so it is not a temporary file or a build's output. */
  tracked: boolean;
}

export interface ToolStep {
  type: 'tool';
  name: string;
  reads: ReadStep[];
  changes: ChangeStep[];
  /** Those that it worked in, or showed something of. */
  checkouts?: Checkout[];
  /** The first line only, shortened and redacted. */
  command?: string;
  /** Of the whole command. */
  effect?: ShellEffect;
  removals?: Removal[];
  failed?: boolean;
  error?: string;
  background?: string;
  /** It touched a folder that the user has excluded. */
  excluded?: boolean;
}

type StepBody =
  | {
      type: 'prompt';
      text: string;
      origin: 'human' | 'wake' | 'peer';
      /** It stood in `<private>` tags from start to end. */
      isPrivate?: boolean;
      resumes?: string;
      project: string;
      root?: string;
      branch?: string;
    }
  | { type: 'say' | 'stop'; text: string }
  | { type: 'call' | 'interrupt' }
  | { type: 'rewind'; turns: string[] }
  | ToolStep;

export type Step = StepBody & { turn: string; agent?: string; at: number };

/** Whether a step ran a command that may have edited source files. */
export const mayHaveEdited = (step: Step): step is Step & ToolStep & { command: string } =>
  step.type === 'tool' && !!step.command && (step.effect ?? 'may-edit') === 'may-edit';

const MAX_PROMPT = 4000;
const MAX_MESSAGE = 12_000;
const MAX_COMMAND = 240;
const MAX_EXCERPT = 300_000;

/** On Windows, agents write a folder as `C:\shop`, as `C:/shop` and, in Git Bash, as `/c/shop`. */
export function withoutRoot(text: string, root: string): string {
  if (!/^[a-z]:\\/i.test(root)) return text.replaceAll(`${root}/`, '');
  const slashed = `${root.replaceAll('\\', '/')}/`;
  const spellings = [`${root}\\`, slashed, `/${slashed.charAt(0).toLowerCase()}${slashed.slice(2)}`];
  return spellings.reduce((left, spelling) => left.replaceAll(spelling, ''), text);
}

/** Fenced code is left out, since it is mostly the content of a file. */
export async function storableText(text: string, { root }: Place, limit: number): Promise<string> {
  return (await redact(withoutRoot(withoutFences(ownWords(text)), root), limit)).trim();
}

/** Only the first line, since what follows is usually a script or a file's content. */
async function commandLine(command: string, place: Place): Promise<string> {
  const [first = '', more] = (await storableText(command.replaceAll('\\\n', ' '), place, 2000)).split('\n', 2);
  const writesText = /^(.*?\b(?:echo|printf) ).*( >>? *\S+.*)$/;
  return clip(oneLine(first.replace(writesText, '$1…$2') + (more === undefined ? '' : ' …')), MAX_COMMAND);
}

async function errorLine(output: string, place: Place): Promise<string> {
  const lines = (await storableText(output, place, 8000))
    .split('\n')
    .filter((line) => !/^\s*(Exit code:? \d+)?\s*$/.test(line));
  const firstError = lines.find((line) => /error|fail|cannot|not found|denied|no such|missing|fatal|panic/i.test(line));
  return clip(oneLine(firstError ?? lines.at(-1) ?? ''), MAX_COMMAND);
}

function readStep(file: CheckoutFile, { start = 1, text }: FileRead, currentFile?: () => CurrentFile): ReadStep {
  const {
    path,
    checkout: { root },
  } = file;
  if (!text || !isLineNumber(start)) return { path, root };
  let count = text.endsWith('\n') ? 0 : 1;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count++;
  const lines: LineRange = [start, start + count - 1];
  if (!currentFile || !isPinnable(path) || text.length > MAX_EXCERPT) return { path, root, lines };
  let excerpt: Excerpt | undefined;
  return {
    path,
    root,
    lines,
    // Most of what is read is never cited, so it is hashed only when asked for.
    get excerpt() {
      excerpt ??= makeExcerpt(path, text, start, currentFile);
      return excerpt;
    },
  };
}

/** The files that `rm` and `git rm` have deleted. */
function findRemovals(commands: readonly SimpleCommand[] | undefined, folder: string, place: Place): Removal[] {
  return changedPaths(commands, folder).flatMap(({ path: absolute, program, isRecursive }) => {
    const file = (program === 'rm' || program === 'git rm') && locateFile(place, folder, absolute);
    if (!file || !isPinnable(file.path)) return [];
    return { path: file.path, root: file.checkout.root, tracked: program === 'git rm' && !isRecursive };
  });
}

export async function toolStep(
  tool: ToolUse,
  cwd: string,
  place: Place,
  files: CheckoutFiles | undefined,
  at: number,
): Promise<ToolStep> {
  const { name, command, failed, background, reads = [], changes = [] } = tool;
  const folder = resolve(cwd, tool.folder ?? '');
  const commands = command ? parseShell(command) : undefined;
  const checkouts = usedCheckouts(place, tool, cwd, commands);
  if (touchesExcluded(withExclusionsOf(place, checkouts), tool, cwd))
    return { type: 'tool', name, reads: [], changes: [], excluded: true };
  const currentFile = ({ checkout, path }: CheckoutFile, hunks?: readonly Hunk[]): CurrentFile => {
    const working = files?.(checkout);
    const text = hunks && working?.afterEdit ? working.afterEdit(path, hunks, at) : working?.(path);
    return { text, isLater: working?.isLater };
  };
  const changeStep = ({ path, movedTo, hunks, deleted }: FileChange): ChangeStep[] => {
    const target = locateFile(place, cwd, movedTo ?? path);
    if (!target) return [];
    const { root } = target.checkout;
    const edits = isPinnable(target.path) && !deleted ? pinHunks(target.path, hunks, currentFile(target, hunks)) : [];
    const created = (hunks[0]?.start === 1 && hunks[0].lines.every((line) => line[0] === '+')) || undefined;
    const change = { path: target.path, root, created, deleted, edits };
    const source = movedTo ? locateFile(place, cwd, path) : undefined;
    if (!source || source.checkout.root === root) return [{ ...change, movedFrom: source?.path }];
    return [{ path: source.path, root: source.checkout.root, deleted: true, edits: [] }, change];
  };
  const read = (shown: FileRead) => {
    const file = locateFile(place, cwd, shown.path);
    return file && !place.checkouts?.isTool(file.checkout)
      ? readStep(file, shown, files && (() => currentFile(file)))
      : [];
  };
  const removals = failed ? [] : findRemovals(commands, folder, place);
  return {
    type: 'tool',
    name,
    reads: failed ? [] : reads.flatMap(read),
    changes: failed ? [] : changes.flatMap(changeStep),
    checkouts: checkouts.length > 0 ? checkouts : undefined,
    command: command && (await commandLine(command, place)),
    effect: command ? shellEffect(commands, place.root) : undefined,
    removals: removals.length > 0 ? removals : undefined,
    failed,
    error: command && failed ? await errorLine(tool.error ?? '', place) : undefined,
    background,
  };
}

/**
 * Without `files` no file is opened, which is quicker, but the step's reads cannot be pinned if an
 * answer cites them.
 */
export async function toStep(event: SessionEvent, place: Place, files?: CheckoutFiles): Promise<Step | undefined> {
  const when = { turn: event.turn ?? '', agent: event.agent, at: event.at };
  switch (event.type) {
    case 'prompt': {
      const { origin, resumes, branch = place.branch } = event;
      const text = origin === 'human' ? await storableText(event.text, place, MAX_PROMPT) : '';
      const isPrivate = (!text && /<private\s*>/i.test(event.text)) || undefined;
      return {
        ...when,
        type: 'prompt',
        text,
        origin,
        isPrivate,
        resumes,
        project: place.project,
        root: place.root,
        branch,
      };
    }
    case 'say':
    case 'stop':
      return { ...when, type: event.type, text: await storableText(event.text ?? '', place, MAX_MESSAGE) };
    case 'beforeTool':
      return { ...when, type: 'call' };
    case 'afterTool':
      return { ...when, ...(await toolStep(event.tool, event.cwd, place, files, event.at)) };
    case 'rewind':
      return { ...when, type: 'rewind', turns: event.turns };
    case 'interrupt':
      return { ...when, type: 'interrupt' };
    default:
      return undefined;
  }
}
