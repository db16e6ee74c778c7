// The pieces from which the table of hosts is put together.
import { join } from 'node:path';
import { asArray, asObject, tryParse } from '../../base/json';
import type { Env } from '../../base/paths';
import { hostStateFile, type InitialFollows, readChosenFollows, userStateFile } from '../../chat/host-state';
import type { ConfigEntry } from './entries';
import { CONTEXT_BLOCK, SKILL, WRITTEN_BY } from './guides';
import { SERVER_NAME } from './hook-entries';
import type { ConfigFile } from './host';
import { jsonc } from './jsonc';
import { LAUNCHER_NAME, launcherPath } from './launcher';
import { groveBlock, wholeFile } from './text-formats';

export const SERVER_ENTRY = 'the MCP server';

export const isPlainJson = (text: string): boolean => tryParse(text) !== undefined;

/** `table` holds the host's MCP servers. `hooks` are for a host that keeps those in the same file. */
export function serverFile(
  env: Env,
  path: string,
  table: string,
  value: object,
  hooks: ConfigEntry[] = [],
): ConfigFile {
  const server: ConfigEntry = {
    name: SERVER_ENTRY,
    path: [table, SERVER_NAME],
    value,
    needs: launcherPath(env),
    author(found) {
      const text = JSON.stringify(found);
      if (text.includes(LAUNCHER_NAME)) return 'grove';
      return /\bgrov\b|grove-agents|dist[\\/]+cli\.js","mcp"/.test(text) ? 'user' : 'stranger';
    },
  };
  return { path, format: jsonc, entries: [server, ...hooks] };
}

export const hooksFile = (path: string, entries: ConfigEntry[]): ConfigFile => ({ path, format: jsonc, entries });

/** For a value that looks the same whoever wrote it. If the user already has one, it is neither changed nor removed. */
export const plainEntry = (name: string, path: ConfigEntry['path'], value: unknown): ConfigEntry => ({
  name,
  path,
  value,
  author: () => 'unknown',
});

export const allowRule = (rule: string, name = `the rule ${rule}`): ConfigEntry =>
  plainEntry(name, ['permissions', 'allow', (found) => found === rule], rule);

/** Cursor refuses a file of hooks that has no version. */
export const CURSOR_VERSION: ConfigEntry = {
  ...plainEntry('the version', ['version'], 1),
  isNeeded: (document) => Object.values(asObject(asObject(document).hooks)).some((list) => asArray(list).length > 0),
};

export function skillFile(folder: string): ConfigFile {
  const author = (text: unknown) => (String(text).includes(WRITTEN_BY) ? 'grove' : 'user');
  const skill: ConfigEntry = { name: 'the skill', path: ['text'], value: SKILL, author, keepsEdits: true };
  return { path: join(folder, 'skills', 'grove', 'SKILL.md'), format: wholeFile, entries: [skill], kind: 'guide' };
}

export const contextFile = (path: string): ConfigFile => ({
  path,
  format: groveBlock,
  entries: [{ name: "Grove's block", path: ['block'], value: CONTEXT_BLOCK }],
  kind: 'guide',
});

/** An unreadable state file must not keep a host from being wired. `grov doctor` reports it. */
function readUserFollows(env: Env): InitialFollows {
  try {
    return readChosenFollows(userStateFile(env));
  } catch {
    return { follow: [] };
  }
}

export function stateFile(env: Env, host: string): ConfigFile {
  const { follow, defaultChannel } = readUserFollows(env);
  const entries = [
    plainEntry('your follows', ['follow'], follow),
    plainEntry('your default channel', ['default_channel'], defaultChannel),
  ];
  return { path: hostStateFile(env, host), format: jsonc, entries, kind: 'seed' };
}
