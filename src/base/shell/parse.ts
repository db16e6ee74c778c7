// Turns a shell script into the flat list of commands that it runs. unbash does the parsing; nothing is executed.
import { runInNewContext } from 'node:vm';
import {
  type Command,
  type CommandArgument,
  forEachChild,
  parse,
  type Redirection,
  type SyntaxNode,
  type WordPart,
} from 'unbash';
import { joinPath, type ShellWord, type SimpleCommand, splitArguments } from './command';
import { findActions, innerScript, programName, unwrapCommand } from './wrappers';

const MAX_SCRIPT_LENGTH = 100_000;
const MAX_COMMANDS = 1000;
/** Each `$(…)` or `bash -c` inside another scans its text again. */
const MAX_NESTED_SCRIPTS = 8;
/** unbash takes seconds over some long scripts, such as thousands of unclosed `$(`, before their depth can be seen. */
const TIMEOUT_MS = 200;
/** A timeout costs about a millisecond, and no script this short needs one. */
const MAX_UNTIMED_LENGTH = 1000;

/** The part of Bash that a caller is prepared for. A script that goes beyond it counts as not valid. */
export interface ShellSubset {
  hasSyntax(node: SyntaxNode): boolean;
  /** For a command that hands a script to a shell, such as `bash -c`. */
  hasInnerScript(command: SimpleCommand): boolean;
}

/** What a command inherits from the syntax around it. */
interface Scope extends Pick<SimpleCommand, 'prefix' | 'stdout' | 'hasInput' | 'isConditional'> {
  subset?: ShellSubset;
  /** Shared by all commands of one shell process, so that a `cd` reaches those after it. */
  shell: { folder: string | undefined };
  depth: number;
  /** Shared by all scopes. */
  result: { commands: SimpleCommand[]; isValid: boolean };
}

const subshell = (scope: Scope): Scope => ({ ...scope, shell: { ...scope.shell } });

function isLiteralPart(part: WordPart): boolean {
  if (part.type === 'DoubleQuoted') return part.parts.every(isLiteralPart);
  return part.type === 'Literal' || part.type === 'SingleQuoted' || part.type === 'AnsiCQuoted';
}

function toWord(node: CommandArgument): ShellWord {
  if (node.type === 'Assignment') {
    if (node.value.type !== 'Word') return { text: node.text, isLiteral: false };
    const value = toWord(node.value);
    return { ...value, text: `${node.name}${node.append ? '+' : ''}=${value.text}` };
  }
  // On Windows the shell may be PowerShell, where the backslash in `src\a.js` is not an escape.
  const isWindowsPath = process.platform === 'win32' && !node.parts && /\\\w/.test(node.text);
  const isLiteral = !node.text.startsWith('~') && (node.parts ?? []).every(isLiteralPart);
  const isQuoted = !isLiteral && node.parts?.every(({ type }) => type === 'DoubleQuoted') && !node.text.includes('$@');
  return { text: isWindowsPath ? node.text : node.value, isLiteral, ...(isQuoted && { isQuoted }) };
}

/** A command with no program yet. */
function redirectedCommand(redirects: readonly Redirection[], scope: Scope): SimpleCommand {
  const { prefix, stdout, isConditional, shell } = scope;
  const command: SimpleCommand = {
    prefix,
    program: '',
    args: [],
    folder: shell.folder,
    inputs: [],
    outputs: [],
    stdout,
    isConditional,
  };
  for (const redirect of redirects) {
    if (redirect.type === 'HereDoc') command.stdin = redirect.body.text;
    else if (redirect.type === 'HereString') command.stdin = redirect.target?.value;
    else if (redirect.target) {
      const copiesDescriptor = redirect.operator.endsWith('&') && /^\d*-?$/.test(redirect.target.value);
      const files = redirect.operator.includes('>') ? command.outputs : command.inputs;
      if (!copiesDescriptor) files.push(toWord(redirect.target));
    }
  }
  if (scope.hasInput || command.stdin !== undefined || command.inputs.length > 0) command.hasInput = true;
  return command;
}

function visitCommand(node: Command, scope: Scope): void {
  // Substitutions in its words run before it does.
  forEachChild(node, (child) => visit(child, scope));
  const assignments = node.prefix.filter((part) => part.type === 'Assignment');
  const outer: SimpleCommand = {
    ...redirectedCommand(node.redirects, scope),
    prefix: [...scope.prefix, ...assignments.map(toWord)],
    program: node.name ? programName(toWord(node.name).text) : '',
    args: node.args.map(toWord),
  };
  const command = unwrapCommand(outer);
  const script = innerScript(command);
  const hasRedirects = outer.inputs.length + outer.outputs.length > 0;
  // The shell opens the files of redirections itself, in its own folder, before it starts any wrapper.
  if (hasRedirects && (script !== undefined || command.folder !== outer.folder)) {
    scope.result.commands.push(redirectedCommand(node.redirects, scope));
    Object.assign(command, { inputs: [], outputs: [], stdout: 'consumed' });
  }
  if (script !== undefined) {
    if (scope.subset?.hasInnerScript(command) === false) scope.result.isValid = false;
    const shell = command.program === 'eval' ? scope.shell : { folder: command.folder };
    const stdout = command.stdout === 'shown' ? 'shown' : 'consumed';
    visit(parse(script), { ...scope, prefix: command.prefix, stdout, hasInput: command.hasInput, shell });
    return;
  }
  scope.result.commands.push(command, ...findActions(command));
  if (['cd', 'pushd', 'popd'].includes(command.program)) {
    const [target] = splitArguments(command.args).operands;
    scope.shell.folder = /^(?:-|\+\d+)$/.test(target?.text ?? '') ? undefined : joinPath(command.folder, target);
  }
}

