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

interface HostSwitch {
  keys: string[];
  isOff(value: unknown): boolean;
  /** Completes a sentence that begins with the setting's name. */
  effect: string;
}

const is = (off: unknown) => (value: unknown) => value === off;
const listsGrove = (value: unknown) => asArray(value).includes(SERVER_NAME);
const listsGroveTools = (rules: unknown) => asArray(rules).some((rule) => /^mcp__grove(__\*)?$/.test(String(rule)));

const SWITCHES: Readonly<Record<string, HostSwitch[]>> = {
  claude: [
    { keys: ['disableAllHooks'], isOff: is(true), effect: "turns Grove's hooks off" },
    { keys: ['permissions', 'deny'], isOff: listsGroveTools, effect: "denies Grove's tools" },
    { keys: ['permissions', 'ask'], isOff: listsGroveTools, effect: "stops each of Grove's tools for a question" },
  ],
  codex: [{ keys: ['mcp_servers', SERVER_NAME, 'enabled'], isOff: is(false), effect: "turns Grove's server off" }],
  gemini: [
    { keys: ['hooksConfig', 'enabled'], isOff: is(false), effect: "turns Grove's hooks off" },
    { keys: ['hooksConfig', 'disabled'], isOff: listsGrove, effect: "turns Grove's hooks off" },
    { keys: ['mcp', 'excluded'], isOff: listsGrove, effect: "turns Grove's server off" },
    {
      keys: ['mcp', 'allowed'],
      isOff: (list) => asArray(list).length > 0 && !listsGrove(list),
      effect: "leaves Grove's server out",
    },
  ],
  antigravity: [
    { keys: [SERVER_NAME, 'enabled'], isOff: is(false), effect: "turns Grove's hooks off" },
    { keys: ['mcpServers', SERVER_NAME, 'disabled'], isOff: is(true), effect: "turns Grove's server off" },
  ],
  opencode: [{ keys: ['mcp', SERVER_NAME, 'enabled'], isOff: is(false), effect: "turns Grove's server off" }],
  zed: [{ keys: ['context_servers', SERVER_NAME, 'enabled'], isOff: is(false), effect: "turns Grove's server off" }],
};

const readConfigs = (env: Env, host: Host) =>
  host
    .files(env)
    .flatMap(({ path, format, kind }) => (kind ? [] : { path, document: format.parse(readText(path) ?? '') }));

export const switchFindings = (env: Env, host: Host): DoctorFinding[] =>
  readConfigs(env, host).flatMap(({ path, document }) =>
    (SWITCHES[host.name] ?? [])
      .filter(({ keys, isOff }) => isOff(valueAt(document, keys)))
      .map(({ keys, effect }) => ({
        problem: `"${keys.join('.')}" in ${path} ${effect}.`,
        fix: 'Change that setting.',
      })),
  );

const PLUGIN = `${SERVER_NAME}@${SERVER_NAME}`;

export function hasPlugin(env: Env, host: Host): boolean {
  if (host.name === 'gemini') return existsSync(join(host.folder(env), 'extensions', SERVER_NAME));
  try {
    return readConfigs(env, host).some(
      ({ document }) =>
        valueAt(document, ['enabledPlugins', PLUGIN]) || valueAt(document, ['plugins', PLUGIN, 'enabled']),
    );
  } catch {
    // The host's own check reports a file that cannot be read.
    return false;
  }
}
