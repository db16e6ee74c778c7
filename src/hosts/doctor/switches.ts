// Settings of a host's own that turn off what Grove has wired, or turn on its plugin.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../../base/files';
import { asArray } from '../../base/json';
import type { Env } from '../../base/paths';
import { valueAt } from '../install/format';
import { SERVER_NAME } from '../install/hook-entries';
import type { Host } from '../install/host';
import type { DoctorFinding } from './check';

type Switch = [path: string[], isOff: (value: unknown) => boolean, what: string];

const is = (off: unknown) => (value: unknown) => value === off;
const names = (value: unknown) => asArray(value).includes(SERVER_NAME);
const namesOurTools = (rules: unknown) => asArray(rules).some((rule) => /^mcp__grove(__\*)?$/.test(String(rule)));

const SWITCHES: Readonly<Record<string, Switch[]>> = {
  claude: [
    [['disableAllHooks'], is(true), "turns Grove's hooks off"],
    [['permissions', 'deny'], namesOurTools, "denies Grove's tools"],
    [['permissions', 'ask'], namesOurTools, "stops each of Grove's tools for a question"],
  ],
  codex: [[['mcp_servers', SERVER_NAME, 'enabled'], is(false), "turns Grove's server off"]],
  gemini: [
    [['hooksConfig', 'enabled'], is(false), "turns Grove's hooks off"],
    [['hooksConfig', 'disabled'], names, "turns Grove's hooks off"],
    [['mcp', 'excluded'], names, "turns Grove's server off"],
    [['mcp', 'allowed'], (list) => asArray(list).length > 0 && !names(list), "leaves Grove's server out"],
  ],
  antigravity: [
    [[SERVER_NAME, 'enabled'], is(false), "turns Grove's hooks off"],
    [['mcpServers', SERVER_NAME, 'disabled'], is(true), "turns Grove's server off"],
  ],
  opencode: [[['mcp', SERVER_NAME, 'enabled'], is(false), "turns Grove's server off"]],
  zed: [[['context_servers', SERVER_NAME, 'enabled'], is(false), "turns Grove's server off"]],
};

const documentsOf = (env: Env, host: Host) =>
  host
    .files(env)
    .flatMap(({ path, format, kind }) => (kind ? [] : { path, document: format.parse(readText(path) ?? '') }));

export const switchFindings = (env: Env, host: Host): DoctorFinding[] =>
  documentsOf(env, host).flatMap(({ path, document }) =>
    (SWITCHES[host.name] ?? [])
      .filter(([keys, isOff]) => isOff(valueAt(document, keys)))
      .map(([keys, , what]) => ({ problem: `"${keys.join('.')}" in ${path} ${what}.`, fix: 'Change that setting.' })),
  );

const PLUGIN = `${SERVER_NAME}@${SERVER_NAME}`;

export function hasPlugin(env: Env, host: Host): boolean {
  if (host.name === 'gemini') return existsSync(join(host.folder(env), 'extensions', SERVER_NAME));
  try {
    return documentsOf(env, host).some(
      ({ document }) =>
        valueAt(document, ['enabledPlugins', PLUGIN]) || valueAt(document, ['plugins', PLUGIN, 'enabled']),
    );
  } catch {
    // The host's own check reports a file that cannot be read.
    return false;
  }
}
