// What is known of programs: which beginnings of a command are worth approving, and which arguments go beyond them.
import { type ShellWord, splitArguments } from '../../base/shell/command';
import { asLine, type CommandPart } from './command-parts';

/** No argument makes these write a file or run a program. */
const READERS =
  'ls|cat|head|tail|wc|grep|egrep|fgrep|cut|tr|nl|tac|diff|cmp|comm|column|od|jq|stat|du|df|ps|pwd|echo|which|whoami|uname|basename|dirname|realpath|readlink|sleep|seq|sha256sum|shasum|md5sum';
const CHECKERS =
  'tsc|vitest|jest|mocha|eslint|prettier|biome (?:check|lint|format)|playwright test|pytest|mypy|pyright|ruff (?:check|format)|black|flake8|gofmt|golangci-lint run|shellcheck|rspec|rubocop';
const NAME = '\\w[\\w:.-]*';
const PACKAGE_MANAGER =
  '(?:npm|pnpm|yarn|bun)(?: -s| --silent| -r| (?:--filter|-F|--workspace|workspace)[ =][\\w@/.-]+)*';

/** A command that begins in any other way is approved only word for word. */
const PREFIX = new RegExp(
  `^(?:${[
    READERS,
    'rg|find|sort|uniq|tree|sed|awk|printf|test|\\[|mkdir',
    'git (?:status|diff|log|show|grep|blame|shortlog|describe|rev-parse|rev-list|merge-base|cat-file|ls-files|ls-tree)',
    'git (?:show-ref|for-each-ref|check-ignore|add|commit|fetch|branch|stash (?:list|show)|worktree list)',
    'gh (?:pr|issue|run|repo|release|workflow) (?:view|list|diff|checks|status|watch)',
    `${PACKAGE_MANAGER} (?:run(?: -s| --silent)? ${NAME}|(?:test|build|lint|typecheck|check|format)(?::[\\w:.-]+)?|ls|outdated)`,
    `(?:(?:npx|bunx|${PACKAGE_MANAGER}(?: exec)?|(?:uv|poetry) run|bundle exec) )?(?:${CHECKERS})`,
    `(?:uv run )?python[\\d.]* -m (?:${CHECKERS}|unittest)`,
    'go (?:test|build|vet|fmt|list|doc|version|mod tidy)',
    '(?:cargo|dotnet|swift|deno) (?:test|build|check|clippy|fmt|lint)',
    `mise run ${NAME}`,
    'docker (?:compose )?(?:ps|logs|images)',
    // A script of the project's own, as opposed to a program that was installed into it.
    '(?:(?:python[\\d.]*|node|bun|tsx|ruby|bash|sh) (?:\\./)?|\\./|(?=\\w+/))(?!node_modules)(?:\\w[\\w.-]*/)*\\w[\\w.-]*\\.(?:sh|py|rb|[cm]?[jt]s)',
  ].join('|')}) `,
);

/** How many of the part's first words, counting the program, make a prefix to offer. Undefined if none do. */
export function prefixLength({ program, args }: CommandPart): number | undefined {
  return PREFIX.exec(`${program} ${asLine(args)}`)?.[0]
    .trimEnd()
    .split(' ').length;
}

/** Options that run another program, write where they are told, or destroy work. The key matches a command's start. */
const RISKY_OPTIONS = Object.entries({
  rg: 'pre hostname-bin',
  find: 'delete execdir ok okdir fprint fprint0 fprintf fls',
  sort: 'o output compress-program',
  tree: 'o R',
  'printf|test|\\[': 'v',
  git: 'output ext-diff exec upload-pack receive-pack open-files-in-pager extcmd',
  'git grep': 'O',
  'git rebase': 'x',
  'git clone': 'u c config template',
  'git commit': 'n no-verify amend',
  'git branch': 'd D m M C f delete move force',
  'git (?:push|fetch)': 'f d P force force-with-lease delete mirror prune-tags update-head-ok',
  gh: 'web',
  'npm|npx|pnpm|yarn|bun|bunx':
    'script-shell shell-mode node-options call package prefix dir cwd userconfig globalconfig registry preload',
  pnpm: 'C',
  go: '-o -C exec toolexec vettool ldflags gcflags gccgoflags compiler overlay modfile',
  cargo: 'Z config manifest-path',
  make: 'f C E file makefile directory eval',
  tar: 'I F to-command use-compress-program checkpoint-action info-script rsh-command',
  '(?:\\S+ ){0,4}pytest': 'basetemp',
}).map(([start, names]) => ({ start: new RegExp(`^(?:${start}) `), names: names.split(' ') }));

