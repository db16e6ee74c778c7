// Passwords in the arguments of commands. Only the program tells `mongosh -p hunter` from `mkdir -p hunter`.
import { MAX_LINE_LENGTH, type PlacedCommand, type PlacedWord, placedCommands } from '../shell/words';
import { matchAt, type Span, textBefore } from './span';
import { isLiteral, looksLikePassword } from './values';

interface Program {
  /** A pattern for its name. */
  name: string;
  /** Its arguments hold a password only after this word. */
  subcommand?: RegExp;
  /** Matches an option whose value is a password, up to where a value in the same word would begin. */
  option?: RegExp;
  /** The option takes a value only in the same word. */
  isAttached?: boolean;
  /** What ends the user's name, in a value that has both. */
  afterUser?: RegExp;
  /** Matches the arguments, joined by spaces, with which it reads a password from its input. */
  readsInput?: RegExp;
  /** Matches the arguments, joined by spaces, that come before a password that has no option. */
  beforeOperand?: RegExp;
}

const PROGRAMS: Program[] = [
  { name: 'curl', option: /^(?:-[sSfLkviIgG#]*[uU]|--(?:proxy-)?user(?:=|$))/, afterUser: /:/ },
  { name: 'https?|xh', option: /^(?:-a|--auth(?:=|$))/, afterUser: /:/ },
  { name: 'mysqladmin', option: /^-p/, isAttached: true, beforeOperand: / password$/ },
  { name: 'mysql\\w*|mariadb[\\w-]*|7z[az]?|(?:un)?rar', option: /^-p/, isAttached: true },
  { name: 'mongo\\w*|cqlsh|sshpass|useradd|usermod', option: /^-p/ },
  {
    name: 'docker|podman|buildah|skopeo|oras|helm|az|oc|cf',
    subcommand: /^login$/,
    option: /^-p/,
    readsInput: /--password-stdin/,
  },
  { name: '(?:redis|valkey)-cli', option: /^-a$/, beforeOperand: /(?:^| )auth$/i },
  { name: 'sqlcmd|bcp|(?:un)?zip|mosquitto_[ps]ub|ipmitool', option: /^-P/ },
  { name: 'ldap[a-z]+', option: /^-x?w/ },
  { name: 'smbclient|rpcclient', option: /^-U/, afterUser: /%/ },
  { name: 'lftp', option: /^-u/, afterUser: /,/ },
  { name: 'openssl', option: /^-(?:k|pass(?:in|out)?)$/, afterUser: /^(?:pass:|(?!\w+:|stdin))/ },
  { name: 'sqlplus|(?:exp|imp)dp', beforeOperand: /^(?:-\w+)?$/, afterUser: /\// },
  { name: 'htpasswd', beforeOperand: /^-\w*b\w* (?:-\w+ )*[^\s-]\S* \S+$|^-\w*(?:nb|bn)\w* \S+$/ },
  { name: 'rabbitmqctl', beforeOperand: /(?:add_user|change_password) \S+$/ },
  { name: 'sudo', readsInput: /(?:^| )(?:-[a-zA-Z]*S|--stdin)/ },
  { name: 'chpasswd', readsInput: /^/, afterUser: /:/ },
  { name: 'passwd|kinit|cryptsetup', readsInput: /^/ },
  { name: 'gh|wrangler', readsInput: /^secret |--with-token/, subcommand: /^secret$/, option: /^(?:-b|--body(?:=|$))/ },
];

const NAMES = new RegExp(`^(?:.*/)?(?:${PROGRAMS.map(({ name }) => `(${name})`).join('|')})(?:\\.exe)?$`);
const COMMAND_START = new RegExp(
  `(?<![\\w.-])(?:echo|printf|${PROGRAMS.map(({ name }) => name).join('|')})(?=(?:\\.exe)? )`,
  'g',
);
/** To the end of the line, with the lines that continue it. */
const LINE = new RegExp(String.raw`(?:\\\n|.){0,${MAX_LINE_LENGTH / 2}}`, 'y');
const MAY_PASS_A_PASSWORD = /\s--?[a-zA-Z]|\||<<<|sqlplus|pdp |cli (?:auth|AUTH)|add_user|password /;
const MAX_NESTING = 2;

function programNamed(word: string): Program | undefined {
  const groups = NAMES.exec(word)?.slice(1);
  return groups && PROGRAMS[groups.findIndex(Boolean)];
}

/** A word that holds a password, and how many of its characters belong to its option. */
type Argument = [word: PlacedWord, skipped: number];

function* passwordArguments(program: Program, args: PlacedWord[], command: PlacedCommand): Generator<Argument> {
  const { subcommand, option, isAttached, readsInput, beforeOperand } = program;
  const joined = (count: number) =>
    args
      .slice(0, count)
      .map(({ text }) => text)
      .join(' ');
  if (readsInput?.test(joined(args.length))) {
    const [writer, ...written] = command.pipedFrom?.words ?? [];
    const input = command.hereString ?? (/^(?:echo|printf)$/.test(writer?.text ?? '') ? written.at(-1) : undefined);
    if (input) yield [input, 0];
  }
  if (subcommand && !args.some(({ text }) => subcommand.test(text))) return;
  for (const [index, word] of args.entries()) {
    const length = option?.exec(word.text)?.[0].length;
    const next = args[index + 1];
    if (length && length < word.text.length) yield [word, length];
    else if (length && next && !isAttached) yield [next, 0];
    else if (beforeOperand?.test(joined(index)) && !word.text.startsWith('-')) yield [word, 0];
  }
}

const REST_OF_WORD = /[!-~]*/y;

function passwordSpan(line: string, [word, skipped]: Argument, { afterUser }: Program): Span | undefined {
  // A password that nobody quoted may hold `&` or `(`, where the shell would end the word.
  const unread = matchAt(REST_OF_WORD, line, word.end)?.[0] ?? '';
  let start = word.start + skipped;
  let raw = line.slice(start, word.end) + (/\w/.test(unread) ? unread : '');
  const quote = /^\\?["']/.exec(raw)?.[0] ?? '';
  // A quote or a backtick that opens within the word has swallowed what follows the password.
  raw =
    quote && raw.endsWith(quote)
      ? raw.slice(quote.length, -quote.length)
      : (/^\S*/.exec(raw.slice(quote.length))?.[0] ?? '').replace(/(?:`|\\?["'])\W{0,3}$/, '');
  start += quote.length;
  const user = afterUser?.exec(raw);
  if (afterUser && !user) return undefined;
  const from = user ? user.index + user[0].length : 0;
  const value = raw.slice(from);
  // Ports, and what a sentence says of an option.
  const isOther = /^\d{1,5}(?::\d+)?$|^-+[a-z-]+$|^(?:flag|option|and|for|the|with|which)\W?$/.test(value);
  return (isLiteral(value) && !isOther) || looksLikePassword(value) ? [start + from, start + raw.length] : undefined;
}

function* secretsInLine(line: string, command: PlacedCommand, depth: number): Generator<Span> {
  const seen = new Set<Program>();
  for (const [index, { text, start, end }] of command.words.entries()) {
    // Any word may be the program, as after `sudo -u app` or `docker exec db`, and a string may be a script.
    const program = programNamed(text);
    if (program && !seen.has(program)) {
      seen.add(program);
      for (const argument of passwordArguments(program, command.words.slice(index + 1), command)) {
        const span = passwordSpan(line, argument, program);
        if (span) yield span;
      }
    } else if (text.includes(' ') && depth < MAX_NESTING) {
      for (const [from, to] of secretsInCommands(line.slice(start, end), depth + 1)) yield [start + from, start + to];
    }
  }
}

function commandLineAt(text: string, at: number): string {
  const line = matchAt(LINE, text, at)?.[0] ?? '';
  const isInBackticks = /(?:^|[\s(])`[^`\n]*$/.test(textBefore(text, at, 200));
  const end = isInBackticks ? line.search(/`(?!\w)/) : -1;
  return end < 0 ? line : line.slice(0, end);
}

export function* secretsInCommands(text: string, depth = 0): Generator<Span> {
  if (!MAY_PASS_A_PASSWORD.test(text)) return;
  let parsedTo = 0;
  for (const { index } of text.matchAll(COMMAND_START)) {
    if (index < parsedTo) continue;
    const line = commandLineAt(text, index);
    parsedTo = index + line.length;
    if (!MAY_PASS_A_PASSWORD.test(line)) continue;
    const commands = placedCommands(line);
    for (const command of commands)
      for (const [start, end] of secretsInLine(line, command, depth)) yield [index + start, index + end];
    // After a syntax error, the rest of the line is still to be read.
    parsedTo = index + (commands.at(-1)?.words.at(-1)?.end ?? line.length);
  }
}
