// The one list of what programs do to a checkout. It goes by names and options, so it is not a security boundary.
import { projectPath } from '../place';
import {
  hasOption,
  MAX_PATH_LENGTH,
  type ShellWord,
  type SimpleCommand,
  splitArguments,
  withGitSubcommand,
} from './command';

/**
 * - `read-only` changes nothing.
 * - `no-edit` may change something, but writes no source code of its own: a test run, `mkdir`, `git commit`.
 * - `may-edit` is everything else, including unknown programs and scripts that cannot be parsed.
 */
export type ShellEffect = 'read-only' | 'no-edit' | 'may-edit';

type EffectRule = ShellEffect | ((args: readonly ShellWord[]) => ShellEffect);

const readsUnless =
  (writes: (args: readonly ShellWord[]) => boolean): EffectRule =>
  (args) =>
    writes(args) ? 'may-edit' : 'read-only';

const readsUnlessOption = (...names: string[]) => readsUnless((args) => hasOption(splitArguments(args), ...names));

const anyMatches = (args: readonly ShellWord[], pattern: RegExp) => args.some(({ text }) => pattern.test(text));

const joinWords = (args: readonly ShellWord[]) => args.map(({ text }) => text).join(' ');

/** For a git subcommand that lists things when its arguments match, and otherwise changes the repository. */
const listsIf =
  (pattern: RegExp): EffectRule =>
  (args) =>
    pattern.test(joinWords(args)) ? 'read-only' : 'no-edit';

export const SED_VALUE_OPTIONS = ['e', 'expression', 'f', 'file'];
/** sed's `w FILE`, as a command or as a flag of `s`. */
const SED_WRITES = /(?:^|[;\n{/$\d])[gIp]* ?[wW] \S/;
/** `print > FILE`, a pipe, `system()`, a script in a file, or gawk's `-i inplace`. */
const AWK_WRITES = /\bprintf?\b[^;}]{0,500}[>|]|\bsystem\b|\| *getline|^-[fi]|^--(?:file|include)/;

const GO_READS = /^(?:env(?! -[wu])|list|doc|version)\b/;
const CHECKS = /^(?:test|check|build|typecheck|vet)$/;
const CHECKERS = /^(?:tsc|vitest|jest|pytest|mypy)$/;

const check = (args: readonly ShellWord[]): ShellEffect =>
  anyMatches(args, /^(?:-u|--?update.*|--fix|--write)$/) ? 'may-edit' : 'no-edit';

/** For a program that runs a task or another program by name, as in `npm run -s test` and `python -m pytest`. */
const checksIf =
  (names: RegExp) =>
  (args: readonly ShellWord[]): ShellEffect => {
    const name = args.find(({ text }) => !['run', '-s', '-m'].includes(text));
    return names.test(name?.text ?? '') ? check(args) : 'may-edit';
  };

const gitSubcommands = (names: string) => names.split(' ').map((name) => `git ${name}`);

const RULES: readonly { programs: string[]; rule: EffectRule }[] = [
  { programs: 'cat head tail nl wc cut tr jq diff cmp comm column od grep egrep fgrep'.split(' '), rule: 'read-only' },
  { programs: 'ls stat file du df ps lsof which type date uname whoami printenv'.split(' '), rule: 'read-only' },
  { programs: 'pwd basename dirname realpath readlink cd pushd popd'.split(' '), rule: 'read-only' },
  { programs: 'echo printf test [ true false : read set export unset exit'.split(' '), rule: 'read-only' },
  // Wrappers are seen here only when they run nothing, as in `command -v node`, or run it in a way that
  // is not understood.
  { programs: ['command', 'env'], rule: readsUnlessOption('S', 'split-string') },
  { programs: ['rg'], rule: readsUnlessOption('pre') },
  { programs: ['sort', 'tree'], rule: readsUnlessOption('o', 'output') },
  // Their second operand is the file to write.
  {
    programs: ['uniq', 'xxd'],
    rule: readsUnless((args) => splitArguments(args, ['f', 's', 'w', 'l']).operands.length > 1),
  },
  { programs: ['awk'], rule: readsUnless((args) => anyMatches(args, AWK_WRITES)) },
  {
    programs: ['sed'],
    rule: readsUnless(
      (args) =>
        hasOption(splitArguments(args, SED_VALUE_OPTIONS), 'i', 'I', 'in-place', 'f', 'file') ||
        anyMatches(args, SED_WRITES),
    ),
  },
  // What it runs with -exec is a command of its own.
  { programs: ['find'], rule: readsUnless((args) => anyMatches(args, /^-(?:delete|fprint[0f]?|fls)$/)) },
  { programs: gitSubcommands('status diff log show grep blame shortlog describe'), rule: readsUnlessOption('output') },
  { programs: gitSubcommands('rev-parse rev-list merge-base cat-file ls-files ls-tree ls-remote'), rule: 'read-only' },
  {
    programs: gitSubcommands('branch tag remote'),
    rule: listsIf(/^(?:(?:-[arv]+|--show-current)(?: |$))*$|^--list\b/),
  },
  { programs: gitSubcommands('show-ref for-each-ref check-ignore'), rule: 'read-only' },
  { programs: gitSubcommands('stash worktree'), rule: listsIf(/^(?:list|show)\b/) },
  { programs: gitSubcommands('apply mv'), rule: 'may-edit' },
  // What git's other subcommands write comes from commits, and so is not this turn's work.
  { programs: 'git gh sleep kill mkdir mktemp rmdir rm chmod touch'.split(' '), rule: 'no-edit' },
  { programs: 'tsc vitest jest pytest mypy'.split(' '), rule: check },
  { programs: 'npx python python3'.split(' '), rule: checksIf(CHECKERS) },
  { programs: 'npm pnpm yarn bun cargo make'.split(' '), rule: checksIf(CHECKS) },
  { programs: ['go'], rule: (args) => (GO_READS.test(joinWords(args)) ? 'read-only' : checksIf(CHECKS)(args)) },
];

const RULE_BY_PROGRAM = new Map(RULES.flatMap(({ programs, rule }) => programs.map((name) => [name, rule] as const)));

function programEffect(command: SimpleCommand): ShellEffect {
  if (!command.program) return 'read-only';
  const { program, args } = withGitSubcommand(command);
  const rule = RULE_BY_PROGRAM.get(program) ?? RULE_BY_PROGRAM.get(command.program) ?? 'may-edit';
  return typeof rule === 'string' ? rule : rule(args);
}

export const isDevice = ({ text }: ShellWord): boolean => /^\/dev\/(?:null|stdout|stderr|tty|fd\/\d+)$/.test(text);

function outputEffect(file: ShellWord, root: string | undefined): ShellEffect {
  if (isDevice(file)) return 'read-only';
  const isScratch =
    file.text.startsWith('/tmp/') && !(root && projectPath(root, root, file.text.slice(0, MAX_PATH_LENGTH)));
  return isScratch ? 'no-edit' : 'may-edit';
}

/**
 * The most that any of a script's commands may do. Takes the result of `parseShell`. Output to `/tmp` is not an edit,
 * unless the file is in the checkout at `root`.
 */
export function shellEffect(commands: readonly SimpleCommand[] | undefined, root?: string): ShellEffect {
  const effects = commands?.flatMap((command) => [
    programEffect(command),
    ...command.outputs.map((file) => outputEffect(file, root)),
  ]);
  if (!effects || effects.includes('may-edit')) return 'may-edit';
  return effects.includes('no-edit') ? 'no-edit' : 'read-only';
}
