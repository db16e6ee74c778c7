import { refuseInGroSandbox } from '../../base/gro-sandbox';
import { VERSION } from '../../base/version';
import { COMMAND_GROUPS, COMMANDS } from '../grov/commands';
import { didYouMean } from '../near-miss';
import { print } from '../output';
import { runProgram } from '../program';

const NAMES = [...COMMANDS.keys()];

function help(): string {
  const width = Math.max(...NAMES.map(({ length }) => length));
  const groups = Object.entries(COMMAND_GROUPS).map(([heading, entries]) =>
    [heading, ...entries.map(({ name, about }) => `  ${name.padEnd(width)}  ${about}`)].join('\n'),
  );
  return `Usage: grov COMMAND [options]

Memory for coding agents, checked against the code. \`grpvn\` is their chat, and \`gro\` an agent.

${groups.join('\n\n')}

\`grov COMMAND --help\` tells more.

Example: grov init`;
}

const isHelp = (word: string) => ['help', '--help', '-h'].includes(word);

runProgram('grov', async function main([name = 'help', ...argv]): Promise<void> {
  if (['version', '--version', '-V', '-v'].includes(name)) return print(VERSION);
  if (isHelp(name)) return argv.every(isHelp) ? print(help()) : main([...argv, '--help']);
  const load = COMMANDS.get(name)?.load;
  if (!load) {
    const hint = didYouMean(name, [...NAMES, 'help', '--help', '--version']);
    const advice = name.startsWith('-') ? ' Options go after the command; see `grov --help`.' : ' See `grov --help`.';
    throw new Error(`Unknown command "${name}".${hint || advice}`);
  }
  refuseInGroSandbox('grov', process.env);
  await (await load()).command(`grov ${name}`, argv);
});
