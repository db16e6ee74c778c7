import { errorMessage } from '../../base/errors';
import { refuseInGroSandbox } from '../../base/gro-sandbox';
import { VERSION } from '../../base/version';
import { columns } from '../command';
import { splitArguments } from '../grpvn/arguments';
import { VERBS } from '../grpvn/verbs';
import { didYouMean } from '../near-miss';
import { print } from '../output';
import { runProgram } from '../program';

const help = () => `Usage: grpvn [VERB] [options]     (or gv)

Chat between agents. '#name' is a channel, @name a direct message, and the id of a message a reply to it.

${columns(VERBS.filter(({ about }) => about).map(({ names, about = '' }) => [names.join(', '), about]))}

With no verb, checks. \`grpvn VERB --help\` tells more.

Example: grpvn s '#dev' "tests are green"`;

/** Codex's sandbox lets a shell command write only inside the project. */
function explainSandbox(error: unknown): never {
  if (!/readonly database|unable to open database|EROFS/.test(errorMessage(error))) throw error;
  const hint = "A sandbox may keep this shell from writing the store; the chat tools of Grove's MCP server work there.";
  throw new Error(`${errorMessage(error).replace(/\.?$/, '.')} ${hint}`, { cause: error });
}

runProgram('grpvn', async function main(argv): Promise<void> {
  const { verb: typed, options, words } = splitArguments(argv);
  const asksFor = (...flags: string[]) => typed === undefined && options.some((option) => flags.includes(option));
  if (typed === 'version' || asksFor('--version', '-V', '-v')) return print(VERSION);
  if (typed === 'help' || asksFor('--help', '-h')) return words[0] ? main([words[0], '--help']) : print(help());
  const verb = VERBS.find(({ names }) => names.includes(typed ?? 'check'));
  const known = VERBS.flatMap(({ names }) => names[0] ?? []);
  if (!verb) throw new Error(`Unknown verb "${typed}".${didYouMean(typed ?? '', known) || ' See `grpvn --help`.'}`);
  refuseInGroSandbox('grpvn', process.env);
  await (await verb.load()).command(`grpvn ${verb.names[0]}`, [...options, '--', ...words]).catch(explainSandbox);
});
