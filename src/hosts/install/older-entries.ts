// What the installers of the older grov and grpvn wrote. Anything that differs from that is the user's, and stays.
import { asArray, asObject } from '../../base/json';
import type { ConfigEntry } from './entries';
import { hookPath } from './hook-entries';

const OLDER_HOOK = /^grpvn --state ".*" (?:--scope \w+ )?hook |^(?:\S*[\\/])?grov"? (?:capture|inject|prompt-inject)\b/;

const SERVERS = {
  grpvn: /^grpvn serve(?: --claude-channel)?$/,
  grov: /(?:^|[\\/ ])grov(?:[\\/]dist[\\/]cli\.js)? mcp$/,
};

const older = (
  name: string,
  path: ConfigEntry['path'],
  isOlder: (value: unknown) => boolean = () => true,
): ConfigEntry => ({
  name,
  path,
  value: undefined,
  author: (value) => (isOlder(value) ? 'grove' : 'user'),
});

export const olderServers = (table: string): ConfigEntry[] =>
  Object.entries(SERVERS).map(([name, line]) =>
    older(`the older ${name}'s MCP server`, [table, name], (server) => {
      const { command, args } = asObject(server);
      return line.test([command, asArray(args)].flat().join(' '));
    }),
  );

const isOlderHook = (handler: unknown): boolean => OLDER_HOOK.test(String(asObject(handler).command));

export const OLDER_HOOKS: ConfigEntry[] = [
  ...['SessionStart', 'UserPromptSubmit', 'PostToolUse', 'Stop', 'BeforeAgent', 'AfterTool'].map((event) =>
    older(`the older ${event} hook`, hookPath(event, isOlderHook)),
  ),
  ...['sessionStart', 'postToolUse', 'stop'].map((event) =>
    older(`the older ${event} hook`, ['hooks', event, isOlderHook]),
  ),
];

/** It made all sessions of a project one agent. The file now seeds each of them. */
export const olderStateVariable = (file: string): ConfigEntry =>
  older("the older grpvn's GRPVN_STATE", ['env', 'GRPVN_STATE'], (value) => value === file);

export const OLDER_BLOCK = older("the older grpvn's block", ['grpvn']);

export const OLDER_SKILL = older("the older grpvn's skill", ['text'], (text) => /^name: grpvn$/m.test(String(text)));

export const OLDER_DOORBELL = older("the older grpvn's plugin", ['text'], (text) =>
  /grpvn skill install|(?:by|grpvn[:-]) ?(?:grpvn|managed|doorbell)/i.test(String(text).slice(0, 500)),
);
