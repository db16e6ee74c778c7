// Wires a host, and in the same edit of each file removes what the older grov and grpvn installed there.
import { basename, dirname, join } from 'node:path';
import type { Env } from '../base/paths';
import { hostStateFile } from '../chat/host-state';
import { type ConfigEdit, type ConfigEntry, removeEntries } from '../hosts/install/entries';
import type { ConfigFile, Host } from '../hosts/install/hosts';
import { type FileChanges, type InstallOptions, wire } from '../hosts/install/installer';
import { SERVER_ENTRY } from '../hosts/install/parts';
import { refusesConnections } from '../hosts/install/refuses-connections';
import { groveBlock, wholeFile } from '../hosts/install/text-formats';
import { readRoutes } from '../hosts/proxy/routes';
import { type BaseUrlRemover, OLDER_PROXY_URL, removeClaudeBaseUrl, removeCodexBaseUrl } from './base-urls';
import {
  OLDER_BLOCK,
  OLDER_HOOKS,
  OLDER_OPENCODE_PLUGIN,
  OLDER_SKILL,
  olderBlockFormat,
  olderServers,
  olderStateVariable,
} from './config-entries';

interface SpecialFile {
  host: string;
  name: string;
  removeBaseUrl: BaseUrlRemover;
  entries?(env: Env): ConfigEntry[];
}

/** The config files in which the older programs left more than servers and hooks. */
const SPECIAL_FILES: readonly SpecialFile[] = [
  {
    host: 'claude',
    name: 'settings.json',
    removeBaseUrl: removeClaudeBaseUrl,
    entries: (env) => [olderStateVariable(hostStateFile(env, 'claude'))],
  },
  { host: 'codex', name: 'config.toml', removeBaseUrl: removeCodexBaseUrl },
];

/** The files that grpvn wrote whole, by the name of Grove's file that replaces each, and their paths from its folder. */
const REPLACED_FILES: Readonly<Record<string, { path: string; entry: ConfigEntry }>> = {
  'SKILL.md': { path: '../grpvn/SKILL.md', entry: OLDER_SKILL },
  'grove.js': { path: 'grpvn-doorbell.js', entry: OLDER_OPENCODE_PLUGIN },
};

function replacedFiles({ path }: ConfigFile): ConfigFile[] {
  const replaced = REPLACED_FILES[basename(path)];
  if (!replaced) return [];
  const cleanUp = (text: string) => removeEntries(wholeFile, text, [replaced.entry]);
  return [{ path: join(dirname(path), replaced.path), format: wholeFile, entries: [], kind: 'guide', cleanUp }];
}

type PortCheck = typeof refusesConnections;

async function cleanUp(env: Env, host: Host, file: ConfigFile, text: string, isDead: PortCheck): Promise<ConfigEdit> {
  const { path, format, entries, kind } = file;
  if (format === groveBlock) return removeEntries(olderBlockFormat, text, [OLDER_BLOCK]);
  if (kind || format === wholeFile) return { text, changes: [] };

  const serverTable = entries.find(({ name }) => name === SERVER_ENTRY)?.path[0];
  const special = SPECIAL_FILES.find((known) => known.host === host.name && known.name === basename(path));
  const older = [...(serverTable ? olderServers(serverTable) : []), ...OLDER_HOOKS, ...(special?.entries?.(env) ?? [])];
  const edit = removeEntries(format, text, older);

  const withoutUrl = special?.removeBaseUrl(format, edit.text) ?? edit.text;
  // Grove's own proxy has the same default port, and does not listen between sessions.
  const isRoutedByGrove = readRoutes(env).some((route) => route.file === path);
  if (withoutUrl === edit.text || isRoutedByGrove || !(await isDead(OLDER_PROXY_URL))) return edit;
  const what = `the base URL ${OLDER_PROXY_URL}, which the older grov left and where nothing listens`;
  return { ...edit, text: withoutUrl, changes: [{ verb: 'remove', what }, ...edit.changes] };
}

export function wireReplacingOlder(
  env: Env,
  host: Host,
  options: InstallOptions = {},
  isDead: PortCheck = refusesConnections,
): Promise<FileChanges[]> {
  const files = host
    .files(env)
    .flatMap((file) => [
      { ...file, cleanUp: (text: string) => cleanUp(env, host, file, text, isDead) },
      ...replacedFiles(file),
    ]);
  return wire(env, { ...host, files: () => files }, options);
}
