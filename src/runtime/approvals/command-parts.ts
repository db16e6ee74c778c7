// Splits a shell command into the parts that each need approval. Syntax that is not listed here is never approved in
// advance.
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { SyntaxNode } from 'unbash';
import { realPath } from '../../base/files';
import { joinPath, type ShellWord, type SimpleCommand } from '../../base/shell/command';
import { isDevice } from '../../base/shell/effects';
import { parseShell, type ShellSubset } from '../../base/shell/parse';
import { isWithin } from '../sandbox/access';

/** One run of one program. */
export interface CommandPart {
  /** The assignments and wrappers that change what the program can do, as in `sudo` or `PATH=bin`. */
  prefix: ShellWord[];
  program: string;
  args: ShellWord[];
  /** It runs in another folder than the agent's, or is given input, so its words alone do not say what it does. */
  hasContext: boolean;
}

export interface Folders {
  cwd: string;
  roots: readonly string[];
}

/** Missing are functions, arrays, and arithmetic and `[[`, which run the commands in a variable's value. */
const PLAIN_SYNTAX = new Set(
  `Script Statement CompoundList Command Pipeline AndOr Subshell BraceGroup Redirected If Elif While Case CaseItem
  Word Literal Glob SingleQuoted DoubleQuoted AnsiCQuoted SimpleExpansion BraceExpansion
  Redirect FileDescriptor HereString HereDoc HereDocDelimiter HereDocBody`.split(/\s+/),
);

function isPlainSyntax(node: SyntaxNode): boolean {
  switch (node.type) {
    case 'CommandExpansion':
    case 'ProcessSubstitution':
      return node.script !== undefined;
    case 'ParameterExpansion':
      return /^\$\{\w+\}$/.test(node.text);
    case 'Assignment':
      return !node.index && !node.append;
    case 'For':
      // A loop assigns its variable, and programs act on such names as PATH and http_proxy.
      return /^[a-z][a-z\d]*$/.test(node.name.text);
    default:
      return PLAIN_SYNTAX.has(node.type);
  }
}

const PLAIN_SHELL: ShellSubset = {
  hasSyntax: isPlainSyntax,
  // Other shells have other syntax, and other options load files.
  hasInnerScript: ({ program, args }) =>
    /^(?:ba)?sh$/.test(program) && args.length === 2 && /^-[eux]*c$/.test(args[0]?.text ?? ''),
};

const HARMLESS_VARIABLES = `CI NO_COLOR FORCE_COLOR TERM COLUMNS LANG LC_ALL TZ NODE_ENV DEBUG RUST_BACKTRACE RUST_LOG
  CGO_ENABLED GOOS GOARCH PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE`.split(/\s+/);

/** What may stand before a program without changing what it can do. */
const HARMLESS_PREFIX = new RegExp(
  `^(?:(?:${[
    `(?:${HARMLESS_VARIABLES.join('|')})=[\\w.,:*=-]*`,
    '(?:GIT_|GH_)?PAGER=(?:cat)?',
    'env|command|time|nohup',
    'nice(?: -n \\d+)?',
    'timeout [\\d.]+[smh]?',
    'xargs(?: -[0r]| -[nLP] ?\\d+| -I ?\\{\\})*',
  ].join('|')}) )*$`,
);

/** The words as one line for a pattern to match, in which no word can pass for two, nor a variable for its value. */
export const asLine = (words: readonly ShellWord[]): string =>
  words.map(({ text, isLiteral }) => `${(isLiteral || text === '{}') && /^\S+$/.test(text) ? text : '\0'} `).join('');

const isProgramName = (name: string) => /^(?:\[|(?:~\/)?[\w@+./:-]+)$/.test(name);
/** Bash opens a connection for such a name. */
const isPlainInput = ({ text, isLiteral }: ShellWord) => isLiteral && !/^\/dev\/(?:tcp|udp)\//.test(text);

function isInProject(folder: string | undefined, { cwd, roots }: Folders): boolean {
  return folder !== undefined && roots.some((root) => isWithin(root, realPath(resolve(cwd, folder))));
}

/** A `cd` may be skipped, be repeated, do nothing behind a wrapper, or start elsewhere because the last one failed. */
const isCertainMove = ({ prefix, isConditional, folder = '' }: SimpleCommand, { cwd }: Folders) =>
  prefix.length === 0 && !isConditional && existsSync(resolve(cwd, folder));

/** Reads `git --no-pager -C lib log` as `git log`, run in `lib`. */
function withoutGitOptions(command: SimpleCommand): SimpleCommand {
  const { program, args, folder } = command;
  if (program !== 'git') return command;
  if (args[0]?.text === '--no-pager') return withoutGitOptions({ ...command, args: args.slice(1) });
  if (args[0]?.text !== '-C') return command;
  return withoutGitOptions({ ...command, args: args.slice(2), folder: joinPath(folder, args[1]) });
}

/**
 * Undefined if no rule can cover the command: it is not plain Bash, writes through a redirection, computes a program's
 * name, or runs something outside the project.
 */
export function commandParts(script: string, folders: Folders): CommandPart[] | undefined {
  // Bash and the parser may read a control character differently, or a word that goes on after a backslash and a newline.
  if (/[^\P{Cc}\n\t]|(?<![ \t])\\\n/u.test(script)) return undefined;
  const commands = parseShell(script, PLAIN_SHELL);
  if (!commands) return undefined;
  const parts: CommandPart[] = [];
  for (const command of commands.map(withoutGitOptions)) {
    const { program, args, folder = '', inputs, outputs } = command;
    const prefix = HARMLESS_PREFIX.test(asLine(command.prefix)) ? [] : command.prefix;
    if (!outputs.every(isDevice) || !inputs.every(isPlainInput)) return undefined;
    if (!isInProject(command.folder, folders)) return undefined;
    if (program === 'cd' && !isCertainMove(command, folders)) return undefined;
    if (prefix.length === 0 && ['', 'cd', 'true', ':'].includes(program)) continue;
    if (!isProgramName(program)) return undefined;
    const isElsewhere = realPath(resolve(folders.cwd, folder)) !== folders.cwd;
    parts.push({ prefix, program, args, hasContext: isElsewhere || command.hasInput === true });
  }
  return parts;
}
