import { parseArgs } from 'node:util';
import { errorMessage } from '../base/errors';
import type { Env } from '../base/paths';
import { didYouMean } from './near-miss';

export interface Option {
  about: string;
  short?: string;
  /** The placeholder for its value in the help. An option without one is a switch. */
  value?: string;
  multiple?: boolean;
}

export type Options = Readonly<Record<string, Option>>;

type Flags<Spec extends Options> = {
  [Name in keyof Spec]?: Spec[Name] extends { multiple: true }
    ? string[]
    : Spec[Name] extends { value: string }
      ? string
      : boolean;
};

export interface Invocation<Spec extends Options = Options> {
  args: string[];
  flags: Flags<Spec>;
  env: Env;
  cwd: string;
}

interface CommandDefinition<Spec extends Options> {
  /** What follows the command's name, such as `QUERY`. */
  usage?: string;
  about: string;
  example: string;
  /** The range of the number of arguments; none by default. */
  args?: readonly [min: number, max: number];
  options?: Spec;
  /** Sets `process.exitCode` if it must, or throws an error whose message tells the user what to do. */
  run(invocation: Invocation<Spec>): unknown;
}

/** Takes its own name, such as `grov show`, and the words after it. */
export type Command = (name: string, argv: string[]) => Promise<void>;

export const JSON_OPTION = { json: { about: 'Print JSON' } } as const;

const COMMON_OPTIONS: Options = {
  help: { about: 'Show this help', short: 'h' },
  verbose: { about: 'Show the stack trace of an error' },
};

/** Lays out pairs of cells as two aligned, indented columns. */
export function columns(rows: readonly (readonly [string, string])[]): string {
  const width = Math.max(...rows.map(([left]) => left.length));
  return rows.map(([left, right]) => `  ${left.padEnd(width)}  ${right}`).join('\n');
}

function parse(name: string, argv: string[], options: Options) {
  const config = Object.entries(options).map(([flag, { short, value, multiple = false }]) => {
    const type = value ? ('string' as const) : ('boolean' as const);
    return [flag, { type, multiple, ...(short && { short }) }] as const;
  });
  try {
    return parseArgs({ args: argv, options: Object.fromEntries(config), allowPositionals: true });
  } catch (error) {
    const message = errorMessage(error);
    const unknown = /^Unknown option '(.+?)'/.exec(message)?.[1];
    const withoutValue = /^Option '(?:-\w, )?(-[\w-]+).*argument (?:missing|is ambiguous)/.exec(message)?.[1];
    if (withoutValue)
      throw new Error(`${withoutValue} needs a value. Join one that starts with a dash to it, as in --option=-value.`);
    if (!unknown) throw error;
    const known = Object.keys(options).map((flag) => `--${flag}`);
    const hint = didYouMean(unknown, known) || ` See \`${name} --help\`; text that starts with a dash goes after --.`;
    throw new Error(`Unknown option ${unknown}.${hint}`);
  }
}

function currentFolder(): string {
  try {
    return process.cwd();
  } catch (cause) {
    throw new Error('The current folder has been deleted. Change to another and run this again.', { cause });
  }
}

export function defineCommand<const Spec extends Options = Record<never, Option>>(
  command: CommandDefinition<Spec>,
): Command {
  const options = { ...command.options, ...COMMON_OPTIONS };
  return async (name, argv) => {
    const usage = `Usage: ${[name, command.usage, '[options]'].filter(Boolean).join(' ')}`;
    const { values, positionals } = parse(name, argv, options);
    if (values.help) {
      const rows = Object.entries<Option>(options).map(
        ([flag, { short, value, about }]) =>
          [`${short ? `-${short},` : '   '} --${flag} ${value ?? ''}`.trimEnd(), about] as const,
      );
      process.stdout.write(`${usage}\n\n${command.about}\n\n${columns(rows)}\n\nExample: ${command.example}\n`);
      return;
    }
    const [min, max] = command.args ?? [0, 0];
    if (positionals.length < min) throw new Error(`An argument is missing. ${usage}`);
    const extra = positionals[max];
    if (extra !== undefined) {
      const hint = didYouMean(extra, command.usage?.match(/\b[a-z]{3,}/g)?.filter((word) => word !== extra) ?? []);
      throw new Error(`Unexpected argument "${extra}".${hint} ${usage}`);
    }
    await command.run({ args: positionals, flags: values as Flags<Spec>, env: process.env, cwd: currentFolder() });
  };
}
