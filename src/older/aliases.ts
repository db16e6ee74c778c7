// Names under which the older programs offered what Grove still has.

/** The Go grpvn's MCP server named each chat tool after its verb's letter. `grpvn serve` still does. */
const GRPVN_TOOL_NAMES: Readonly<Record<string, string>> = {
  chat_check: 'c',
  chat_read: 'r',
  chat_peek: 'p',
  chat_send: 's',
  chat_ask: 'q',
  chat_grep: 'g',
  chat_log: 'l',
  chat_mark: 'm',
  chat_wait: 'w',
  chat_id: 'i',
  chat_who: 'who',
};

export const withGrpvnNames = <Tool extends { name: string }>(tools: readonly Tool[]): Tool[] =>
  tools.map((tool) => ({ ...tool, name: GRPVN_TOOL_NAMES[tool.name] ?? tool.name }));

const GRO_FLAGS = new Map([['--no-cache', '--no-prompt-caching']]);

/** Gives today's name for a flag of the older gro, and any other argument as it is. */
export const currentGroFlag = (argument: string): string => GRO_FLAGS.get(argument) ?? argument;

/** `grpvn skill install` is `grov init`. Gives the arguments for that, or undefined if these lack `install`. */
export const skillInstallArguments = (argv: readonly string[]): string[] | undefined =>
  argv.includes('install') ? argv.toSpliced(argv.indexOf('install'), 1) : undefined;
