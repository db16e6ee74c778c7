// Programs that run another command, such as `sudo`, `xargs` and `bash -c`.
import { hasOption, joinPath, type ShellWord, type SimpleCommand, splitLeadingOptions } from './command';

interface Wrapper {
  valueOptions?: string[];
  /** How many operands of its own come before the command. */
  ownOperands?: number;
  /** Options that name the folder in which the command runs. */
  folderOptions?: string[];
  /** With one of these options, its operands are not a command that it runs. */
  unless?: string[];
}

const WRAPPERS = new Map<string, Wrapper>([
  ['builtin', {}],
  ['command', { unless: ['v', 'V'] }],
  ['env', { valueOptions: ['u', 'unset'], folderOptions: ['C', 'chdir'], unless: ['S', 'split-string'] }],
  ['exec', { valueOptions: ['a'] }],
  ['nice', { valueOptions: ['n', 'adjustment'] }],
  ['nohup', {}],
  ['stdbuf', { valueOptions: ['i', 'o', 'e'] }],
  [
    'sudo',
    { valueOptions: ['u', 'user', 'g', 'group', 'p', 'C'], folderOptions: ['D', 'chdir'], unless: ['e', 'i', 'l'] },
  ],
  ['time', { valueOptions: ['f', 'format'], unless: ['o', 'output'] }],
  ['timeout', { valueOptions: ['s', 'signal', 'k', 'kill-after'], ownOperands: 1 }],
  ['xargs', { valueOptions: ['a', 'd', 'E', 'I', 'L', 'n', 'P', 's', 'max-args', 'max-procs', 'delimiter'] }],
]);

const SHELLS = new Set(['sh', 'bash', 'dash', 'zsh', 'ksh']);
const SYSTEM_FOLDER = /^(?:\/usr(?:\/local)?|\/opt\/homebrew)?\/s?bin\//;
const MAX_WRAPPERS = 8;

export const programName = (word: string): string => word.replace(SYSTEM_FOLDER, '');

/** `xargs` and `find` add words to a command or replace some, so none can be taken at face value. */
const asTemplate = (words: readonly ShellWord[]) => words.map(({ text }) => ({ text, isLiteral: false }));

/** The command that the wrappers run, with the wrappers moved to its prefix. */
export function unwrapCommand(command: SimpleCommand, depth = 0): SimpleCommand {
  const wrapper = WRAPPERS.get(command.program);
  if (!wrapper || depth >= MAX_WRAPPERS) return command;
  const { valueOptions = [], ownOperands = 0, folderOptions = [], unless = [] } = wrapper;
  const leading = splitLeadingOptions(command.args, [...valueOptions, ...folderOptions]);
  const start = leading.operands.findIndex(({ text }, index) => index >= ownOperands && !/^\w+=/.test(text));
  const [program, ...args] = start < 0 ? [] : leading.operands.slice(start);
  if (!program || hasOption(leading, ...unless)) return command;
  const folderOption = folderOptions.find((name) => leading.options.has(name));
  const inner: SimpleCommand = {
    ...command,
    prefix: [...command.prefix, { text: command.program, isLiteral: true }, ...command.args.slice(0, -args.length - 1)],
    program: programName(program.text),
    args: command.program === 'xargs' ? [...asTemplate(args), { text: '{}', isLiteral: false }] : args,
    folder: folderOption ? joinPath(command.folder, leading.options.get(folderOption)) : command.folder,
  };
  return unwrapCommand(inner, depth + 1);
}

/** The script that a command hands to a shell with `-c` or a here-document, or to `eval`, if its text is known. */
export function innerScript({ program, args, stdin }: SimpleCommand): string | undefined {
  if (program === 'eval')
    return args.every(({ isLiteral }) => isLiteral) ? args.map(({ text }) => text).join(' ') : undefined;
  if (!SHELLS.has(program)) return undefined;
  const leading = splitLeadingOptions(args, ['o', 'O']);
  const [script] = leading.operands;
  // With -n the shell only checks the syntax.
  if (hasOption(leading, 'n')) return undefined;
  if (hasOption(leading, 'c')) return script?.isLiteral ? script.text : undefined;
  return script ? undefined : stdin;
}

/** The commands that `find` runs for each file. */
export function findActions(command: SimpleCommand): SimpleCommand[] {
  if (command.program !== 'find') return [];
  const actions: ShellWord[][] = [];
  let open: ShellWord[] | undefined;
  for (const word of command.args) {
    if (word.text === ';' || (word.text === '+' && open?.at(-1)?.text === '{}')) open = undefined;
    else if (open) open.push(word);
    else if (/^-(?:exec|ok)(?:dir)?$/.test(word.text)) {
      open = [];
      actions.push(open);
    }
  }
  return actions.map(([program, ...args]) =>
    unwrapCommand({
      ...command,
      program: programName(program?.text ?? ''),
      args: asTemplate(args),
      inputs: [],
      outputs: [],
      isConditional: true,
    }),
  );
}
