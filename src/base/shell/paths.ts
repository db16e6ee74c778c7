// The files that a script changes or mentions, as far as its text tells.
import { existsSync } from 'node:fs';
import { isAbsolute, resolve } from 'node:path';
import {
  type CommandArguments,
  hasOption,
  joinPath,
  MAX_PATH_LENGTH,
  type ShellWord,
  type SimpleCommand,
  splitArguments,
  withGitSubcommand,
} from './command';
import { isDevice, SED_VALUE_OPTIONS } from './effects';

/**
 * The folder in which a script began. Claude Code's shell outlives each command, and after `cd src && …` it reports
 * `src` as the working folder, so following that `cd` once more would lead to `src/src`.
 */
export function startFolder(commands: readonly SimpleCommand[], cwd: string): string {
  const last = commands.at(-1)?.folder;
  if (!last || last === '.' || isAbsolute(last)) return cwd;
  const start = resolve(cwd, ...last.split('/').map((part) => part && '..'));
  return resolve(start, last) === resolve(cwd) && !existsSync(resolve(cwd, last)) ? start : cwd;
}

function absolutePaths(start: string, folder: string | undefined, words: readonly (ShellWord | undefined)[]): string[] {
  return words.flatMap((word) => joinPath(folder, word) ?? []).map((path) => resolve(start, path));
}

interface Writer {
  valueOptions?: string[];
  /** The arguments that name the files which it writes, moves or deletes. */
  files(args: CommandArguments): (ShellWord | undefined)[];
}

const everyOperand: Writer = { files: ({ operands }) => operands };
const unlessDryRun: Writer = { files: (args) => (hasOption(args, 'n', 'dry-run', 'cached') ? [] : args.operands) };

const WRITERS = new Map<string, Writer>([
  ['rm', everyOperand],
  ['mv', everyOperand],
  ['tee', everyOperand],
  ['git rm', unlessDryRun],
  ['git mv', unlessDryRun],
  ['cp', { valueOptions: ['t'], files: ({ options, operands }) => [options.get('t') ?? operands.at(-1)] }],
  ['sort', { valueOptions: ['o', 'output'], files: ({ options }) => [options.get('o'), options.get('output')] }],
  [
    'sed',
    {
      valueOptions: SED_VALUE_OPTIONS,
      files(args) {
        if (!hasOption(args, 'i', 'I', 'in-place')) return [];
        // BSD's sed takes the backup suffix as a word of its own.
        const hasSuffix = /^(?:\.(?:bak|orig))?$/.test(args.operands[0]?.text ?? '');
        const operands = args.operands.slice(Number(hasSuffix));
        return hasOption(args, ...SED_VALUE_OPTIONS) ? operands : operands.slice(1);
      },
    },
  ],
]);

export interface ChangedPath {
  /** Absolute. */
  path: string;
  /** Such as `git rm`. Undefined for a redirection. */
  program?: string;
  isRecursive?: boolean;
}

/** What a script has certainly written, moved or deleted if it succeeded. Takes the result of `parseShell`. */
export function changedPaths(commands: readonly SimpleCommand[] = [], cwd: string): ChangedPath[] {
  const start = startFolder(commands, cwd);
  return commands.flatMap((command): ChangedPath[] => {
    if (command.isConditional) return [];
    const outputs = command.outputs.filter((file) => !isDevice(file));
    const redirected = absolutePaths(start, command.folder, outputs).map((path) => ({ path }));
    const { program, args, folder } = withGitSubcommand(command);
    const writer = WRITERS.get(program);
    if (!writer) return redirected;
    const split = splitArguments(args, writer.valueOptions);
    // Git expands a glob itself, even a quoted one.
    const files = writer.files(split).filter((file) => file && !isDevice(file) && !/[*?]/.test(file.text));
    const isRecursive = hasOption(split, 'r', 'R', 'recursive');
    return [...redirected, ...absolutePaths(start, folder, files).map((path) => ({ path, program, isRecursive }))];
  });
}

export interface CommandPaths {
  program: string;
  /** Absolute. Undefined if unknown. */
  folder?: string;
  /** Its arguments and redirections as absolute paths, whether or not they are files. */
  paths: string[];
}

/** Where each command of a script runs, and what it is given. Takes the result of `parseShell`. */
export function commandPaths(commands: readonly SimpleCommand[] = [], cwd: string): CommandPaths[] {
  const start = startFolder(commands, cwd);
  return commands.map(withGitSubcommand).map(({ program, folder, args, inputs, outputs }) => ({
    program,
    folder: folder && resolve(start, folder),
    paths: absolutePaths(start, folder, [...args, ...inputs, ...outputs.filter((file) => !isDevice(file))]),
  }));
}

export interface Mentions {
  /** Absolute. Most are not files at all. */
  paths: string[];
  /** The folders that the script's commands run in. */
  folders: string[];
  /** Paths whose start is unknown, because they begin with an expansion or follow `cd "$DIR"`. */
  unresolved: string[];
  /** The script has more words than were looked at. */
  isPartial: boolean;
}

/** In characters of all paths together. Each relative `cd` lengthens every later path, so words are no measure. */
const MAX_MENTIONED_LENGTH = 500_000;
const WORD_OR_STRING = /'[^']*'|"[^"]*"|[^\s<>()='"]+/g;
const WORD_WITH_SLASH = /(?<![^\s<>()='"`,;&|])[^\s<>()='"`,;&|/]*\/[^\s<>()='"`,;&|]*/g;

/**
 * Everything in a script that could be a path. This is for keeping excluded folders out, so it errs toward too many:
 * beside the parsed words it scans the raw text, which finds paths in inline programs, in here-documents, and in
 * scripts that are not valid Bash.
 */
export function mentionedPaths(script: string, commands: readonly SimpleCommand[] = [], cwd: string): Mentions {
  const paths = new Set<string>();
  const folders = new Set([cwd]);
  const unresolved = new Set<string>();
  let room = MAX_MENTIONED_LENGTH;
  function add(folder: string | undefined, text: string): void {
    if (text.length > MAX_PATH_LENGTH || room < 0) return;
    room -= (folder ?? cwd).length + text.length;
    if (text.includes('/') && (folder === undefined || /^[$~`{]/.test(text))) unresolved.add(text);
    paths.add(resolve(folder ?? cwd, text));
  }
  function enter(path: string): string {
    if (path.length > MAX_PATH_LENGTH) return cwd;
    folders.add(path);
    return path;
  }

  const start = startFolder(commands, cwd);
  for (const command of new Set([...commands, ...commands.map(withGitSubcommand)])) {
    const folder = command.folder === undefined ? undefined : enter(resolve(start, command.folder));
    for (const { text } of [...command.args, ...command.inputs, ...command.outputs]) add(folder, text);
  }

  let folder = cwd;
  for (const piece of script.slice(0, MAX_MENTIONED_LENGTH).split(/[;&|\n]+/)) {
    if (room < 0) break;
    const [first, ...rest] = (piece.match(WORD_OR_STRING) ?? []).map((word) => word.replace(/^['"]|['"]$/g, ''));
    for (const text of [...rest, ...(piece.match(WORD_WITH_SLASH) ?? [])]) add(folder, text);
    if (first === 'cd') folder = enter(resolve(folder, rest[0] ?? '/'));
  }
  const isPartial = room < 0 || script.length > MAX_MENTIONED_LENGTH;
  return { paths: [...paths], folders: [...folders], unresolved: [...unresolved], isPartial };
}
