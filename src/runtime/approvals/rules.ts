// A rule allows calls in advance: `edit` a whole tool, `bash(npm test *)` the commands that begin so, `bash(make)` one
// command, and `*` every tool.
import type { ShellWord } from '../../base/shell/command';
import { quoteWord } from '../../base/shell/quote';
import { type CommandPart, commandParts } from './command-parts';
import { prefixLength, staysWithinPrefix } from './programs';

export const EVERY_TOOL = '*';
/** A longer command is unlikely to come again, and would not fit in the question. */
const MAX_OFFERED_LENGTH = 120;

export interface Rule {
  /** As it is shown, typed and stored. */
  text: string;
  tool: string;
  command?: { words: string[]; isPrefix: boolean };
}

const wordsIn = ({ prefix, program, args }: CommandPart): ShellWord[] => [
  ...prefix,
  { text: program, isLiteral: true },
  ...args,
];

export const toolRule = (tool: string): Rule => ({ text: tool, tool });

function commandRule(given: readonly ShellWord[], isPrefix: boolean): Rule | undefined {
  if (!given.every(({ isLiteral }) => isLiteral)) return undefined;
  const words = given.map(({ text }) => text);
  const quoted = words.map((word) => (/^[\w@:=,+/.-]+$/.test(word) ? word : quoteWord(word)));
  return { text: `bash(${quoted.join(' ')}${isPrefix ? ' *' : ''})`, tool: 'bash', command: { words, isPrefix } };
}

/** Undefined if the text is no rule. */
export function readRule(text: string): Rule | undefined {
  if (text === EVERY_TOOL || /^[\w.-]+$/.test(text)) return toolRule(text);
  const [, script = '', star] = /^bash\((.+?)([ :]\*)?\)$/is.exec(text) ?? [];
  const [part, ...others] = commandParts(script, { cwd: '/', roots: ['/'] }) ?? [];
  return part && others.length === 0 && !part.hasContext ? commandRule(wordsIn(part), !!star) : undefined;
}

export function requireRule(text: string): Rule {
  const rule = readRule(text);
  if (rule) return rule;
  throw new Error(
    `"${text}" is not a rule. Give a tool's name, one command as in bash(make), or its first words as in bash(npm test *).`,
  );
}

export const allowsTool = (rules: readonly Rule[], name: string): boolean =>
  rules.some(({ tool, command }) => !command && (tool === name || tool === EVERY_TOOL));

export function covers({ command }: Rule, part: CommandPart): boolean {
  if (!command) return false;
  const { words, isPrefix } = command;
  const given = wordsIn(part);
  if (!words.every((word, at) => given[at]?.isLiteral && given[at].text === word)) return false;
  if (!isPrefix) return given.length === words.length && !part.hasContext;
  const from = words.length - part.prefix.length - 1;
  return from >= 0 && staysWithinPrefix(part, from);
}

/** The rule that "always" adds for this part: a prefix where one is known to make sense, or else its exact words. */
export function offeredRule(part: CommandPart): Rule | undefined {
  const words = wordsIn(part);
  const length = prefixLength(part);
  const isRoot = part.prefix.some(({ text }) => text === 'sudo');
  const prefix = length && !isRoot ? commandRule(words.slice(0, part.prefix.length + length), true) : undefined;
  const exact = commandRule(words, false);
  return [prefix, exact].find((rule) => rule && rule.text.length <= MAX_OFFERED_LENGTH && covers(rule, part));
}
