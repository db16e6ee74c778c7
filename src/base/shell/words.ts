// The words of a command line with their places, for text that may be cut short or go on as prose.
import { forEachChild, parse, type SyntaxNode } from 'unbash';

export interface PlacedWord {
  /** Without quotes and escapes. */
  text: string;
  start: number;
  end: number;
}

export interface PlacedCommand {
  /** The program, and then its arguments. */
  words: PlacedWord[];
  hereString?: PlacedWord;
  /** The command whose output it reads. */
  pipedFrom?: PlacedCommand;
}

/** No line this short takes the parser long. */
export const MAX_LINE_LENGTH = 1000;

/** Unlike `parseShell`, this gives what was read before a syntax error, and does not look inside words. */
export function placedCommands(line: string): PlacedCommand[] {
  const commands: PlacedCommand[] = [];
  function visit(node: SyntaxNode, pipedFrom?: PlacedCommand): void {
    if (node.type === 'Pipeline') {
      for (const [index, stage] of node.commands.entries()) visit(stage, index > 0 ? commands.at(-1) : undefined);
    } else if (node.type === 'Command') {
      const placed = ({ pos, end, text, value }: { pos: number; end: number; text: string; value: unknown }) => ({
        text: typeof value === 'string' ? value : text,
        start: pos,
        end,
      });
      const input = node.redirects.find((redirect) => redirect.type === 'HereString')?.target;
      const words = [...(node.name ? [node.name] : []), ...node.args].map(placed);
      commands.push({ words, hereString: input && placed(input), pipedFrom });
    } else forEachChild(node, (child) => visit(child));
  }
  visit(parse(line.slice(0, MAX_LINE_LENGTH)));
  return commands;
}
