import { printable } from '../../base/text';
import { requireMemory } from '../../memory/memory-store';
import { createClient, teamPath } from '../../sync/client';
import { requireLogin } from '../../sync/login';
import { type Command, columns, defineCommand, type Invocation, JSON_OPTION } from '../command';
import { didYouMean } from '../near-miss';
import { print, printJson } from '../output';
import { chooseTeam, TEAM_OPTION } from './choose-team';
import { ACTIONS, type TeamAction } from './team-actions';
import { withGrove } from './with-grove';

type TeamFlags = { team?: string; owner?: boolean; days?: string; json?: boolean };

async function perform(action: TeamAction, { args: [word = ''], env, ...invocation }: Invocation): Promise<void> {
  const flags: TeamFlags = invocation.flags;
  const call = createClient(await requireLogin(env));
  let chosen: ReturnType<typeof chooseTeam> | undefined;
  const { data, text } = await action.run({
    call,
    word,
    role: flags.owner ? 'owner' : 'member',
    days: flags.days === undefined ? undefined : Number(flags.days) || 0,
    async inTeam(method, path, body, query = '') {
      chosen ??= chooseTeam(call, flags.team);
      return call(method, teamPath((await chosen).id, ...path) + query, body);
    },
    // A whole id need not be in this store: its memory may have been forgotten here.
    memoryId: () => withGrove(env, ({ db }) => (word.length >= 32 ? word : requireMemory(db, word).id)),
  });
  return flags.json ? printJson(data) : print(printable(text));
}

const commandFor = (name: string, action: TeamAction): Command =>
  defineCommand({
    usage: action.takes,
    about: `${action.about}.`,
    example: `grov team ${name} ${action.example ?? ''}`.trim(),
    args: action.takes ? [1, 1] : [0, 0],
    options: { ...(action.options ?? TEAM_OPTION), ...JSON_OPTION },
    run: (invocation) => perform(action, invocation),
  });

const overview = defineCommand({
  usage: '[ACTION]',
  about: `Looks after a team; with no action, lists its members.\n\n${columns(Object.entries(ACTIONS).map(([name, { takes = '', about }]) => [`${name} ${takes}`, about]))}`,
  example: 'grov team invite',
  args: [0, 2],
  options: { ...TEAM_OPTION, ...JSON_OPTION },
  run(invocation) {
    const [name] = invocation.args;
    if (name === undefined) return perform(ACTIONS.members, invocation);
    throw new Error(`Unknown action "${name}".${didYouMean(name, Object.keys(ACTIONS)) || ' See `grov team --help`.'}`);
  },
});

export const command: Command = (name, argv) => {
  // Options may come before the action.
  const at = argv.findIndex((word, index) => !word.startsWith('-') && !/^--(team|days)$/.test(argv[index - 1] ?? ''));
  const [verb, action] = Object.entries(ACTIONS).find(([known]) => known === argv[at]) ?? [];
  return verb && action ? commandFor(verb, action)(`${name} ${verb}`, argv.toSpliced(at, 1)) : overview(name, argv);
};