/** Arguments that do the same without being such an option. */
const RISKY_WORDS = Object.entries({
  'git (?:push|fetch)': /^\+|:/,
  'npm|pnpm': /^--config\./,
  make: /=/,
  // This assigns to a variable.
  printf: /%[^a-zA-Z%]*[hjlLtz]*n/,
  mise: /^:::$/,
}).map(([start, word]) => ({ start: new RegExp(`^(?:${start}) `), word }));

/**
 * Short options may be joined, as in `-uo`, and many programs take the first letters of a long one. Go's cannot
 * be joined, so they are named with their dash.
 */
function isOption(word: string, name: string): boolean {
  if (name.length === 1) return /^-[a-zA-Z\d]+/.exec(word)?.[0].includes(name) ?? false;
  const [, dashes, typed = ''] = /^(--?)([\w-]+)/.exec(word) ?? [];
  return [typed, `-${typed}`].includes(name) || (dashes === '--' && name.startsWith(typed));
}

const SED_ADDRESS = String.raw`(?:\+?\d+|\$|/(?:[^/\\\n]|\\.)*/)`;
const SED_PRINTS = new RegExp(
  String.raw`^(?:(?:${SED_ADDRESS}(?:,${SED_ADDRESS})?)?(?:[pdq]|s([/|#])(?:(?:(?!\1)[^\\\n]|\\.)*\1){2}[gip]*)(?:; *|$))+$`,
);

/** Programs that are told what to do by an operand. These say whether it is only to print. */
const ONLY_PRINTS = new Map<string, (args: readonly ShellWord[]) => boolean>([
  [
    'sed',
    (args) => {
      const { options, operands } = splitArguments(args);
      return [...options.keys()].every((name) => /^[nEr]$/.test(name)) && SED_PRINTS.test(operands[0]?.text ?? '');
    },
  ],
  [
    'awk',
    (args) => {
      const { options, operands } = splitArguments(args, ['F']);
      return [...options.keys()].every((name) => name === 'F') && !/system|[|>@]|getline/.test(operands[0]?.text ?? '');
    },
  ],
  // A second operand is the file to write.
  ['uniq', (args) => splitArguments(args).operands.length < 2],
]);

/** Whatever it expands to, it begins with the same character, and so is no option. */
const isSurelyOperand = ({ text, isQuoted }: ShellWord) => /^[\w./~]/.test(text) && (isQuoted || !/[$`]/.test(text));

/** Whether the arguments from `from` on leave the command what its first words say that it is. */
export function staysWithinPrefix({ program, args }: CommandPart, from: number): boolean {
  if (READERS.split('|').includes(program)) return true;
  const onlyPrints = ONLY_PRINTS.get(program);
  if (onlyPrints) return args.every(({ isLiteral }) => isLiteral) && onlyPrints(args);
  const line = `${program} ${asLine(args)}`;
  // Before its subcommand, git takes settings, which can name any program.
  if (from === 0 && line.startsWith('git -')) return false;
  const options = RISKY_OPTIONS.flatMap(({ start, names }) => (start.test(line) ? names : []));
  const words = RISKY_WORDS.filter(({ start }) => start.test(line));
  const takesMessage = /^(?:git commit|gh) /.test(line);
  return args.every((word, at) => {
    if (at < from) return true;
    const isMessage = takesMessage && /^(?:-a?m|--message|--title|--body)$/.test(args[at - 1]?.text ?? '');
    if (isMessage && word.isQuoted) return true;
    if (!word.isLiteral) return words.length === 0 && isSurelyOperand(word);
    return !options.some((name) => isOption(word.text, name)) && !words.some((risky) => risky.word.test(word.text));
  });
}
