// The table of hosts: where each keeps its config, and what Grove puts there.
import { existsSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { readText } from '../../base/files';
import { type Env, homeDir } from '../../base/paths';
import { SETTINGS } from '../../base/settings';
import { PROVIDERS } from '../../models/providers';
import { SESSION_FIELD } from '../caller';
import { applicationsFolder, claudeFolder, codexFolder, geminiFolder, xdgFolder } from '../folders';
import type { ConfigEntry } from './entries';
import { WRITTEN_BY } from './guides';
import { antigravityHooks, claudeHooks, codexHooks, cursorHooks, geminiHooks, viaLauncher } from './hook-entries';
import type { Host } from './host';
import { LAUNCHER_NAME, launcherPath, launchProgram } from './launcher';
import { opencodePlugin } from './opencode-plugin';
import {
  allowRule,
  CURSOR_VERSION,
  contextFile,
  hooksFile,
  isPlainJson,
  plainEntry,
  serverFile,
  skillFile,
  stateFile,
} from './parts';
import { groveBlock, wholeFile } from './text-formats';
import { toml } from './toml';

export type { ConfigFile, Host } from './host';

/** Codex gives an MCP server only the variables that are named, one by one. */
const SERVER_VARIABLES = [
  ...new Set([
    ...['CODEX_HOME', 'GROV_HOME', 'GRPVN_AS', 'GRPVN_DB', 'GRPVN_SCOPE', 'GRPVN_STATE'],
    ...Object.values(SETTINGS).flatMap(({ variable }) => variable ?? []),
    // For the drift checks that its tool hooks start.
    ...Object.values(PROVIDERS).flatMap(({ keyVariables, urlVariables }) => [...keyVariables, ...urlVariables]),
    ...['HTTPS_PROXY', 'https_proxy', 'NO_PROXY', 'no_proxy', 'NODE_EXTRA_CA_CERTS', 'DBUS_SESSION_BUS_ADDRESS'],
  ]),
].sort();

/** The timeout is in seconds, and outlasts the longest wait of a chat tool. */
export const CODEX_SERVER = {
  env_vars: SERVER_VARIABLES,
  default_tools_approval_mode: 'approve',
  tool_timeout_sec: 300,
};

/** For a host whose tool calls do not tell the server who is calling. */
const serverFor = (env: Env, host: string) => launchProgram(env, 'mcp', '--host', host);

/** The verbs that Claude Code may run without asking. None of them deletes messages or changes the wiring. */
const ALLOWED_CHAT_VERBS = ['c', 'r', 'p', 's', 'q', 'w', 'g', 'l', 'who'];

export const claude: Host = {
  name: 'claude',
  title: 'Claude Code',
  folder: claudeFolder,
  program: 'claude',
  hooks: claudeHooks,
  files: (env) => [
    serverFile(env, resolve(env.CLAUDE_CONFIG_DIR || homeDir(env), '.claude.json'), 'mcpServers', {
      type: 'stdio',
      ...launchProgram(env, 'mcp'),
    }),
    {
      ...hooksFile(join(claudeFolder(env), 'settings.json'), [
        allowRule('mcp__grove', "permission for Grove's tools"),
        ...ALLOWED_CHAT_VERBS.map((verb) => allowRule(`Bash(grpvn ${verb}:*)`)),
        plainEntry('GRPVN_SCOPE', ['env', 'GRPVN_SCOPE'], 'project'),
        ...claudeHooks(viaLauncher(env)),
      ]),
      accepts: (text) => isPlainJson(text.replace(/^\ufeff/, '')),
    },
    contextFile(join(claudeFolder(env), 'CLAUDE.md')),
    skillFile(claudeFolder(env)),
    stateFile(env, 'claude'),
  ],
};

export const codex: Host = {
  name: 'codex',
  title: 'Codex',
  folder: codexFolder,
  program: 'codex',
  hooks: codexHooks,
  files: (env) => [
    {
      ...serverFile(env, join(codexFolder(env), 'config.toml'), 'mcp_servers', {
        ...launchProgram(env, 'mcp'),
        ...CODEX_SERVER,
      }),
      format: toml,
    },
    { ...hooksFile(join(codexFolder(env), 'hooks.json'), codexHooks(viaLauncher(env))), accepts: isPlainJson },
    contextFile(join(codexFolder(env), 'AGENTS.md')),
    skillFile(codexFolder(env)),
    stateFile(env, 'codex'),
  ],
  afterWiring: 'Codex will ask you to trust new hooks when it next starts. Until you do, it runs none of them.',
  afterShift: 'Codex ties trust to position, so it will ask again about your hooks that came after those of Grove.',
};

const cursor: Host = {
  name: 'cursor',
  title: 'Cursor',
  folder: (env) => join(homeDir(env), '.cursor'),
  program: 'cursor-agent',
  files: (env) => [
    serverFile(env, join(cursor.folder(env), 'mcp.json'), 'mcpServers', { type: 'stdio', ...serverFor(env, 'cursor') }),
    hooksFile(join(cursor.folder(env), 'hooks.json'), [CURSOR_VERSION, ...cursorHooks(viaLauncher(env, 'powershell'))]),
    skillFile(cursor.folder(env)),
    stateFile(env, 'cursor'),
  ],
};

export const gemini: Host = {
  name: 'gemini',
  title: 'Gemini CLI',
  folder: geminiFolder,
  // Antigravity creates the same folder, so where that is installed only settings.json shows that Gemini CLI is.
  markerPaths: (env) => [
    join(geminiFolder(env), antigravity.markerPaths?.(env).some(existsSync) ? 'settings.json' : ''),
  ],
  program: 'gemini',
  hooks: geminiHooks,
  files: (env) => [
    serverFile(
      env,
      join(geminiFolder(env), 'settings.json'),
      'mcpServers',
      { ...serverFor(env, 'gemini'), trust: true },
      geminiHooks(viaLauncher(env, 'powershell')),
    ),
    contextFile(join(geminiFolder(env), 'GEMINI.md')),
    skillFile(geminiFolder(env)),
    stateFile(env, 'gemini'),
  ],
};

const antigravity: Host = {
  name: 'antigravity',
  title: 'Antigravity',
  folder: (env) => join(homeDir(env), '.gemini', 'config'),
  markerPaths: (env) => ['config', 'antigravity', 'antigravity-cli'].map((name) => join(homeDir(env), '.gemini', name)),
  program: 'agy',
  files: (env) => [
    serverFile(env, join(antigravity.folder(env), 'mcp_config.json'), 'mcpServers', serverFor(env, 'antigravity')),
    {
      ...hooksFile(join(antigravity.folder(env), 'hooks.json'), antigravityHooks(viaLauncher(env))),
      accepts: isPlainJson,
    },
    contextFile(join(homeDir(env), '.gemini', 'GEMINI.md')),
    skillFile(antigravity.folder(env)),
    stateFile(env, 'antigravity'),
  ],
};

/** OpenCode reads both files. opencode.jsonc is preferred, unless Grove's server is already in opencode.json. */
function opencodeConfig(folder: string): string {
  const plain = join(folder, 'opencode.json');
  const commented = join(folder, 'opencode.jsonc');
  return existsSync(commented) && !readText(plain)?.includes(LAUNCHER_NAME) ? commented : plain;
}

/** With no rules file of its own OpenCode reads Claude Code's, so making one would hide the user's rules from it. */
function opencodeRules(env: Env, folder: string): string {
  const own = join(folder, 'AGENTS.md');
  const claudeRules = join(homeDir(env), '.claude', 'CLAUDE.md');
  return !existsSync(own) && groveBlock.remove(readText(claudeRules) ?? '', ['block']).trim() ? claudeRules : own;
}

const opencode: Host = {
  name: 'opencode',
  title: 'OpenCode',
  folder: (env) => join(xdgFolder(env), 'opencode'),
  program: 'opencode',
  files(env) {
    const folder = opencode.folder(env);
    const { command, args } = serverFor(env, 'opencode');
    const plugin: ConfigEntry = {
      name: 'the plugin',
      path: ['text'],
      value: opencodePlugin(launchProgram(env), SESSION_FIELD),
      needs: JSON.stringify(launcherPath(env)),
      author: (text) => (String(text).includes(WRITTEN_BY) ? 'grove' : 'stranger'),
    };
    return [
      serverFile(env, opencodeConfig(folder), 'mcp', { type: 'local', command: [command, ...args] }),
      { path: join(folder, 'plugins', 'grove.js'), format: wholeFile, entries: [plugin] },
      contextFile(opencodeRules(env, folder)),
      skillFile(folder),
      stateFile(env, 'opencode'),
    ];
  },
};

/** A host that takes an MCP server and nothing else. */
const toolsOnly = (host: Omit<Host, 'files'>, file: string, table: string, fields = {}): Host => ({
  ...host,
  files: (env) => [
    serverFile(env, join(host.folder(env), file), table, { ...fields, ...serverFor(env, host.name) }),
    stateFile(env, host.name),
  ],
});

const desktop = toolsOnly(
  {
    name: 'claude-desktop',
    title: 'Claude Desktop',
    folder: (env) => join(applicationsFolder(env), 'Claude'),
    afterWiring: 'Claude Desktop reads its servers when it starts, so quit it and open it again.',
  },
  'claude_desktop_config.json',
  'mcpServers',
);

const vscode = toolsOnly(
  { name: 'vscode', title: 'VS Code', folder: (env) => join(applicationsFolder(env), 'Code', 'User') },
  'mcp.json',
  'servers',
  { type: 'stdio' },
);

const zedFolder = (env: Env) =>
  process.platform === 'win32' ? join(applicationsFolder(env), 'Zed') : join(xdgFolder(env), 'zed');

const zed = toolsOnly({ name: 'zed', title: 'Zed', folder: zedFolder }, 'settings.json', 'context_servers');

export const HOSTS: readonly Host[] = [claude, codex, cursor, gemini, antigravity, opencode, desktop, vscode, zed];

export function findProgram(env: Env, name: string): string | undefined {
  const endings = process.platform === 'win32' ? ['.exe', '.cmd'] : [''];
  const folders = (env.PATH ?? '').split(delimiter).filter(Boolean);
  return folders.flatMap((folder) => endings.map((ending) => join(folder, name + ending))).find(existsSync);
}

export const isInstalled = (env: Env, { markerPaths, folder, program }: Host): boolean =>
  (markerPaths?.(env) ?? [folder(env)]).some(existsSync) || (!!program && findProgram(env, program) !== undefined);
