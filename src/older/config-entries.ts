// What the installers of the older grov and grpvn wrote into hosts' configs. An entry that differs from what they wrote
// has been customised by the user, and stays.
import { asArray, asObject } from '../base/json';
import type { ConfigEntry } from '../hosts/install/entries';
import { hookPath } from '../hosts/install/hook-entries';
import { blockFormat } from '../hosts/install/text-formats';

const HOOK_COMMAND =
  /^grpvn --state ".*" (?:--scope \w+ )?hook |^(?:\S*[\\/])?grov"? (?:capture|inject|prompt-inject)\b/;

const SERVER_COMMANDS = {
  grpvn: /^grpvn serve(?: --claude-channel)?$/,
  grov: /(?:^|[\\/ ])grov(?:[\\/]dist[\\/]cli\.js)? mcp$/,
};

/** `removeEntries` takes out what it attributes to Grove, so that is what an older program's value counts as. */
const olderEntry = (name: string, path: ConfigEntry['path'], isOlder: (value: unknown) => boolean): ConfigEntry => ({
  name,
  path,
  value: undefined,
  author: (value) => (isOlder(value) ? 'grove' : 'user'),
});

/** `table` is the key under which the host lists its MCP servers. */
export const olderServers = (table: ConfigEntry['path'][number]): ConfigEntry[] =>
  Object.entries(SERVER_COMMANDS).map(([name, commandLine]) =>
    olderEntry(`the older ${name}'s MCP server`, [table, name], (server) => {
      const { command, args } = asObject(server);
      return commandLine.test([command, asArray(args)].flat().join(' '));
    }),
  );

const isOlderHook = (handler: unknown): boolean => HOOK_COMMAND.test(String(asObject(handler).command));

export const OLDER_HOOKS: ConfigEntry[] = [
  ...['SessionStart', 'UserPromptSubmit', 'PostToolUse', 'Stop', 'BeforeAgent', 'AfterTool'].map((event) =>
    olderEntry(`the older ${event} hook`, hookPath(event, isOlderHook), isOlderHook),
  ),
  // Cursor's events, which list their handlers without groups.
  ...['sessionStart', 'postToolUse', 'stop'].map((event) =>
    olderEntry(`the older ${event} hook`, ['hooks', event, isOlderHook], isOlderHook),
  ),
];

/** With this variable set, all sessions of a project would share one name. Its file still gives each its first follows. */
export const olderStateVariable = (stateFile: string): ConfigEntry =>
  olderEntry("the older grpvn's GRPVN_STATE", ['env', 'GRPVN_STATE'], (value) => value === stateFile);

/** Early releases of grpvn wrote no end marker, but always one heading and one paragraph. */
export const olderBlockFormat = blockFormat(
  /^<!-- grpvn:coordination -->(?:[\s\S]*?<!-- \/grpvn:coordination -->|\s+## grpvn.*\s+Check unread.*(?:\r?\n[^\s#<].*)*)/m,
);

export const OLDER_BLOCK = olderEntry("the older grpvn's block", ['block'], () => true);

export const OLDER_SKILL = olderEntry("the older grpvn's skill", ['text'], (text) =>
  /^name: grpvn$/m.test(String(text)),
);

export const OLDER_OPENCODE_PLUGIN = olderEntry("the older grpvn's plugin", ['text'], (text) =>
  /grpvn skill install|(?:by|grpvn[:-]) ?(?:grpvn|managed|doorbell)/i.test(String(text).slice(0, 500)),
);
