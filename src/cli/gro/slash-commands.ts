import { plural } from '../../base/text';
import { dollars, promptTokens } from '../../models/usage';
import type { Agent } from '../../runtime/agent';
import { columns } from '../command';
import { didYouMean } from '../near-miss';
import { chooseRules, numbered, revokedText } from './approvals';
import { statusLine, thousands } from './render';

interface SlashCommand {
  usage?: string;
  about: string;
  run(agent: Agent, words: string[], signal: AbortSignal): string | Promise<string>;
}

const KEYS = [
  ['Enter', 'Send; during a turn, queue'],
  ['\\ Enter', 'Start another line'],
  ['Up, Down', 'Earlier prompts'],
  ['Ctrl-C', 'Stop the turn'],
  ['Ctrl-D, /exit', 'Leave; `gro -c` comes back'],
] as const;

const COMMANDS: Readonly<Record<string, SlashCommand>> = {
  '/model': {
    usage: '[ID [PROVIDER]]',
    about: 'Show the model, or switch to another',
    async run(agent, [model, provider]) {
      if (model) await agent.setModel({ model, provider });
      const status = agent.status();
      return `The model is ${status.model} (${status.provider}).`;
    },
  },
  '/memory': {
    about: 'Show the context and its pages',
    run: (agent) => `${statusLine(agent.status())} · policy ${agent.status().memory}\n${agent.listPages()}`,
  },
  '/compact': {
    about: 'Move all that is in context to a page',
    async run(agent, _, signal) {
      const { pages } = agent.status();
      await agent.compact(signal);
      return agent.status().pages === pages ? 'There is nothing to move.' : '';
    },
  },
  '/cost': {
    about: "Show the session's tokens and cost",
    run(agent) {
      const spend = agent.spend();
      const input = promptTokens(spend);
      const cached = `${Math.round((100 * spend.cacheRead) / (input || 1))}% from the cache`;
      const unpriced = spend.unpriced > 0 ? ` No price is known for ${plural(spend.unpriced, 'call')}.` : '';
      const tokens = `${thousands(input)} tokens in (${cached}), ${thousands(spend.output)} out`;
      const cost = spend.unpriced > 0 && spend.unpriced === spend.calls ? 'An unknown cost' : dollars(spend.cost);
      return `${cost} for ${plural(spend.calls, 'call')}: ${tokens}.${unpriced}`;
    },
  },
  '/approvals': {
    about: 'List what runs unasked',
    run: (agent) =>
      numbered(agent.approvals().map(({ rule, kept }) => `${rule}  (this ${kept ? 'project' : 'session'})`)) ||
      'Nothing is approved in advance.',
  },
  '/revoke': {
    usage: 'RULE|N|all',
    about: 'Remove an approval',
    run(agent, words) {
      const rules = agent.approvals().map(({ rule }) => rule);
      const chosen = chooseRules(rules, words.join(' '));
      for (const rule of chosen) agent.revoke(rule);
      return revokedText(chosen);
    },
  },
  '/help': {
    about: 'Show this',
    run: () =>
      columns([
        ...Object.entries(COMMANDS).map(([name, { usage = '', about }]) => [`${name} ${usage}`, about] as const),
        ...KEYS,
      ]),
  },
};

/**
 * A lone `/word` is a command. With more text it must resemble a command's name, so that "/tmp is full" is a prompt.
 */
export function isSlashCommand(line: string): boolean {
  const [, name, rest] = /^(\/[a-z]+)( [^\n]*)?$/.exec(line) ?? [];
  return name !== undefined && (!rest || didYouMean(name, Object.keys(COMMANDS)) !== '');
}

export async function runSlashCommand(agent: Agent, line: string, signal: AbortSignal): Promise<string> {
  const [name = '', ...words] = line.split(/\s+/);
  const command = COMMANDS[name];
  if (!command)
    throw new Error(`Unknown command ${name}.${didYouMean(name, Object.keys(COMMANDS)) || ' /help lists them.'}`);
  return command.run(agent, words, signal);
}