/** After a `cd` in code that may not have run, the folder is unknown. */
function visitConditional(node: SyntaxNode, scope: Scope): void {
  const branch = { ...subshell(scope), isConditional: true };
  visit(node, branch);
  if (branch.shell.folder !== scope.shell.folder) scope.shell.folder = undefined;
}

function visit(node: SyntaxNode, scope: Scope): void {
  const visitChildren = (inner: Scope) => forEachChild(node, (child) => visit(child, inner));
  if (scope.subset?.hasSyntax(node) === false) scope.result.isValid = false;
  switch (node.type) {
    case 'Script':
      if (node.errors?.length || scope.depth > MAX_NESTED_SCRIPTS) scope.result.isValid = false;
      else visitChildren({ ...scope, depth: scope.depth + 1 });
      break;
    case 'Command':
      visitCommand(node, scope);
      break;
    case 'Statement':
      visitChildren(node.background ? subshell(scope) : scope);
      break;
    case 'Subshell':
      visitChildren(subshell(scope));
      break;
    case 'CommandExpansion':
    case 'ArithmeticCommandExpansion':
    case 'ProcessSubstitution':
    case 'Coproc':
      visitChildren({ ...subshell(scope), stdout: 'consumed' });
      break;
    case 'Pipeline':
      for (const stage of node.commands) {
        const piped = stage.type === 'Command' ? 'piped' : 'consumed';
        const stdout = stage === node.commands.at(-1) ? scope.stdout : piped;
        const hasInput = stage === node.commands[0] ? scope.hasInput : true;
        visit(stage, node.commands.length > 1 ? { ...subshell(scope), stdout, hasInput } : scope);
      }
      break;
    case 'AndOr':
      for (const [index, part] of node.commands.entries())
        (node.operators[index - 1] === '||' ? visitConditional : visit)(part, scope);
      break;
    case 'Redirected': {
      for (const redirect of node.redirects) visit(redirect, scope);
      const redirected = redirectedCommand(node.redirects, scope);
      scope.result.commands.push(redirected);
      const stdout = redirected.outputs.length > 0 ? 'consumed' : scope.stdout;
      visit(node.command, { ...scope, stdout, hasInput: redirected.hasInput });
      break;
    }
    case 'If':
    case 'While':
      forEachChild(node, (child) => (child === node.clause ? visit : visitConditional)(child, scope));
      break;
    case 'Case':
    case 'For':
    case 'ArithmeticFor':
    case 'Select':
    case 'Function':
    case 'ParameterExpansion':
      forEachChild(node, (child) => visitConditional(child, scope));
      break;
    default:
      visitChildren(scope);
  }
}

function listCommands(script: string, subset?: ShellSubset): SimpleCommand[] | undefined {
  const result: Scope['result'] = { commands: [], isValid: true };
  visit(parse(script), {
    prefix: [],
    stdout: 'shown',
    isConditional: false,
    shell: { folder: '.' },
    depth: 0,
    result,
    subset,
  });
  return result.isValid && result.commands.length <= MAX_COMMANDS ? result.commands : undefined;
}

function listCommandsInTime(script: string, subset?: ShellSubset): SimpleCommand[] | undefined {
  const list = () => listCommands(script, subset);
  try {
    // `vm` is used only for its timeout, the one way to stop synchronous code. What it runs is `list`, never the script.
    return script.length <= MAX_UNTIMED_LENGTH ? list() : runInNewContext('list()', { list }, { timeout: TIMEOUT_MS });
  } catch (error) {
    // Thousands of chained arithmetic operators make a tree that is deeper than the call stack.
    const isTooDeep = error instanceof RangeError;
    if (isTooDeep || (error as NodeJS.ErrnoException).code === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return undefined;
    throw error;
  }
}

/**
 * Every command of a Bash script, in the order in which they start, including those inside `$(…)` and `bash -c`.
 * Undefined if any part of it is not valid Bash, or it is too long, too deeply nested or too slow to parse.
 */
export function parseShell(script: string, subset?: ShellSubset): SimpleCommand[] | undefined {
  return script.length > MAX_SCRIPT_LENGTH ? undefined : listCommandsInTime(script, subset);
}
