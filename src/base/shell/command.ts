// A parsed shell command, and how to read its arguments.
import { posix, win32 } from 'node:path';
import { parseArgs } from 'node:util';

export interface ShellWord {
  /** Without quotes and escapes. An expansion such as `$HOME` or `*.js` stays as it was written. */
  text: string;
  /** False if only running the command would give its value: it holds a variable, a glob, `$(…)` or a leading `~`. */
  isLiteral: boolean;
  /** It is not literal, but all in double quotes, and so stays one word. */
  isQuoted?: true;
}

/** One run of one program. */
export interface SimpleCommand {
  /** Assignments and wrappers before the program, as in `CI=1 timeout 60`. */
  prefix: ShellWord[];
  /** Without a system folder such as `/usr/bin/`. Empty where there are only assignments or redirections. */
  program: string;
  args: ShellWord[];
  /** Where it runs: absolute, or relative to where the script began. Undefined if unknown, as after `cd "$DIR"`. */
  folder: string | undefined;
  /** Files that it is given with `<`. */
  inputs: ShellWord[];
  /** Files that it writes with `>` and the like, including `/dev/null`. */
  outputs: ShellWord[];
  /** The text of its here-document or here-string. */
  stdin?: string;
  /** It, or a group around it, reads from a pipe or a redirection. */
  hasInput?: true;
  /** Unless redirected, its output is shown to the caller, piped to the next command, or used in some other way. */
  stdout: 'shown' | 'piped' | 'consumed';
  /** The script can succeed without running it: it is in a branch, a loop or a function, or follows `||`. */
  isConditional: boolean;
}

export interface CommandArguments {
  /** Each option's name without dashes, and its value if it has one. `-rf` gives `r` and `f`. */
  options: Map<string, ShellWord | undefined>;
  operands: ShellWord[];
}

function tokenize(args: readonly ShellWord[], valueOptions: readonly string[]) {
  const options = Object.fromEntries(valueOptions.map((name) => [name, { type: 'string' } as const]));
  return parseArgs({ args: args.map(({ text }) => text), options, strict: false, tokens: true }).tokens;
}

/** `valueOptions` names the options that take a value, which would otherwise be counted as an operand. */
export function splitArguments(args: readonly ShellWord[], valueOptions: readonly string[] = []): CommandArguments {
  const split: CommandArguments = { options: new Map(), operands: [] };
  for (const token of tokenize(args, valueOptions)) {
    const word = args[token.index + Number(token.kind === 'option' && token.inlineValue === false)];
    if (token.kind === 'positional' && word) split.operands.push(word);
    if (token.kind === 'option')
      split.options.set(token.name, word && token.value !== undefined ? { ...word, text: token.value } : undefined);
  }
  return split;
}

/** For programs such as `sudo` and `git`, whose own options end at the first operand. */
export function splitLeadingOptions(
  args: readonly ShellWord[],
  valueOptions: readonly string[] = [],
): CommandArguments {
  if (!args[0]?.text.startsWith('-')) return { options: new Map(), operands: [...args] };
  const end = tokenize(args, valueOptions).find(({ kind }) => kind === 'positional')?.index ?? args.length;
  return { options: splitArguments(args.slice(0, end), valueOptions).options, operands: args.slice(end) };
}

export const hasOption = ({ options }: CommandArguments, ...names: string[]): boolean =>
  names.some((name) => options.has(name));

/** Linux opens no longer path. */
export const MAX_PATH_LENGTH = 4096;

/** The path that a word names when seen from `folder`, or undefined if that cannot be known. */
export function joinPath(folder: string | undefined, word: ShellWord | undefined): string | undefined {
  if (!word?.isLiteral || !word.text || word.text.length > MAX_PATH_LENGTH) return undefined;
  // Windows' rule accepts the absolute paths of both systems.
  if (win32.isAbsolute(word.text)) return word.text;
  return folder === undefined || folder.length > MAX_PATH_LENGTH ? undefined : posix.join(folder, word.text);
}

/** Reads `git -C lib rm a.js` as the program `git rm`, run in `lib`. Any other command is returned as it is. */
export function withGitSubcommand(command: SimpleCommand): SimpleCommand {
  if (command.program !== 'git') return command;
  const leading = splitLeadingOptions(command.args, ['C', 'c', 'git-dir', 'work-tree', 'namespace']);
  const [subcommand, ...args] = leading.operands;
  let folder = hasOption(leading, 'git-dir', 'work-tree') ? undefined : command.folder;
  const ownArgs = command.args.slice(0, command.args.length - leading.operands.length);
  for (const [index, { text }] of ownArgs.entries()) if (text === '-C') folder = joinPath(folder, ownArgs[index + 1]);
  return subcommand ? { ...command, program: `git ${subcommand.text}`, args, folder } : command;
}
