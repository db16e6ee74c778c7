// Agents often read files through the shell. This recognises the plain ways of doing so.
import { isAbsolute } from 'node:path';
import type { FileRead } from '../../base/events';
import { hasOption, joinPath, type ShellWord, type SimpleCommand, splitArguments } from '../../base/shell/command';
import { parseShell } from '../../base/shell/parse';

/** How a command prints its files, or its input if it names none. */
interface Printing {
  files: ShellWord[];
  /** The first line that it prints. */
  start: number;
  /** It puts a number before each line. */
  isNumbered?: boolean;
  /** It prints several ranges, so its output cannot be matched to line numbers. */
  hasGaps?: boolean;
}

const TRUNCATED_OR_FAILED = /\d (?:tokens|lines|chars|characters) truncated|^(?:cat|head|nl|sed): /;

/** Undefined unless the command prints lines without changing them. */
function parsePrinting({ program, args }: SimpleCommand): Printing | undefined {
  if (!['cat', 'head', 'nl', 'sed'].includes(program)) return undefined;
  const split = splitArguments(args, program === 'head' ? ['n'] : program === 'nl' ? ['b'] : []);
  const { options, operands } = split;
  const hasOnly = (allowed: RegExp) => [...options.keys()].every((name) => allowed.test(name));
  if (program === 'cat' && hasOnly(/^n$/)) return { files: operands, start: 1, isNumbered: hasOption(split, 'n') };
  if (program === 'head' && hasOnly(/^[n\d]$/)) return { files: operands, start: 1 };
  if (program === 'nl' && hasOnly(/^b$/) && options.get('b')?.text === 'a')
    return { files: operands, start: 1, isNumbered: true };
  if (program !== 'sed' || !hasOnly(/^n$/) || !hasOption(split, 'n')) return undefined;
  const [script, ...files] = operands;
  const starts = (script?.text ?? '').split(';').map((range) => Number(/^ ?(\d+)(?:,(?:\d+|\$))?p$/.exec(range)?.[1]));
  const [start] = starts;
  // With several files, sed's line numbers run on from one to the next.
  return start && starts.every(Boolean) && files.length <= 1 ? { files, start, hasGaps: starts.length > 1 } : undefined;
}

/** What the caller is shown of a command's files, directly or through one filter such as `| head`. */
function shownPrinting(command: SimpleCommand, next: SimpleCommand | undefined): Printing | undefined {
  // A command that hides its errors with `2>/dev/null` is probing for a file that may not exist.
  if (command.isConditional || command.outputs.length > 0) return undefined;
  const printing = parsePrinting(command);
  if (!printing || command.stdout === 'shown') return printing;
  const filter =
    command.stdout === 'piped' && next?.stdout === 'shown' && next.outputs.length === 0 && parsePrinting(next);
  if (!filter || filter.files.length > 0 || filter.isNumbered || printing.files.length > 1) return undefined;
  return { ...printing, start: printing.start + filter.start - 1, hasGaps: printing.hasGaps || filter.hasGaps };
}

/** The text is given only when all of `output` is the one file's. */
export function shellReads(script: string, output?: string): FileRead[] {
  const all = parseShell(script) ?? [];
  const commands = all.filter(({ program }) => program !== 'cd');
  const changesFolder = commands.length < all.length;
  return commands.flatMap((command, index) => {
    const printing = shownPrinting(command, commands[index + 1]);
    if (!printing) return [];
    const { files, start, isNumbered, hasGaps } = printing;
    const isAlone = files.length === 1 && commands.length === (command.stdout === 'piped' ? 2 : 1);
    const isExact = isAlone && !hasGaps && !TRUNCATED_OR_FAILED.test(output ?? '');
    const text = isNumbered ? output?.replace(/^ *\d+\t/gm, '') : output;
    // Claude Code reports the working folder as it is after the script, so only an absolute `cd` can be followed.
    const folder = changesFolder && !isAbsolute(command.folder ?? '') ? undefined : command.folder;
    return files.flatMap((file) => {
      const path = file.text === '-' ? undefined : joinPath(folder, file);
      return path ? { path, start, text: isExact ? text : undefined } : [];
    });
  });
}
